//! Buckets in this process's memory.

mod decide;
mod file;
mod format_1;
mod lease;
mod shard;

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use snug_api::{Error, Result};
use snug_base::time::{Clock, Micros};
use snug_queue::CallerId;
use snug_sql::Context;
use snug_telemetry::Store;
use tokio_util::task::TaskTracker;

use self::file::SaveFile;
use self::shard::{Shard, live};
use crate::redis::Memory;
use crate::shares::{self, OwnerUsage, Shares};
use crate::{Counters, Key, Operation, Outcome, Space, Stripe, Sweeps};

const SAVE_INTERVAL: Duration = Duration::from_secs(2);
const SAMPLE_SIZE: usize = 4096;

pub(crate) struct Local {
    /// One for each stripe, so that an operation takes one lock and saving stops little.
    shards: Vec<Mutex<Shard>>,
    entries: AtomicUsize,
    max_entries: usize,
    pub shares: Shares,
    unsaved: AtomicBool,
    clock: Clock,
    pub last_writers: TaskTracker,
}

impl Local {
    pub async fn open(context: &Context, name: &'static str) -> anyhow::Result<Arc<Self>> {
        let max_entries = context.settings.number("SNUG_MAX_LOCAL_BUCKETS", 1_000_000, 1..=100_000_000)?;
        let file = Arc::new(SaveFile::lock(&context.data_dir, name)?);
        // SQLite is in the data directory, so the file's lock covers it.
        if context.sql.is_postgres() {
            lease::hold(context, name).await?;
        }
        let local = Arc::new(Self::new(file.read()?.unwrap_or_default(), max_entries, context.clock.clone()));

        let saved = local.clone();
        let stopping = context.tasks.stopping();
        context.tasks.spawn_vital(format!("saving the {name} buckets"), async move {
            let mut stopping = std::pin::pin!(stopping);
            loop {
                let last = tokio::time::timeout(SAVE_INTERVAL, stopping.as_mut()).await.is_ok();
                if last {
                    saved.last_writers.close();
                    saved.last_writers.wait().await;
                }
                let local = saved.clone();
                let file = file.clone();
                let outcome = tokio::task::spawn_blocking(move || local.tidy_and_save(&file)).await;
                if last {
                    return outcome?;
                }
            }
        });
        Ok(local)
    }

    pub fn new(mut shards: Vec<Shard>, max_entries: usize, clock: Clock) -> Self {
        shards.resize_with(Stripe::COUNT, Shard::default);
        let entries = shards.iter().map(Shard::len).sum::<usize>().into();
        Self {
            shards: shards.into_iter().map(Mutex::new).collect(),
            entries,
            max_entries,
            shares: Shares::default(),
            unsaved: false.into(),
            clock,
            last_writers: TaskTracker::new(),
        }
    }

    pub fn run(&self, operation: &Operation) -> Result<Outcome> {
        self.change(operation.stripe, |shard, now| {
            if self.is_half_full() {
                self.admit(operation.owner, shard.added_by(operation))?;
            }
            let before = shard.usage();
            let outcome = shard.run(operation, now);
            let after = shard.usage();
            if let Some(owner) = operation.owner.filter(|_| after != before) {
                let added = OwnerUsage {
                    subjects: after.subjects - before.subjects,
                    receipts: after.receipts - before.receipts,
                };
                self.shares.add(owner, added);
            }
            Ok(outcome)
        })
    }

    pub fn pin(&self, owner: CallerId, key: Key, value: &[u8], keep: Duration) -> Result<Option<Vec<u8>>> {
        self.change(key.stripe(), |shard, now| {
            if let Some(pinned) = live(&shard.pins, &key, now) {
                return Ok(Some(pinned.clone()));
            }
            self.admit(Some(owner), OwnerUsage::RECEIPT)?;
            self.shares.add(owner, OwnerUsage::RECEIPT);
            shard.pins.insert(key, (value.to_vec(), now + keep.as_micros() as Micros));
            Ok(None)
        })
    }

    pub fn unpin(&self, key: &Key) {
        self.change(key.stripe(), |shard, _| _ = shard.pins.remove(key));
    }

    pub fn record(&self, key: &Key) -> Option<Vec<u8>> {
        live(&self.shard(key.stripe()).records, key, self.clock.now()).cloned()
    }

    pub fn revise(&self, key: Key, keep: Duration, change: impl Fn(Option<&[u8]>) -> Result<Vec<u8>>) -> Result<()> {
        self.change(key.stripe(), |shard, now| {
            let revised = change(live(&shard.records, &key, now).map(Vec::as_slice))?;
            shard.records.insert(key, (revised, now + keep.as_micros() as Micros));
            Ok(())
        })
    }

    pub fn counters(&self, space: Space) -> Counters {
        Stripe::all().filter_map(|stripe| self.shard(stripe).counters.get(&space).copied()).sum()
    }

    pub async fn sweep(&self, sweeps: &Sweeps) {
        for stripe in Stripe::all() {
            self.change(stripe, |shard, now| shard.sweep(sweeps, now));
            // A million keys would hold up this thread's requests.
            tokio::task::yield_now().await;
        }
    }

    /// Drops what has expired and, when room is short, the limits that hold nothing.
    pub fn tidy(&self) {
        let is_half_full = self.is_half_full();
        for stripe in Stripe::all() {
            let mut shard = self.shard(stripe);
            let now = self.clock.now();
            let before = shard.len();
            shard.drop_expired(now);
            if is_half_full {
                shard.drop_clear(now);
            }
            self.entries.fetch_sub(before - shard.len(), Relaxed);
        }
    }

    fn tidy_and_save(&self, file: &SaveFile) -> anyhow::Result<()> {
        self.tidy();
        if !self.unsaved.swap(false, Relaxed) {
            return Ok(());
        }
        file.write(Stripe::all().map(|stripe| self.shard(stripe))).inspect_err(|error| {
            self.unsaved.store(true, Relaxed);
            snug_telemetry::store_failed(Store::InProcess, &format_args!("{error:#}"));
        })
    }

    /// In entries.
    pub fn memory(&self) -> Memory {
        let amount = |entries: usize| entries.try_into().unwrap_or(i64::MAX);
        Memory { used: amount(self.entries.load(Relaxed)), max: amount(self.max_entries), evictable: 0 }
    }

    /// Some keys, each with the number that it stands for.
    pub fn draw(&self) -> Vec<(Key, i64)> {
        let step = 1 + self.entries.load(Relaxed) / SAMPLE_SIZE;
        let mut keys = Vec::new();
        Stripe::all().for_each(|stripe| keys.extend(self.shard(stripe).draw(step)));
        keys
    }

    fn is_half_full(&self) -> bool {
        let Memory { used, max, .. } = self.memory();
        shares::is_half_full(used, max)
    }

    /// Evicting a bucket that is in use would hand its subject a fresh quota, so newcomers wait instead.
    fn admit(&self, owner: Option<CallerId>, wanted: OwnerUsage) -> Result<()> {
        const REMEDY: &str = "raise SNUG_MAX_LOCAL_BUCKETS, or use Redis";
        if wanted.total() == 0 {
            return Ok(());
        }
        let Memory { used, max, .. } = self.memory();
        let error = if used >= max {
            Error::unavailable(format!("all {max} in-process buckets are in use: {REMEDY}"))
        } else if owner.and_then(|owner| self.shares.allowance(owner)).is_some_and(|may| !may.covers(wanted)) {
            shares::refusal(&format!("the {max} in-process buckets: {REMEDY}"))
        } else {
            return Ok(());
        };
        snug_telemetry::store_failed(Store::InProcess, &error);
        Err(error)
    }

    fn change<T>(&self, stripe: Stripe, change: impl FnOnce(&mut Shard, Micros) -> T) -> T {
        let mut shard = self.shard(stripe);
        let before = shard.len();
        let outcome = change(&mut shard, self.clock.now());
        if shard.len() != before {
            self.entries.fetch_add(shard.len().wrapping_sub(before), Relaxed);
        }
        self.unsaved.store(true, Relaxed);
        outcome
    }

    fn shard(&self, stripe: Stripe) -> MutexGuard<'_, Shard> {
        self.shards[stripe.index()].lock().unwrap_or_else(PoisonError::into_inner)
    }
}
