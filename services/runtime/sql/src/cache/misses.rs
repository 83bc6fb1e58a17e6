//! Keys that are not cached. Anyone can make those up, so they get no entry and no query of their own.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use snug_api::{Error, Result};
use snug_queue::batch::{Batcher, Capacity, Recovery, Worker};

use super::source::Source;
use crate::in_time;

const MAX_ABSENT: usize = 10_000;
const CAPACITY: Capacity = Capacity { batches_at_once: 2, batch_weight: 1000, total_weight: 32_768 };

pub(super) struct Misses<S: Source> {
    lookups: Arc<Batcher<Lookup<S>>>,
    absent: Mutex<Absent>,
    max_age: Duration,
}

/// So that a client stuck on a wrong name costs no SQL.
#[derive(Default)]
struct Absent {
    since: HashMap<String, Instant>,
    /// A lookup that a change overtook is not remembered.
    changes: u64,
}

impl<S: Source> Misses<S> {
    pub fn new(source: Arc<S>, max_age: Duration) -> Self {
        Self { lookups: Batcher::new(Lookup(source), CAPACITY), absent: Mutex::default(), max_age }
    }

    /// Those of the keys that have a value.
    pub async fn existing(&self, mut keys: Vec<&str>) -> Result<Vec<String>> {
        let changes = {
            let absent = self.absent();
            keys.retain(|&key| absent.since.get(key).is_none_or(|since| since.elapsed() >= self.max_age));
            absent.changes
        };
        if keys.is_empty() {
            return Ok(Vec::new());
        }
        let found = self.lookups.run(keys.iter().map(|&key| key.to_owned()).collect()).await?;
        let mut absent = self.absent();
        if absent.since.len() + keys.len() > MAX_ABSENT {
            absent.since.clear();
        }
        let now = Instant::now();
        let mut existing = Vec::new();
        for (key, exists) in keys.into_iter().zip(found) {
            if exists {
                existing.push(key.to_owned());
            } else if absent.changes == changes {
                absent.since.insert(key.to_owned(), now);
            }
        }
        Ok(existing)
    }

    pub fn changed(&self, key: &str) {
        let mut absent = self.absent();
        absent.changes += 1;
        absent.since.remove(key);
    }

    pub fn all_changed(&self) {
        let mut absent = self.absent();
        absent.changes += 1;
        absent.since.clear();
    }

    fn absent(&self) -> MutexGuard<'_, Absent> {
        self.absent.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct Lookup<S>(Arc<S>);

impl<S: Source> Worker for Lookup<S> {
    type Job = Vec<String>;
    /// Whether each key has a value.
    type Answer = Vec<bool>;
    const STORE: &str = "the database";

    fn weight(keys: &Self::Job) -> usize {
        keys.len()
    }

    async fn run(&self, jobs: &[Self::Job]) -> Result<Vec<Self::Answer>> {
        let keys: Vec<_> = jobs.iter().flatten().map(String::as_str).collect();
        let existing = in_time(self.0.existing(&keys)).await?;
        Ok(jobs.iter().map(|keys| keys.iter().map(|key| existing.contains(key)).collect()).collect())
    }

    fn recovery(_: &Error) -> Recovery {
        Recovery::FailBatch
    }
}
