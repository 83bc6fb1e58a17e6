//! Says whose a request's token is, whether a JWT or an API key.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use opentelemetry::metrics::BoundCounter;
use snug_api::principal::Principal;
use snug_api::{Code, Result};
use tonic::metadata::MetadataMap;

use crate::jwt::Jwts;
use crate::key_secret::KeySecret;

/// The API keys that are live.
pub trait ApiKeys: Send + Sync {
    /// Refuses a secret that is wrong, revoked or expired.
    fn caller<'a>(&'a self, secret: KeySecret<'a>) -> BoxFuture<'a, Result<Arc<Principal>>>;

    /// It may have lapsed, so this must allow nothing.
    fn holder(&self, secret: KeySecret<'_>) -> Option<Arc<Principal>>;
}

pub struct Verifier {
    jwts: Jwts,
    keys: Arc<dyn ApiKeys>,
    refusals: BoundCounter<u64>,
}

impl Verifier {
    pub async fn start(jwts: Jwts, keys: Arc<dyn ApiKeys>) -> Self {
        jwts.wait_for_keys().await;
        let refusals = snug_telemetry::counter("snug_tokens_refused", "Tokens that were sent and were not valid", &[]);
        Self { jwts, keys, refusals }
    }

    pub async fn caller(&self, metadata: &MetadataMap) -> Result<Arc<Principal>> {
        let missing = || Code::Unauthorized.because("send a token as `Authorization: Bearer <token>`");
        let token = bearer(metadata).ok_or_else(missing)?;
        let caller = match KeySecret::new(token) {
            Some(secret) if secret.is_for_customer() => {
                Err(Code::Forbidden.because("a key with no access is for your own API, and opens nothing in Snug"))
            }
            Some(secret) => self.keys.caller(secret).await,
            None => self.jwts.caller(token).await,
        };
        if caller.as_ref().is_err_and(|error| error.code == Code::Unauthorized) {
            self.refusals.add(1);
        }
        caller
    }

    /// Whose the token is, if that is known at once. It may have lapsed, so this must allow nothing.
    pub fn remembered(&self, metadata: &MetadataMap) -> Option<Arc<Principal>> {
        let token = bearer(metadata)?;
        KeySecret::new(token).map_or_else(|| self.jwts.remembered(token), |secret| self.keys.holder(secret))
    }
}

fn bearer(metadata: &MetadataMap) -> Option<&str> {
    let (scheme, token) = metadata.get("authorization")?.to_str().ok()?.split_once(' ')?;
    Some(token.trim()).filter(|token| scheme.eq_ignore_ascii_case("bearer") && !token.is_empty())
}
