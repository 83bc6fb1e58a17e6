//! Verifies JWTs, and remembers those that passed, so that a signature is checked once.

use std::sync::Arc;
use std::time::Duration;

use jsonwebtoken::Algorithm;
use jsonwebtoken::errors::ErrorKind;
use serde_json::Value;
use snug_api::principal::Principal;
use snug_api::{Code, Error, Result};
use snug_base::{Settings, Tasks};

use crate::claims::Layout;
use crate::jwks::Provider;
use crate::jwt_key::JwtKey;
use crate::secret::{Secret, SecretSource};

const CACHE_BYTES: u64 = 32 << 20;
/// How long a token works after its `exp`.
const LATE_SECONDS: u64 = 2;
const START_UP_WAIT: Duration = Duration::from_secs(5);

/// Verifies JWTs against the secrets and the identity provider's keys.
pub struct Jwts {
    secrets: Vec<Arc<JwtKey>>,
    provider: Option<Arc<Provider>>,
    layout: Layout,
    verified: moka::sync::Cache<String, Verified>,
}

#[derive(Clone)]
struct Verified {
    principal: Arc<Principal>,
    /// Unix seconds.
    expires_at: u64,
    /// The provider's key that signed it, which may be withdrawn.
    signer: Option<Arc<JwtKey>>,
}

impl Verified {
    fn has_expired(&self) -> bool {
        jsonwebtoken::get_current_timestamp() > self.expires_at.saturating_add(LATE_SECONDS)
    }
}

impl Jwts {
    pub fn new(settings: &Settings, source: SecretSource, tasks: &Tasks) -> anyhow::Result<Self> {
        let provider = Provider::start(settings, tasks)?;
        let secret = Secret::load(settings, source)?;
        anyhow::ensure!(
            secret.is_some() || provider.is_some(),
            "a service that runs on its own needs SNUG_JWT_SECRET, the same in every process, or SNUG_JWT_JWKS_URL"
        );
        let secrets = secret.into_iter().chain(Secret::previous(settings)?);
        let secrets = secrets.map(|secret| Ok(Arc::new(JwtKey::secret(secret.decoding_key()?))));
        let weight = |token: &String, _: &Verified| 2 * token.len() as u32 + 256;
        Ok(Self {
            secrets: secrets.collect::<anyhow::Result<_>>()?,
            provider,
            layout: Layout::new(settings)?,
            verified: moka::sync::Cache::builder().max_capacity(CACHE_BYTES).weigher(weight).build(),
        })
    }

    /// Gives a slow provider time to answer, so that a new replica's first callers are not turned away.
    pub(crate) async fn wait_for_keys(&self) {
        if let Some(provider) = &self.provider {
            let _ = tokio::time::timeout(START_UP_WAIT, provider.refresh()).await;
        }
    }

    pub(crate) async fn caller(&self, token: &str) -> Result<Arc<Principal>> {
        if let Some(known) = self.verified.get(token)
            && !known.has_expired()
            && known.signer.iter().zip(&self.provider).all(|(key, provider)| provider.lists(key))
        {
            return Ok(known.principal);
        }
        let verified = Box::pin(self.verify(token)).await?;
        self.verified.insert(token.to_owned(), verified.clone());
        Ok(verified.principal)
    }

    /// Whose the token was when it last passed. It may have lapsed since, so this must allow nothing.
    pub(crate) fn remembered(&self, token: &str) -> Option<Arc<Principal>> {
        Some(self.verified.get(token)?.principal)
    }

    async fn verify(&self, token: &str) -> Result<Verified> {
        let header = jsonwebtoken::decode_header(token).map_err(explain)?;
        let provider = self.provider.as_ref().filter(|_| header.alg != Algorithm::HS256);
        let keys = match provider {
            Some(provider) => provider.candidates(header.kid.as_deref(), header.alg).await?,
            None => self.secrets.clone(),
        };
        let mut failure = refused("the token was not signed with a key that this server knows");
        for key in keys {
            match jsonwebtoken::decode::<Value>(token, &key.decoding, &key.validation) {
                Ok(data) => {
                    return self.accept(&data.claims, provider.map(|_| key)).map_err(|error| refused(error.message));
                }
                Err(error) if matches!(error.kind(), ErrorKind::InvalidSignature) => {}
                Err(error) => failure = explain(error),
            }
        }
        Err(failure)
    }

    /// Judges the claims of a token whose signature is good.
    fn accept(&self, claims: &Value, signer: Option<Arc<JwtKey>>) -> Result<Verified> {
        if let (Some(provider), Some(_)) = (&self.provider, &signer) {
            self.layout.check_audience(claims, &provider.issuer.audiences)?;
        }
        let principal = Arc::new(self.layout.principal(claims)?);
        let verified = Verified { principal, expires_at: claims["exp"].as_f64().unwrap_or_default() as u64, signer };
        if verified.has_expired() { Err(refused("the token has expired")) } else { Ok(verified) }
    }
}

fn refused(message: impl Into<String>) -> Error {
    Code::Unauthorized.because(message)
}

fn explain(error: jsonwebtoken::errors::Error) -> Error {
    refused(match error.kind() {
        ErrorKind::ImmatureSignature => "the token is not valid yet".to_owned(),
        ErrorKind::InvalidIssuer => "the token's iss claim is not this server's issuer".to_owned(),
        ErrorKind::InvalidAudience => "the token's aud claim is not this server's audience".to_owned(),
        ErrorKind::InvalidAlgorithm => "the token's algorithm is not one that this server accepts".to_owned(),
        ErrorKind::MissingRequiredClaim(name) => format!("the token has no {name} claim"),
        ErrorKind::InvalidClaimFormat(name) => format!("the token's {name} claim has the wrong type"),
        _ => "the token is not a signed JWT, or an API key".to_owned(),
    })
}
