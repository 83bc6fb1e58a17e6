//! The locks under which accounts change.
//!
//! They are advisory locks, which need no row, and so cover an account's first event, and which write nothing.

use std::collections::BTreeSet;

use sea_orm::sea_query::ArrayType;
use sea_orm::{ConnectionTrait, DatabaseTransaction, DbBackend, Value};
use snug_runtime::Result;

use super::query;
use crate::values::metric::Metric;
use crate::values::names::{AccountId, MetricId, UserId};

/// Few enough to fit in PostgreSQL's lock table all at once. Replicas must agree on it, so it can never change.
const LOCKS: u32 = 1024;
/// The first half of each advisory lock's key, to keep clear of other programs' locks.
const LOCK_CLASS: i32 = i32::from_be_bytes(*b"snug");

/// The accounts that change together, under one lock.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct LockKey<'a> {
    metric: MetricId,
    user: &'a str,
}

impl<'a> LockKey<'a> {
    /// Under every metric that is joint, all whose ids start alike share one. So an action needs a single lock, however
    /// many budgets and levels of a team it reaches, and knows which before it has read anything.
    pub fn of(metric: &Metric, user: &'a UserId) -> Self {
        if metric.links.joint {
            Self { metric: MetricId(0), user: user.root() }
        } else {
            Self { metric: metric.id, user: user.as_ref() }
        }
    }

    pub fn alone(AccountId { metric, user }: &'a AccountId) -> Self {
        Self { metric: *metric, user: user.as_ref() }
    }

    pub fn lock(self) -> u32 {
        let hash = snug_runtime::stable_hash([&self.metric.0.to_le_bytes(), self.user.as_bytes()]);
        (hash ^ hash >> 16) % LOCKS
    }
}

pub async fn take(transaction: &DatabaseTransaction, locks: BTreeSet<u32>) -> Result<()> {
    if transaction.get_database_backend() != DbBackend::Postgres {
        // SQLite has one writer at a time.
        return Ok(());
    }
    // Everyone locks in ascending order, so no two can wait for each other.
    let locks = locks.into_iter().map(|lock| Value::from(lock as i32)).collect();
    let locks = Value::Array(ArrayType::Int, Some(Box::new(locks)));
    let select = "SELECT count(pg_advisory_xact_lock($1, id)) FROM unnest($2) id";
    query::execute(transaction, select, [LOCK_CLASS.into(), locks]).await.map(drop)
}

/// Waits for every transaction of the ledger that is under way, and keeps out the next.
pub async fn take_all(transaction: &DatabaseTransaction) -> Result<()> {
    take(transaction, (0..LOCKS).collect()).await
}
