//! A bounded cache of what SQL holds. Age refreshes an entry and never evicts it, so an outage of SQL stops no reader.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use tokio::sync::OwnedMutexGuard;

use crate::Result;
use crate::sql::{Follower, in_time};

const CAPACITY: u64 = 100_000;

/// Where a cache reads from.
pub trait Source: Send + Sync + 'static {
    type Value: Send + Sync;

    /// `known` is the value that this one replaces.
    fn load(&self, key: &str, known: Option<&Self::Value>) -> impl Future<Output = Result<Option<Self::Value>>> + Send;
}

/// Remembers absence too, so that a client stuck on a wrong name costs no SQL.
pub struct Cache<S: Source> {
    source: Arc<S>,
    slots: moka::sync::Cache<String, Arc<Slot<S::Value>>>,
    max_age: Duration,
}

struct Slot<V> {
    loaded: Mutex<Option<(Option<Arc<V>>, Instant)>>,
    /// Loads of one key take turns, so an older read can never overwrite a newer one.
    turn: Arc<tokio::sync::Mutex<()>>,
}

impl<V> Slot<V> {
    fn loaded(&self) -> std::sync::MutexGuard<'_, Option<(Option<Arc<V>>, Instant)>> {
        self.loaded.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn reload(&self, source: &impl Source<Value = V>, key: &str) -> Result<()> {
        self.reload_in_turn(self.turn.clone().lock_owned().await, source, key).await
    }

    async fn reload_in_turn(
        &self,
        _turn: OwnedMutexGuard<()>,
        source: &impl Source<Value = V>,
        key: &str,
    ) -> Result<()> {
        let known = self.loaded().as_ref().and_then(|(value, _)| value.clone());
        let value = in_time(source.load(key, known.as_deref())).await?.map(Arc::new);
        *self.loaded() = Some((value, Instant::now()));
        Ok(())
    }
}

impl<S: Source> Cache<S> {
    pub fn new(source: Arc<S>, max_age: Duration) -> Self {
        Self { source, slots: moka::sync::Cache::new(CAPACITY), max_age }
    }

    pub async fn get(&self, key: &str) -> Result<Option<Arc<S::Value>>> {
        let slot = self.slot(key);
        if let Some((value, read_at)) = &mut *slot.loaded() {
            // One refresh at a time, however short the age.
            if read_at.elapsed() >= self.max_age
                && let Ok(turn) = slot.turn.clone().try_lock_owned()
            {
                *read_at = Instant::now();
                let slot = slot.clone();
                let source = self.source.clone();
                let key = key.to_owned();
                tokio::spawn(async move { slot.reload_in_turn(turn, &*source, &key).await });
            }
            return Ok(value.clone());
        }
        let _turn = slot.turn.lock().await;
        if let Some((value, _)) = &*slot.loaded() {
            return Ok(value.clone());
        }
        // Boxed, so that the callers that hit do not carry a query's state.
        let value = Box::pin(self.source.load(key, None)).await?.map(Arc::new);
        *slot.loaded() = Some((value.clone(), Instant::now()));
        Ok(value)
    }

    /// Reads a key that this process has just written. If SQL fails now, the next reader tries again.
    pub async fn written(&self, key: &str) {
        let slot = self.slot(key);
        if slot.reload(&*self.source, key).await.is_err() {
            *slot.loaded() = None;
        }
    }

    /// The slot is in the map before its first load begins, so a change that finds none has nothing to correct.
    fn slot(&self, key: &str) -> Arc<Slot<S::Value>> {
        self.slots.get_with_by_ref(key, || Arc::new(Slot { loaded: Mutex::default(), turn: Default::default() }))
    }
}

impl<S: Source> Follower for Cache<S> {
    async fn changed(&self, key: &str) -> Result<()> {
        match self.slots.get(key) {
            Some(slot) => slot.reload(&*self.source, key).await,
            None => Ok(()),
        }
    }

    async fn all_changed(&self) -> Result<()> {
        self.slots.invalidate_all();
        Ok(())
    }
}
