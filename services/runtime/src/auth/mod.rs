//! Bearer tokens: who is calling, and what they may do.

mod claims;
mod jwks;
mod jwt;
mod key;
mod key_set;
mod secret;
mod verifier;

use std::sync::Arc;

pub(crate) use jwt::Jwts;
pub use secret::{Secret, SecretSource};
pub use verifier::Verifier;

pub use crate::principal::{NO_OWNER, Principal, Scope};
use crate::{Error, Result};

/// Splits a request into its message and its caller, whom its guard has left there.
pub fn open<T>(request: tonic::Request<T>) -> Result<(Arc<Principal>, T)> {
    let (_, mut extensions, message) = request.into_parts();
    Ok((extensions.remove().ok_or_else(|| Error::internal("a call has passed no guard"))?, message))
}

/// As [`open`], for a caller that must have a scope.
pub fn open_with<T>(scope: Scope, request: tonic::Request<T>) -> Result<(Arc<Principal>, T)> {
    let (caller, message) = open(request)?;
    caller.require(scope).map(|()| (caller, message))
}
