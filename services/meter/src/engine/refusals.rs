//! Counts refusals in memory, and adds the counts to SQL once a second. So a flood of them costs few writes.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use snug_api::{Code, Error, Result};
use snug_base::Tasks;
use snug_base::time::Clock;
use snug_sql::{Connection, Sql, Transaction, in_time};

use crate::store::locks::{self, Timeout};
use crate::store::tables::refusals;
use crate::values::names::UserId;
use crate::values::refusal::{Cause, KEPT_FOR, MINUTE, RefusalCount, RefusalKey};
use crate::values::units::Units;

const WRITING_PAUSE: Duration = Duration::from_secs(1);
const DROPPING_PAUSE: Duration = Duration::from_secs(60);
/// Beyond these, a new user or cause is not counted until the next write.
const MAX_WAITING: usize = 50_000;
const ROWS_AT_ONCE: usize = 1000;
/// By then every replica has written what it had counted of an erased user.
const STRAGGLERS_WRITTEN: Duration = Duration::from_secs(3);

pub struct Refusals {
    sql: Sql,
    clock: Clock,
    waiting: Mutex<HashMap<RefusalKey, RefusalCount>>,
    erased: Mutex<Vec<(Instant, UserId)>>,
}

impl Refusals {
    pub fn new(sql: &Sql, clock: &Clock) -> Arc<Self> {
        Arc::new(Self { sql: sql.clone(), clock: clock.clone(), waiting: Mutex::default(), erased: Mutex::default() })
    }

    pub fn start(self: &Arc<Self>, tasks: &Tasks) {
        let (writer, stopping) = (self.clone(), tasks.stopping());
        tasks.spawn(async move {
            let mut stopping = std::pin::pin!(stopping);
            let mut is_last = false;
            while !is_last {
                is_last = tokio::time::timeout(WRITING_PAUSE, stopping.as_mut()).await.is_ok();
                writer.write().await;
                writer.erase_stragglers().await;
            }
        });
        let dropper = self.clone();
        tasks.spawn_until_stopped(async move {
            loop {
                // A failure has been logged, and the next round goes on.
                _ = dropper.drop_old().await;
                tokio::time::sleep(DROPPING_PAUSE).await;
            }
        });
    }

    /// `metric` is empty if the call named none.
    pub fn count(&self, user: &UserId, metric: &str, cause: Cause, asked: Units) {
        let now = self.clock.now();
        let key = RefusalKey { minute: now - now % MINUTE, user: user.clone(), metric: metric.into(), cause };
        self.add(key, RefusalCount { count: 1, largest: asked });
    }

    /// Drops those of a user who is being erased, and of everyone below it.
    pub fn forget(&self, erased: &UserId) {
        self.waiting().retain(|RefusalKey { user, .. }, _| user != erased && !user.is_below(erased.as_ref()));
        self.erased.lock().unwrap_or_else(PoisonError::into_inner).push((Instant::now(), erased.clone()));
    }

    fn add(&self, key: RefusalKey, count: RefusalCount) {
        let mut waiting = self.waiting();
        if waiting.len() < MAX_WAITING || waiting.contains_key(&key) {
            waiting.entry(key).or_default().add(count);
        }
    }

    /// What cannot be written waits for the next time.
    async fn write(&self) {
        let mut all = Vec::from_iter(std::mem::take(&mut *self.waiting()));
        // On Citus each transaction is for one shard, so that it fails alone.
        let shards = self.sql.writer().shards();
        let shard = |(key, _): &(RefusalKey, _)| shards.as_ref().map(|shards| shards.of(key.user.customer().into()));
        // Replicas lock the rows in one order, so none can wait for another that waits for it.
        all.sort_by_cached_key(|row| (shard(row), row.0.clone()));
        let of_shards: Vec<_> = all.chunk_by(|a, b| shard(a) == shard(b)).collect();
        for of_shard in of_shards {
            for (done, rows) in of_shard.chunks(ROWS_AT_ONCE).enumerate() {
                match in_time(self.insert(rows)).await {
                    // A commit that fails may have happened, so those are not written again.
                    Ok(transaction) => _ = in_time(transaction.commit()).await,
                    Err(error) => {
                        let later = of_shard[done * ROWS_AT_ONCE..].iter().filter(|_| error.code != Code::Internal);
                        later.for_each(|(key, count)| self.add(key.clone(), *count));
                        break;
                    }
                }
            }
        }
    }

    /// It takes no customer's lock, so it never holds up an event.
    async fn insert(&self, rows: &[(RefusalKey, RefusalCount)]) -> Result<Transaction> {
        let transaction = self.sql.begin().await?;
        refusals::add(&transaction, rows).await.map(|()| transaction)
    }

    async fn erase_stragglers(&self) {
        let is_due = |(at, _): &mut (Instant, UserId)| at.elapsed() >= STRAGGLERS_WRITTEN;
        let due: Vec<_> = self.erased.lock().unwrap_or_else(PoisonError::into_inner).extract_if(.., is_due).collect();
        for (_, user) in due {
            let erase = async {
                let transaction = locks::begin(&self.sql, Timeout::Usual).await?;
                refusals::erase(&transaction, &user, MAX_WAITING).await?;
                Ok::<_, Error>(transaction.commit().await?)
            };
            _ = in_time(erase).await;
        }
    }

    async fn drop_old(&self) -> Result<()> {
        while in_time(refusals::drop_oldest(&self.sql, self.clock.now() - KEPT_FOR - MINUTE)).await? {}
        Ok(())
    }

    fn waiting(&self) -> MutexGuard<'_, HashMap<RefusalKey, RefusalCount>> {
        self.waiting.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
