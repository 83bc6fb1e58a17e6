//! A bounded cache of what SQL holds. Age refreshes an entry and never evicts it, so an outage of SQL stops no reader.

mod misses;
mod source;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use snug_api::Result;
use snug_queue::{CallerId, FairSemaphore};
use tokio::sync::OwnedMutexGuard;

use self::misses::Misses;
pub use self::source::Source;
use crate::{Follower, in_time};

const CAPACITY: u64 = 100_000;
const LOADS_PER_CALLER: usize = 8;

/// A key's value, if it has one.
type Found<S> = Result<Option<Arc<<S as Source>::Value>>>;

pub struct Cache<S: Source> {
    source: Arc<S>,
    /// Only for keys that were seen to have a value.
    slots: moka::sync::Cache<String, Arc<Slot<S::Value>>>,
    misses: Misses<S>,
    loads: FairSemaphore,
    max_age: Duration,
}

struct Slot<V> {
    loaded: Mutex<Option<(Arc<V>, Instant)>>,
    /// Loads of one key take turns, so an older read can never overwrite a newer one.
    loading: Arc<tokio::sync::Mutex<()>>,
}

impl<V> Slot<V> {
    fn loaded(&self) -> std::sync::MutexGuard<'_, Option<(Arc<V>, Instant)>> {
        self.loaded.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn value(&self) -> Option<Arc<V>> {
        self.loaded().as_ref().map(|(value, _)| value.clone())
    }

    fn set(&self, value: Option<Arc<V>>) {
        *self.loaded() = value.map(|value| (value, Instant::now()));
    }

    async fn reload(&self, source: &impl Source<Value = V>, key: &str) -> Result<()> {
        self.reload_locked(self.loading.clone().lock_owned().await, source, key).await
    }

    async fn reload_locked(
        &self,
        _guard: OwnedMutexGuard<()>,
        source: &impl Source<Value = V>,
        key: &str,
    ) -> Result<()> {
        let known = self.value();
        self.set(in_time(source.load(key, known.as_deref())).await?.map(Arc::new));
        Ok(())
    }
}

impl<S: Source> Cache<S> {
    pub fn new(source: Arc<S>, max_age: Duration) -> Self {
        Self {
            misses: Misses::new(source.clone(), max_age),
            source,
            slots: moka::sync::Cache::new(CAPACITY),
            loads: FairSemaphore::new("of your queries", LOADS_PER_CALLER),
            max_age,
        }
    }

    pub async fn get(&self, key: &str) -> Found<S> {
        match self.cached(key) {
            Some(value) => Ok(Some(value)),
            // Boxed, so that the callers that hit do not carry a query's state.
            None => Box::pin(self.get_all(vec![key])).await.remove(key).transpose(),
        }
    }

    /// The value of each key that has one, or why it cannot be read. However many have none, they cost one query.
    pub async fn get_all(&self, mut keys: Vec<&str>) -> HashMap<String, Result<Arc<S::Value>>> {
        keys.sort_unstable();
        keys.dedup();
        let mut found = HashMap::new();
        keys.retain(|&key| self.cached(key).map(|value| found.insert(key.to_owned(), Ok(value))).is_none());
        if keys.is_empty() {
            return found;
        }
        match self.misses.existing(keys.clone()).await {
            Ok(existing) => {
                let loaded = join_all(existing.iter().map(|key| self.load(key))).await;
                found.extend(
                    existing.into_iter().zip(loaded).filter_map(|(key, value)| Some((key, value.transpose()?))),
                );
            }
            Err(outage) => found.extend(keys.into_iter().map(|key| (key.to_owned(), Err(outage.clone())))),
        }
        found
    }

    /// Reads a key that this process has just written.
    pub async fn written(&self, key: &str) {
        self.misses.changed(key);
        self.replace(key, &self.slot(key)).await;
    }

    /// A value that is known to be out of date is not kept. If its successor cannot be read, the next reader tries again.
    async fn replace(&self, key: &str, slot: &Slot<S::Value>) {
        if slot.reload(&*self.source, key).await.is_err() {
            slot.set(None);
        }
        // So that deleted keys crowd out no others.
        if slot.value().is_none() {
            self.slots.invalidate(key);
        }
    }

    fn cached(&self, key: &str) -> Option<Arc<S::Value>> {
        let slot = self.slots.get(key)?;
        let mut loaded = slot.loaded();
        let (value, read_at) = loaded.as_mut()?;
        // One refresh at a time, however short the age.
        if read_at.elapsed() >= self.max_age
            && let Ok(guard) = slot.loading.clone().try_lock_owned()
        {
            *read_at = Instant::now();
            let slot = slot.clone();
            let source = self.source.clone();
            let key = key.to_owned();
            tokio::spawn(async move { slot.reload_locked(guard, &*source, &key).await });
        }
        Some(value.clone())
    }

    async fn load(&self, key: &str) -> Found<S> {
        let _own = self.loads.acquire(CallerId::current()).await?;
        let slot = self.slot(key);
        let _guard = slot.loading.lock().await;
        if let Some(value) = slot.value() {
            return Ok(Some(value));
        }
        let value = Box::pin(self.source.load(key, None)).await?.map(Arc::new);
        slot.set(value.clone());
        Ok(value)
    }

    /// The slot is in the map before its first load begins, so a change that finds none has nothing to correct.
    fn slot(&self, key: &str) -> Arc<Slot<S::Value>> {
        self.slots.get_with_by_ref(key, || Arc::new(Slot { loaded: Mutex::default(), loading: Default::default() }))
    }
}

impl<S: Source> Follower for Cache<S> {
    async fn changed(&self, key: &str) -> Result<()> {
        self.misses.changed(key);
        if let Some(slot) = self.slots.get(key) {
            self.replace(key, &slot).await;
        }
        Ok(())
    }

    async fn all_changed(&self) -> Result<()> {
        self.misses.all_changed();
        self.slots.invalidate_all();
        Ok(())
    }
}

#[cfg(test)]
#[tokio::test]
async fn a_change_that_cannot_be_read_holds_up_no_other_and_its_old_value_is_not_served() {
    struct Table(Mutex<Result<u8>>);
    impl Source for Table {
        type Value = u8;

        async fn load(&self, _: &str, _: Option<&u8>) -> Result<Option<u8>> {
            self.0.lock().unwrap().clone().map(Some)
        }

        async fn existing(&self, keys: &[&str]) -> Result<std::collections::HashSet<String>> {
            Ok(keys.iter().map(ToString::to_string).collect())
        }
    }
    let table = Arc::new(Table(Mutex::new(Ok(1))));
    let cache = Cache::new(table.clone(), Duration::from_secs(300));
    for stored in [Ok(1), Err(snug_api::Error::unavailable("a newer release stored this")), Ok(2)] {
        *table.0.lock().unwrap() = stored.clone();
        assert_eq!(cache.changed("key").await, Ok(()));
        assert_eq!(cache.get("key").await, stored.map(|value| Some(Arc::new(value))));
    }
}
