//! One transaction of the ledger: lock the accounts, load them, run the state machine, save, commit.

use std::collections::{BTreeSet, HashMap};

use sea_orm::sea_query::ArrayType;
use sea_orm::{ConnectionTrait, DatabaseTransaction, Value};
use snug_runtime::Result;
use snug_runtime::sql::Sql;
use snug_runtime::time::{Clock, Micros, system_time};

use super::{columns, load, save};
use crate::copies::BalanceCopy;
use crate::ledger::{Account, Action, Operation, Outcome};
use crate::metric::Metric;

/// Few enough to fit in PostgreSQL's lock table all at once. Replicas must agree on it, so it can never change.
const LOCKS: u32 = 1024;
/// The first half of each advisory lock's key, to keep clear of other programs' locks.
const LOCK_CLASS: i32 = i32::from_be_bytes(*b"snug");

/// What the ledger's statements assume, whatever the server's defaults are.
/// - Each statement after the lock must see what the lock's last holder wrote.
/// - A plan that was made while a table was small must not scan it once it is large.
/// - A replica that freezes must not hold its locks for long.
const SESSION: &str = "SET TRANSACTION ISOLATION LEVEL READ COMMITTED; \
    SET LOCAL enable_seqscan = off; SET LOCAL jit = off; SET LOCAL plan_cache_mode = force_generic_plan; \
    SET LOCAL idle_in_transaction_session_timeout = '5s'";

/// An account, and the actions on it in this transaction.
pub(super) struct Entry<'a> {
    pub metric: &'a Metric,
    pub user: &'a str,
    pub actions: Vec<(&'a Metric, &'a Action)>,
    pub account: Account,
}

/// Where the ledger is kept.
#[derive(Clone)]
pub struct Books {
    pub sql: Sql,
    pub clock: Clock,
    /// Whether alarms also go to the outbox.
    pub has_webhook: bool,
}

pub struct Settled {
    /// One for each operation.
    pub outcomes: Vec<Outcome>,
    /// Each account's current balance.
    pub copies: Vec<BalanceCopy>,
}

/// Which lock guards an account.
pub fn lock_of(metric_id: i64, user: &str) -> u32 {
    let hash = snug_runtime::stable_hash([&metric_id.to_le_bytes(), user.as_bytes()]);
    (hash ^ hash >> 16) % LOCKS
}

pub async fn transact(Books { sql, clock, has_webhook }: &Books, operations: &[&Operation]) -> Result<Settled> {
    let (mut entries, mut places) = (Vec::<Entry<'_>>::new(), HashMap::with_capacity(operations.len()));
    let mut entry_of = Vec::with_capacity(operations.len());
    for Operation { metric, user, action } in operations {
        let place = *places.entry((metric.id, user)).or_insert_with(|| {
            entries.push(Entry { metric, user, actions: Vec::new(), account: Account::default() });
            entries.len() - 1
        });
        entries[place].actions.push((metric, action));
        entry_of.push(place);
    }

    let transaction = sql.begin().await?;
    let version = lock(sql, &transaction, &entries).await?;
    let now = clock.now();
    load::accounts(&transaction, &mut entries, now).await?;
    let apply = |(operation, place): (&&Operation, usize)| {
        entries[place].account.apply(&operation.metric, &operation.action, now)
    };
    let outcomes = operations.iter().zip(entry_of).map(apply).collect();
    save::accounts(&transaction, &entries).await?;
    save::alarms(&transaction, &entries, now, *has_webhook).await?;
    transaction.commit().await?;
    Ok(Settled { outcomes, copies: entries.into_iter().map(|entry| entry.into_copy(version, now)).collect() })
}

/// Waits for the accounts, and returns a number that is higher than any of their earlier transactions'.
///
/// Advisory locks need no row, so they cover an account's first event, and they write nothing.
async fn lock(sql: &Sql, transaction: &DatabaseTransaction, entries: &[Entry<'_>]) -> Result<i64> {
    if !sql.is_postgres() {
        // SQLite has one writer at a time, on one machine.
        return Ok(system_time());
    }
    transaction.execute_unprepared(SESSION).await?;
    // Everyone locks in ascending order, so no two can wait for each other.
    let locks: BTreeSet<_> = entries.iter().map(|entry| lock_of(entry.metric.id, entry.user) as i32).collect();
    let locks = Value::Array(ArrayType::Int, Some(Box::new(locks.into_iter().map(Value::from).collect())));
    let select = "SELECT txid_current() FROM (SELECT count(pg_advisory_xact_lock($1, id)) AS held FROM unnest($2) id) locks \
        WHERE held > 0";
    let row = transaction.query_one_raw(sql.statement(select, [LOCK_CLASS.into(), locks])).await?;
    row.as_ref().map_or(Ok(0), columns)
}

impl Entry<'_> {
    fn into_copy(self, version: i64, now: Micros) -> BalanceCopy {
        let Account { standing, balances, .. } = self.account;
        let window = self.metric.quota().window(now, standing.anchor());
        let balance = balances.get(&window).map(|balance| (**balance).clone()).unwrap_or_default();
        BalanceCopy {
            metric_id: self.metric.id,
            user: self.user.to_owned(),
            version,
            at: now,
            standing: standing.clone(),
            window,
            balance,
        }
    }
}
