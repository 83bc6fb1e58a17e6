//! A log of configuration changes, which tells other replicas what to read again.
//!
//! A service's writers take turns, so entries are numbered without gaps, in the order of their commits.

use std::marker::PhantomData;
use std::sync::Arc;
use std::time::Duration;

use sea_orm::{ConnectionTrait, FromQueryResult};
use snug_api::{Audit, Error, Result};
use snug_base::Tasks;
use snug_base::time::{Clock, Micros};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::{Schema, Sql, Transaction, in_time};

const POLL_INTERVAL: Duration = Duration::from_millis(250);
/// One writes while the next gets ready.
const WRITERS_AT_ONCE: usize = 2;
const ENTRIES_KEPT: i64 = 10_000;

/// Keeps a copy of what SQL holds.
pub trait Follower: Send + Sync + 'static {
    fn changed(&self, key: &str) -> impl Future<Output = Result<()>> + Send;

    /// The log no longer goes back to the last entry seen.
    fn all_changed(&self) -> impl Future<Output = Result<()>> + Send;
}

/// The table `<prefix>_changes (seq, key, at)`. It is no entity, since each service has one under its own name.
pub struct ChangeLog<S> {
    sql: Sql,
    clock: Clock,
    /// The last entry before this process read anything.
    start: i64,
    /// Writers wait here and not in the database, so that however many there are they hold few connections.
    writers: Arc<Semaphore>,
    schema: PhantomData<fn() -> S>,
}

/// A configuration write under way. Dropping it rolls it back.
pub struct Change {
    pub transaction: Transaction,
    /// Later than that of every earlier change, whatever the replicas' clocks say.
    pub at: Micros,
    seq: i64,
    _permit: OwnedSemaphorePermit,
}

impl Change {
    pub async fn audit(&self, audit: Audit) -> Result<()> {
        self.transaction.audit(self.at, audit).await
    }
}

/// A change that was committed.
#[derive(Default, FromQueryResult)]
pub struct Entry {
    seq: i64,
    pub key: String,
    pub at: Micros,
}

impl<S: Schema> ChangeLog<S> {
    /// Migrates the service's tables first.
    pub async fn open(sql: &Sql, clock: &Clock) -> anyhow::Result<Self> {
        sql.migrate::<S>().await?;
        let start = last_entry::<S>(sql, sql.reader()).await?.seq;
        Ok(Self {
            sql: sql.clone(),
            clock: clock.clone(),
            start,
            writers: Arc::new(Semaphore::new(WRITERS_AT_ONCE)),
            schema: PhantomData,
        })
    }

    pub async fn begin(&self) -> Result<Change> {
        let permit = self.writers.clone().acquire_owned().await.map_err(Error::internal)?;
        let transaction = self.sql.begin_exclusive(S::PREFIX, "").await?;
        let Entry { seq, at, .. } = last_entry::<S>(&self.sql, &transaction).await?;
        Ok(Change { transaction, at: self.clock.now().max(at + 1), seq: seq + 1, _permit: permit })
    }

    /// The last `count` changes before this one, newest first.
    pub async fn latest(&self, change: &Change, count: u32) -> Result<Vec<Entry>> {
        newest::<S>(&self.sql, &change.transaction, count).await
    }

    /// Notes that a change is also to the thing that followers know as `key`.
    pub async fn add(&self, change: &mut Change, key: &str) -> Result<()> {
        self.insert(&change.transaction, Entry { seq: change.seq, key: key.into(), at: change.at }).await?;
        change.seq += 1;
        Ok(())
    }

    /// Commits a change to the thing that followers know as `key`.
    pub async fn commit(&self, mut change: Change, key: &str) -> Result<()> {
        self.trim(&change.transaction, change.seq).await?;
        self.add(&mut change, key).await?;
        Ok(change.transaction.commit().await?)
    }

    /// Notes a change that another's transaction makes. That is to commit next, since other writers now wait for it.
    pub async fn append(&self, transaction: &Transaction, key: &str) -> Result<()> {
        self.sql.exclude_others(transaction, S::PREFIX).await?;
        let seq = last_entry::<S>(&self.sql, transaction).await?.seq + 1;
        self.trim(transaction, seq).await?;
        self.insert(transaction, Entry { seq, key: key.into(), at: self.clock.now() }).await
    }

    async fn insert(&self, transaction: &Transaction, Entry { seq, key, at }: Entry) -> Result<()> {
        let insert = format!("INSERT INTO {}_changes (seq, key, at) VALUES ($1, $2, $3)", S::PREFIX);
        transaction.execute_raw(self.sql.statement(insert, [seq.into(), key.into(), at.into()])).await?;
        Ok(())
    }

    async fn trim(&self, transaction: &Transaction, newest: i64) -> Result<()> {
        let trim = format!("DELETE FROM {}_changes WHERE seq <= $1", S::PREFIX);
        transaction.execute_raw(self.sql.statement(trim, [(newest - ENTRIES_KEPT).into()])).await?;
        Ok(())
    }

    /// Tells `follower` of every change since the log was opened.
    pub fn follow(&self, follower: Arc<impl Follower>, tasks: &Tasks) {
        let sql = self.sql.clone();
        let mut seen = self.start;
        tasks.spawn_until_stopped(async move {
            loop {
                tokio::time::sleep(POLL_INTERVAL).await;
                // A failure is logged where it arises, and the next poll goes on from `seen`.
                let _ = in_time(catch_up::<S>(&sql, &*follower, &mut seen)).await;
            }
        });
    }
}

async fn newest<S: Schema>(sql: &Sql, connection: &impl ConnectionTrait, count: u32) -> Result<Vec<Entry>> {
    let select = format!("SELECT seq, key, at FROM {}_changes ORDER BY seq DESC LIMIT {count}", S::PREFIX);
    Ok(Entry::find_by_statement(sql.statement(select, [])).all(connection).await?)
}

async fn last_entry<S: Schema>(sql: &Sql, connection: &impl ConnectionTrait) -> Result<Entry> {
    Ok(newest::<S>(sql, connection, 1).await?.pop().unwrap_or_default())
}

async fn catch_up<S: Schema>(sql: &Sql, follower: &impl Follower, seen: &mut i64) -> Result<()> {
    // The last entry seen is read again: if it is gone, the log was trimmed or the database restored.
    let select = format!("SELECT seq, key, at FROM {}_changes WHERE seq >= $1 ORDER BY seq", S::PREFIX);
    let entries = Entry::find_by_statement(sql.statement(select, [(*seen).into()])).all(sql.reader()).await?;
    if entries.first().map_or(*seen > 0, |first| first.seq != (*seen).max(1)) {
        let last = last_entry::<S>(sql, sql.reader()).await?.seq;
        follower.all_changed().await?;
        *seen = last;
        return Ok(());
    }
    for Entry { seq, key, .. } in entries {
        if seq > *seen {
            follower.changed(&key).await?;
            *seen = seq;
        }
    }
    Ok(())
}
