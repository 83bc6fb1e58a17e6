//! The locks under which accounts change.
//!
//! They are advisory locks, which need no row, and so cover an account's first event, and which write nothing.

use std::collections::BTreeSet;

use sea_orm::sea_query::ArrayType;
use sea_orm::{ConnectionTrait, DatabaseTransaction, DbBackend, Value};
use snug_runtime::Result;
use snug_runtime::time::system_time;

use super::query::{self, Number};
use crate::values::names::{MetricId, UserId};

/// Few enough to fit in PostgreSQL's lock table all at once. Replicas must agree on it, so it can never change.
const LOCKS: u32 = 1024;
/// The first half of each advisory lock's key, to keep clear of other programs' locks.
const LOCK_CLASS: i32 = i32::from_be_bytes(*b"snug");

/// A plan that was made while a table was small must not scan it once it is large.
pub const PLANNING: &str =
    "SET LOCAL enable_seqscan = off; SET LOCAL jit = off; SET LOCAL plan_cache_mode = force_generic_plan";

/// Which lock guards an account.
pub fn lock_of(metric: MetricId, user: &UserId) -> u32 {
    let hash = snug_runtime::stable_hash([&metric.0.to_le_bytes(), user.as_ref().as_bytes()]);
    (hash ^ hash >> 16) % LOCKS
}

/// Waits for the locks, and returns a number that is higher than that of any transaction that held one before.
pub async fn take(transaction: &DatabaseTransaction, locks: BTreeSet<u32>) -> Result<i64> {
    if transaction.get_database_backend() != DbBackend::Postgres {
        // SQLite has one writer at a time, on one machine.
        return Ok(system_time());
    }
    // Everyone locks in ascending order, so no two can wait for each other.
    let locks = locks.into_iter().map(|lock| Value::from(lock as i32)).collect();
    let locks = Value::Array(ArrayType::Int, Some(Box::new(locks)));
    let select = "SELECT txid_current() \
        FROM (SELECT count(pg_advisory_xact_lock($1, id)) AS held FROM unnest($2) id) locks WHERE held > 0";
    let version: Option<Number> = query::first(transaction, select, [LOCK_CLASS.into(), locks]).await?;
    Ok(version.map_or(0, |version| version.number))
}

/// Waits for every transaction of the ledger that is under way, and keeps out the next.
pub async fn take_all(transaction: &DatabaseTransaction) -> Result<()> {
    take(transaction, (0..LOCKS).collect()).await.map(drop)
}

/// For the rest of the transaction. A rare statement that has a choice of indexes must not keep an early plan.
pub async fn plan_afresh(transaction: &DatabaseTransaction) -> Result<()> {
    if transaction.get_database_backend() == DbBackend::Postgres {
        transaction.execute_unprepared("SET LOCAL plan_cache_mode = force_custom_plan").await?;
    }
    Ok(())
}
