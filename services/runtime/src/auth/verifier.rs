//! Verifies tokens, and remembers those that passed, so that a signature is checked once.

use std::sync::Arc;

use jsonwebtoken::Algorithm;
use jsonwebtoken::errors::ErrorKind;
use opentelemetry::metrics::BoundCounter;
use serde_json::Value;
use tonic::metadata::MetadataMap;

use super::jwks::Provider;
use super::key::{Key, validation};
use super::{Principal, Scope, Secret, SecretSource};
use crate::{Code, Error, Result, Settings, Tasks, telemetry, text};

const CACHE_BYTES: u64 = 32 << 20;

pub struct Verifier {
    secret: Option<Arc<Key>>,
    provider: Option<Arc<Provider>>,
    refusals: BoundCounter<u64>,
    owner_claim: String,
    scope_claim: String,
    scope_prefix: String,
    verified: moka::sync::Cache<String, Verified>,
}

#[derive(Clone)]
struct Verified {
    principal: Arc<Principal>,
    /// Unix seconds.
    good_until: u64,
    /// The provider's key that signed it, which may be withdrawn.
    signer: Option<Arc<Key>>,
}

impl Verifier {
    pub fn new(settings: &Settings, source: SecretSource, tasks: &Tasks) -> anyhow::Result<Self> {
        let provider = Provider::start(settings, tasks)?;
        let secret = Secret::load(settings, source)?.map(|secret| secret.decoding_key()).transpose()?;
        let secret = secret.map(|decoding| {
            Arc::new(Key { id: None, decoding, validation: validation(Algorithm::HS256), jwk: Value::Null })
        });
        anyhow::ensure!(
            secret.is_some() || provider.is_some(),
            "a service that runs on its own needs SNUG_JWT_SECRET, the same in every process, or SNUG_JWT_JWKS_URL"
        );
        let weight = |token: &String, _: &Verified| 2 * token.len() as u32 + 256;
        Ok(Self {
            secret,
            provider,
            refusals: telemetry::counter("snug_tokens_refused", "Tokens that were sent and were not valid", &[]),
            owner_claim: settings.text("SNUG_JWT_OWNER_CLAIM")?.unwrap_or("sub").to_owned(),
            scope_claim: settings.text("SNUG_JWT_SCOPE_CLAIM")?.unwrap_or("scope").to_owned(),
            scope_prefix: settings.text("SNUG_JWT_SCOPE_PREFIX")?.unwrap_or_default().to_owned(),
            verified: moka::sync::Cache::builder().max_capacity(CACHE_BYTES).weigher(weight).build(),
        })
    }

    /// Splits a request into its caller and its message.
    pub async fn open<T>(&self, request: tonic::Request<T>) -> Result<(Arc<Principal>, T)> {
        let (metadata, _, message) = request.into_parts();
        Ok((self.caller(&metadata).await?, message))
    }

    /// As [`Self::open`], for a caller that must have a scope.
    pub async fn open_with<T>(&self, scope: Scope, request: tonic::Request<T>) -> Result<(Arc<Principal>, T)> {
        let (caller, message) = self.open(request).await?;
        caller.require(scope).map(|()| (caller, message))
    }

    pub async fn caller(&self, metadata: &MetadataMap) -> Result<Arc<Principal>> {
        let token = bearer(metadata).ok_or_else(|| refused("send a token as `Authorization: Bearer <token>`"))?;
        if let Some(known) = self.verified.get(token)
            && jsonwebtoken::get_current_timestamp() <= known.good_until
            && known.signer.iter().zip(&self.provider).all(|(key, provider)| provider.lists(key))
        {
            return Ok(known.principal);
        }
        let verified = Box::pin(self.verify(token)).await.inspect_err(|_| self.refusals.add(1))?;
        self.verified.insert(token.to_owned(), verified.clone());
        Ok(verified.principal)
    }

    async fn verify(&self, token: &str) -> Result<Verified> {
        let header = jsonwebtoken::decode_header(token).map_err(explain)?;
        let provider = self.provider.as_ref().filter(|_| header.alg != Algorithm::HS256);
        let keys = match provider {
            Some(provider) => provider.candidates(header.kid.as_deref(), header.alg).await?,
            None => self.secret.iter().cloned().collect(),
        };
        let mut failure = refused("the token was not signed with a key that this server knows");
        for key in keys {
            match jsonwebtoken::decode::<Value>(token, &key.decoding, &key.validation) {
                Ok(data) => {
                    let principal = Arc::new(self.principal(&data.claims)?);
                    let good_until = data.claims["exp"].as_f64().unwrap_or_default();
                    return Ok(Verified { principal, good_until: good_until as u64, signer: provider.map(|_| key) });
                }
                Err(error) if matches!(error.kind(), ErrorKind::InvalidSignature) => {}
                Err(error) => failure = explain(error),
            }
        }
        Err(failure)
    }

    fn principal(&self, claims: &Value) -> Result<Principal> {
        let name = |path: &str| {
            let name = claim(claims, path).as_str().unwrap_or_default();
            text::name(&format!("the token's {path} claim"), name, text::MAX_PRINCIPAL_BYTES)
                .map(|()| name.to_owned())
                .map_err(|error| refused(error.message))
        };
        let scopes: Vec<&str> = match claim(claims, &self.scope_claim) {
            Value::Array(scopes) => scopes.iter().filter_map(Value::as_str).collect(),
            other => other.as_str().unwrap_or_default().split_whitespace().collect(),
        };
        let scopes = scopes.iter().filter_map(|scope| scope.strip_prefix(&self.scope_prefix)).map(str::to_owned);
        Ok(Principal { id: name("sub")?, owner: name(&self.owner_claim)?, scopes: scopes.collect() })
    }
}

/// A claim by its whole name, which may be a URL with dots, or else by a dotted path.
fn claim<'a>(claims: &'a Value, path: &str) -> &'a Value {
    claims.get(path).unwrap_or_else(|| path.split('.').fold(claims, |value, name| &value[name]))
}

fn bearer(metadata: &MetadataMap) -> Option<&str> {
    let (scheme, token) = metadata.get("authorization")?.to_str().ok()?.split_once(' ')?;
    Some(token.trim()).filter(|token| scheme.eq_ignore_ascii_case("bearer") && !token.is_empty())
}

fn refused(message: impl Into<String>) -> Error {
    Code::Unauthorized.because(message)
}

fn explain(error: jsonwebtoken::errors::Error) -> Error {
    refused(match error.kind() {
        ErrorKind::ExpiredSignature => "the token has expired".to_owned(),
        ErrorKind::ImmatureSignature => "the token is not valid yet".to_owned(),
        ErrorKind::InvalidIssuer => "the token's iss claim is not this server's issuer".to_owned(),
        ErrorKind::InvalidAudience => "the token's aud claim is not this server's audience".to_owned(),
        ErrorKind::InvalidAlgorithm => "the token's algorithm is not one that this server accepts".to_owned(),
        ErrorKind::MissingRequiredClaim(name) => format!("the token has no {name} claim"),
        ErrorKind::InvalidClaimFormat(name) => format!("the token's {name} claim has the wrong type"),
        _ => "the token is not a signed JWT".to_owned(),
    })
}
