//! Bearer tokens: says whose a JWT or an API key is.

mod claims;
mod jwks;
mod jwt;
mod key;
mod key_secret;
mod key_set;
mod secret;
mod verifier;

pub use jwt::Jwts;
pub use key_secret::{Digest, KeySecret};
pub use secret::{Secret, SecretSource};
pub use verifier::{ApiKeys, Verifier};
