//! Bearer tokens: who is calling, and what they may do.

mod claims;
mod jwks;
mod key;
mod secret;
mod verifier;

pub use secret::{Secret, SecretSource};
pub use verifier::Verifier;

pub use crate::principal::{Principal, Scope};
