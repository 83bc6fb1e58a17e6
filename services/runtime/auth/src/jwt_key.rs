//! A key that tokens are signed with, and what is asked of them.

use anyhow::{Context, Result, bail};
use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{Algorithm, AlgorithmFamily, DecodingKey, Validation};
use serde_json::Value;

/// How far an issuer's clock may be ahead of this one.
const EARLY_SECONDS: u64 = 5;

/// A key verifies one algorithm, whatever a token's header asks for.
pub(crate) struct JwtKey {
    pub id: Option<String>,
    pub decoding: DecodingKey,
    pub validation: Validation,
    /// As the provider lists it.
    pub jwk: Value,
}

impl JwtKey {
    pub fn secret(decoding: DecodingKey) -> Self {
        Self { id: None, decoding, validation: validation(Algorithm::HS256), jwk: Value::Null }
    }

    /// An error says why the key cannot be used.
    pub fn published(jwk: &Value, issuer: &Issuer) -> Result<Self> {
        let mut validation = validation(algorithm(jwk)?);
        validation.required_spec_claims.insert("iss".into());
        validation.set_issuer(&[&issuer.name]);
        // Even where another claim names the audience, an `aud` that names someone else is refused.
        validation.validate_aud = true;
        validation.set_audience(&issuer.audiences);
        let decoding = DecodingKey::from_jwk(&serde_json::from_value::<Jwk>(jwk.clone())?)?;
        Ok(Self { id: jwk["kid"].as_str().map(str::to_owned), decoding, validation, jwk: jwk.clone() })
    }
}

/// Whom a provider's tokens must be from, and for.
pub(crate) struct Issuer {
    pub name: String,
    /// Any one will do. Never empty.
    pub audiences: Vec<String>,
}

fn validation(algorithm: Algorithm) -> Validation {
    let mut validation = Validation::new(algorithm);
    validation.set_required_spec_claims(&["exp", "sub"]);
    validation.leeway = EARLY_SECONDS;
    validation.validate_nbf = true;
    // The verifier checks it at each use, since it remembers tokens.
    validation.validate_exp = false;
    validation.validate_aud = false;
    validation
}

/// The one that the key names, or else the usual one for its type. Never HMAC, whose key would be public.
fn algorithm(jwk: &Value) -> Result<Algorithm> {
    let possible: &[Algorithm] = match (jwk["kty"].as_str(), jwk["crv"].as_str()) {
        (Some("RSA"), _) => AlgorithmFamily::Rsa.algorithms(),
        (Some("EC"), Some("P-256")) => &[Algorithm::ES256],
        (Some("EC"), Some("P-384")) => &[Algorithm::ES384],
        (Some("OKP"), Some("Ed25519")) => &[Algorithm::EdDSA],
        _ => bail!("it is not an RSA, P-256, P-384 or Ed25519 key"),
    };
    let Some(name) = jwk["alg"].as_str() else { return Ok(possible[0]) };
    let named = name.parse().ok().filter(|named| possible.contains(named));
    named.with_context(|| format!("its alg is {name:?}, and not one of {possible:?}"))
}
