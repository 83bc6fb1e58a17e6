//! An identity provider's public keys, followed as they rotate.

use std::sync::{Arc, PoisonError, RwLock};
use std::time::{Duration, Instant};

use anyhow::{Context, bail, ensure};
use jsonwebtoken::Algorithm;
use serde_json::Value;
use tokio::sync::Mutex;

use super::key::{Issuer, Key};
use crate::{Error, Result, Settings, Tasks, USER_AGENT, tls};

/// A stream of made-up key ids fetches no more often than this.
const MIN_FETCH_INTERVAL: Duration = Duration::from_secs(1);
const FETCH_TIMEOUT: Duration = Duration::from_secs(10);
/// How long a call waits for a fetch, which leaves it time to answer before its deadline.
const CALL_PATIENCE: Duration = Duration::from_millis(1400);
const MAX_BYTES: usize = 1 << 20;

pub(super) struct Provider {
    client: reqwest::Client,
    url: reqwest::Url,
    pub issuer: Issuer,
    /// `None` until the first fetch has worked.
    keys: RwLock<Option<Vec<Arc<Key>>>>,
    /// Held through a fetch.
    last: Arc<Mutex<LastFetch>>,
}

#[derive(Default)]
struct LastFetch {
    ended_at: Option<Instant>,
    /// The keys as the provider last listed them, those that cannot be used too.
    listed: Vec<Value>,
}

impl Provider {
    pub fn start(settings: &Settings, tasks: &Tasks) -> anyhow::Result<Option<Arc<Self>>> {
        let url = |text: &str| reqwest::Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = settings.read("SNUG_JWT_JWKS_URL", "an https:// or http:// URL", url)?;
        let (url, issuer) = match (url, settings.text("SNUG_JWT_ISSUER")?, settings.text("SNUG_JWT_AUDIENCE")?) {
            (Some(url), Some(name), Some(audience)) => (url, Issuer { name: name.into(), audience: audience.into() }),
            (None, None, None) => return Ok(None),
            _ => bail!("set all of SNUG_JWT_JWKS_URL, SNUG_JWT_ISSUER and SNUG_JWT_AUDIENCE, or none"),
        };
        let client = reqwest::Client::builder()
            .user_agent(USER_AGENT)
            .timeout(FETCH_TIMEOUT)
            .tls_certs_merge(tls::http_roots(settings)?)
            .build()
            .context("SNUG_JWT_JWKS_URL")?;
        let provider = Arc::new(Self { client, url, issuer, keys: RwLock::default(), last: Arc::default() });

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
        let unavailable = || Error::unavailable("the identity provider's keys cannot be fetched; try again shortly");
        if find().is_none_or(|keys| keys.is_empty()) {
            tokio::time::timeout(CALL_PATIENCE, self.refresh()).await.map_err(|_| unavailable())?;
        }
        find().ok_or_else(unavailable)
    }

    /// Whether the provider still lists a key.
    pub fn lists(&self, key: &Arc<Key>) -> bool {
        self.keys().iter().flatten().any(|listed| Arc::ptr_eq(listed, key))
    }

    fn keys(&self) -> std::sync::RwLockReadGuard<'_, Option<Vec<Arc<Key>>>> {
        self.keys.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// If the provider is down, the keys that it last gave stay in use.
    pub async fn refresh(self: &Arc<Self>) {
        let mut last = self.last.clone().lock_owned().await;
        if last.ended_at.is_some_and(|at| at.elapsed() < MIN_FETCH_INTERVAL) {
            return;
        }
        let provider = self.clone();
        // A task, so that a caller with little patience does not cancel the fetch.
        let fetch = tokio::spawn(async move {
            match provider.fetch().await {
                Ok(listed) if listed == last.listed && provider.keys().is_some() => {}
                Ok(listed) => {
                    let keys = listed.iter().filter_map(|jwk| provider.key(jwk)).collect();
                    *provider.keys.write().unwrap_or_else(PoisonError::into_inner) = Some(keys);
                    last.listed = listed;
                }
                Err(error) => tracing::warn!(error = format!("{error:#}"), "cannot fetch SNUG_JWT_JWKS_URL"),
            }
            last.ended_at = Some(Instant::now());
        });
        let _ = fetch.await;
    }

    async fn fetch(&self) -> anyhow::Result<Vec<Value>> {
        let response = self.client.get(self.url.clone()).send().await.and_then(reqwest::Response::error_for_status);
        let mut response = response.map_err(reqwest::Error::without_url)?;
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await? {
            bytes.extend_from_slice(&chunk);
            ensure!(bytes.len() <= MAX_BYTES, "the reply is over 1 MiB");
        }
        let set: Value = serde_json::from_slice(&bytes)?;
        set["keys"].as_array().cloned().context("the reply has no list of keys")
    }

    /// `None` for a key that is not for signatures, or that cannot be used.
    fn key(&self, jwk: &Value) -> Option<Arc<Key>> {
        // The same `Arc`, so that the tokens that it has verified stay in the cache.
        if let Some(known) = self.keys().iter().flatten().find(|known| known.jwk == *jwk) {
            return Some(known.clone());
        }
        if jwk["use"].as_str().is_some_and(|purpose| purpose != "sig") {
            return None;
        }
        let kid = jwk["kid"].as_str();
        Key::published(jwk, &self.issuer)
            .inspect_err(|error| tracing::warn!(kid, %error, "cannot use one of the identity provider's keys"))
            .ok()
            .map(Arc::new)
    }
}
