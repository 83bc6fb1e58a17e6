//! An identity provider's public keys, followed as they rotate.

use std::sync::{Arc, PoisonError, RwLock};
use std::time::{Duration, Instant};

use anyhow::{Context, bail, ensure};
use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{Algorithm, DecodingKey};
use serde_json::Value;
use tokio::sync::Mutex;

use super::key::{Key, validation};
use crate::{Error, Result, Settings, Tasks, tls};

/// A stream of made-up key ids fetches no more often than this.
const MIN_FETCH_INTERVAL: Duration = Duration::from_secs(1);
const FETCH_TIMEOUT: Duration = Duration::from_millis(1400);
const MAX_BYTES: usize = 1 << 20;

pub(super) struct Provider {
    client: reqwest::Client,
    url: reqwest::Url,
    issuer: String,
    audience: String,
    /// `None` until the first fetch has worked.
    keys: RwLock<Option<Vec<Arc<Key>>>>,
    fetched_at: Mutex<Option<Instant>>,
}

impl Provider {
    pub fn start(settings: &Settings, tasks: &Tasks) -> anyhow::Result<Option<Arc<Self>>> {
        let url = |text: &str| reqwest::Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = settings.read("SNUG_JWT_JWKS_URL", "an https:// URL", url)?;
        let (url, issuer, audience) =
            match (url, settings.text("SNUG_JWT_ISSUER")?, settings.text("SNUG_JWT_AUDIENCE")?) {
                (Some(url), Some(issuer), Some(audience)) => (url, issuer.to_owned(), audience.to_owned()),
                (None, None, None) => return Ok(None),
                _ => bail!("set all of SNUG_JWT_JWKS_URL, SNUG_JWT_ISSUER and SNUG_JWT_AUDIENCE, or none"),
            };
        let client = reqwest::Client::builder()
            .timeout(FETCH_TIMEOUT)
            .tls_certs_merge(tls::http_roots(settings)?)
            .build()
            .context("SNUG_JWT_JWKS_URL")?;
        let provider =
            Arc::new(Self { client, url, issuer, audience, keys: RwLock::default(), fetched_at: Mutex::default() });

        let kept = provider.clone();
        let interval = settings.seconds("SNUG_JWT_JWKS_REFRESH_SECONDS", 60, 1..=86_400)?;
        tasks.spawn_until_stopped(async move {
            loop {
                kept.refresh().await;
                tokio::time::sleep(interval).await;
            }
        });
        Ok(Some(provider))
    }

    /// The keys that could have signed a token with this header. An unknown id may be a new key, so it is looked up.
    pub async fn candidates(self: &Arc<Self>, id: Option<&str>, algorithm: Algorithm) -> Result<Vec<Arc<Key>>> {
        let fits =
            |key: &&Arc<Key>| key.validation.algorithms == [algorithm] && (id.is_none() || key.id.as_deref() == id);
        let find = || self.keys().as_ref().map(|keys| keys.iter().filter(fits).cloned().collect::<Vec<_>>());
        if find().is_none_or(|keys| keys.is_empty()) {
            // A task, so that a caller with little patience does not cancel the fetch.
            let provider = self.clone();
            let _ = tokio::spawn(async move { provider.refresh().await }).await;
        }
        find().ok_or_else(|| Error::unavailable("the identity provider's keys cannot be fetched; try again shortly"))
    }

    /// Whether the provider still lists a key.
    pub fn lists(&self, key: &Arc<Key>) -> bool {
        self.keys().iter().flatten().any(|listed| Arc::ptr_eq(listed, key))
    }

    fn keys(&self) -> std::sync::RwLockReadGuard<'_, Option<Vec<Arc<Key>>>> {
        self.keys.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// If the provider is down, the keys that it last gave stay in use.
    async fn refresh(&self) {
        let mut fetched_at = self.fetched_at.lock().await;
        if fetched_at.is_some_and(|at| at.elapsed() < MIN_FETCH_INTERVAL) {
            return;
        }
        match self.fetch().await {
            Ok(keys) => *self.keys.write().unwrap_or_else(PoisonError::into_inner) = Some(keys),
            Err(error) => tracing::warn!(error = format!("{error:#}"), "cannot fetch SNUG_JWT_JWKS_URL"),
        }
        *fetched_at = Some(Instant::now());
    }

    async fn fetch(&self) -> anyhow::Result<Vec<Arc<Key>>> {
        let response = self.client.get(self.url.clone()).send().await.and_then(reqwest::Response::error_for_status);
        let mut response = response.map_err(reqwest::Error::without_url)?;
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await? {
            bytes.extend_from_slice(&chunk);
            ensure!(bytes.len() <= MAX_BYTES, "the reply is over 1 MiB");
        }
        let set: Value = serde_json::from_slice(&bytes)?;
        Ok(set["keys"]
            .as_array()
            .context("the reply has no list of keys")?
            .iter()
            .filter_map(|key| self.key(key))
            .collect())
    }

    /// `None` for a key that is not for RS256, ES256 or EdDSA signatures.
    fn key(&self, jwk: &Value) -> Option<Arc<Key>> {
        // The same `Arc`, so that the tokens that it has verified stay in the cache.
        if let Some(known) = self.keys().iter().flatten().find(|known| known.jwk == *jwk) {
            return Some(known.clone());
        }
        let (algorithm, name) = match (jwk["kty"].as_str()?, jwk["crv"].as_str()) {
            ("RSA", _) => (Algorithm::RS256, "RS256"),
            ("EC", Some("P-256")) => (Algorithm::ES256, "ES256"),
            ("OKP", Some("Ed25519")) => (Algorithm::EdDSA, "EdDSA"),
            _ => return None,
        };
        if jwk["use"].as_str().is_some_and(|purpose| purpose != "sig")
            || jwk["alg"].as_str().is_some_and(|own| own != name)
        {
            return None;
        }
        let mut validation = validation(algorithm);
        validation.set_required_spec_claims(&["exp", "sub", "iss", "aud"]);
        validation.set_issuer(&[&self.issuer]);
        validation.set_audience(&[&self.audience]);
        validation.validate_aud = true;
        let decoding = DecodingKey::from_jwk(&serde_json::from_value::<Jwk>(jwk.clone()).ok()?).ok()?;
        Some(Arc::new(Key { id: jwk["kid"].as_str().map(str::to_owned), decoding, validation, jwk: jwk.clone() }))
    }
}
