//! An identity provider's public keys, followed as they rotate.

use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard};
use std::time::{Duration, Instant};

use anyhow::bail;
use jsonwebtoken::Algorithm;
use opentelemetry::metrics::BoundCounter;
use serde_json::Value;
use snug_api::{Error, Result};
use snug_base::{Settings, Tasks};
use tokio::sync::Mutex;

use crate::jwt_key::{Issuer, JwtKey};
use crate::key_set::KeySet;

/// A stream of made-up key ids fetches no more often than this.
const MIN_FETCH_INTERVAL: Duration = Duration::from_secs(1);
/// How long a call waits for a fetch, which leaves it time to answer before its deadline.
const CALL_WAIT: Duration = Duration::from_millis(1400);

pub(crate) struct Provider {
    key_set: KeySet,
    pub issuer: Issuer,
    keys: RwLock<Vec<Arc<JwtKey>>>,
    /// Held through a fetch.
    last: Arc<Mutex<LastFetch>>,
    failures: BoundCounter<u64>,
}

#[derive(Default)]
struct LastFetch {
    ended_at: Option<Instant>,
    worked: bool,
    /// The keys as the provider last listed them, those that cannot be used too.
    listed: Vec<Value>,
}

impl Provider {
    pub fn start(settings: &Settings, tasks: &Tasks) -> anyhow::Result<Option<Arc<Self>>> {
        let audiences = settings.read("SNUG_JWT_AUDIENCE", "one or more names, with commas", |text| {
            let names = text.split(',').map(str::trim).filter(|name| !name.is_empty());
            Some(names.map(str::to_owned).collect::<Vec<_>>()).filter(|names| !names.is_empty())
        })?;
        let (key_set, issuer) = match (KeySet::new(settings)?, settings.text("SNUG_JWT_ISSUER")?, audiences) {
            (Some(key_set), Some(name), Some(audiences)) => (key_set, Issuer { name: name.into(), audiences }),
            (None, None, None) => return Ok(None),
            _ => bail!("set all of SNUG_JWT_JWKS_URL, SNUG_JWT_ISSUER and SNUG_JWT_AUDIENCE, or none"),
        };
        let failures =
            snug_telemetry::counter("snug_jwks_failures", "Failed fetches of the identity provider's keys", &[]);
        let provider = Arc::new(Self { key_set, issuer, keys: RwLock::default(), last: Arc::default(), failures });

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
    pub async fn candidates(self: &Arc<Self>, id: Option<&str>, algorithm: Algorithm) -> Result<Vec<Arc<JwtKey>>> {
        let fits =
            |key: &&Arc<JwtKey>| key.validation.algorithms == [algorithm] && (id.is_none() || key.id.as_deref() == id);
        let find = || self.keys().iter().filter(fits).cloned().collect::<Vec<_>>();
        // Without the provider's word, a key that is not known cannot be called wrong.
        if find().is_empty() && tokio::time::timeout(CALL_WAIT, self.refresh()).await != Ok(true) {
            return Err(Error::unavailable("the identity provider's keys cannot be fetched; try again shortly"));
        }
        Ok(find())
    }

    /// Whether the provider still lists a key.
    pub fn lists(&self, key: &Arc<JwtKey>) -> bool {
        self.keys().iter().any(|listed| Arc::ptr_eq(listed, key))
    }

    fn keys(&self) -> RwLockReadGuard<'_, Vec<Arc<JwtKey>>> {
        self.keys.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// Returns whether the last fetch worked. If not, the keys that the provider last gave stay in use.
    pub async fn refresh(self: &Arc<Self>) -> bool {
        let mut last = self.last.clone().lock_owned().await;
        if last.ended_at.is_some_and(|at| at.elapsed() < MIN_FETCH_INTERVAL) {
            return last.worked;
        }
        let provider = self.clone();
        // A task, so that a caller that stops waiting does not cancel the fetch.
        let fetch = tokio::spawn(async move {
            let fetched = provider.key_set.fetch().await;
            last.worked = fetched.is_ok();
            last.ended_at = Some(Instant::now());
            match fetched {
                Ok(listed) if listed == last.listed => {}
                Ok(listed) => {
                    let keys = listed.iter().filter_map(|jwk| provider.key(jwk)).collect();
                    *provider.keys.write().unwrap_or_else(PoisonError::into_inner) = keys;
                    last.listed = listed;
                }
                Err(error) => {
                    provider.failures.add(1);
                    tracing::warn!(error = format!("{error:#}"), "cannot fetch SNUG_JWT_JWKS_URL");
                }
            }
            last.worked
        });
        fetch.await.unwrap_or(false)
    }

    /// `None` for a key that is not for signatures, or that cannot be used.
    fn key(&self, jwk: &Value) -> Option<Arc<JwtKey>> {
        // The same `Arc`, so that the tokens that it has verified stay in the cache.
        if let Some(known) = self.keys().iter().find(|known| known.jwk == *jwk) {
            return Some(known.clone());
        }
        if jwk["use"].as_str().is_some_and(|purpose| purpose != "sig") {
            return None;
        }
        let kid = jwk["kid"].as_str();
        JwtKey::published(jwk, &self.issuer)
            .inspect_err(|error| tracing::warn!(kid, %error, "cannot use one of the identity provider's keys"))
            .ok()
            .map(Arc::new)
    }
}
