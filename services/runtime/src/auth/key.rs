//! A key that tokens are signed with, and what is asked of them.

use jsonwebtoken::{Algorithm, DecodingKey, Validation};
use serde_json::Value;

const LEEWAY_SECONDS: u64 = 2;

/// A key verifies one algorithm, whatever a token's header asks for.
pub(super) struct Key {
    pub id: Option<String>,
    pub decoding: DecodingKey,
    pub validation: Validation,
    /// As the provider lists it.
    pub jwk: Value,
}

pub(super) fn validation(algorithm: Algorithm) -> Validation {
    let mut validation = Validation::new(algorithm);
    validation.set_required_spec_claims(&["exp", "sub"]);
    validation.leeway = LEEWAY_SECONDS;
    validation.validate_nbf = true;
    validation.validate_aud = false;
    validation
}
