//! Bearer tokens: says whose a JWT or an API key is.

mod claims;
mod jwks;
mod jwt;
mod jwt_key;
mod key_secret;
mod key_set;
mod secret;
mod verifier;

pub use self::jwt::Jwts;
pub use self::key_secret::{Digest, KeySecret};
pub use self::secret::{Secret, SecretSource};
pub use self::verifier::{ApiKeys, Verifier};
