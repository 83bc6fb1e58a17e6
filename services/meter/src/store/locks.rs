//! The locks under which the ledger changes: the catalog's, which its transactions share, and then a row for each customer.
//!
//! SQLite has one writer at a time, and so needs none of them.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use snug_api::Result;
use snug_base::time::Micros;
use snug_sql::{Shards, Sql, Transaction};

use super::bulk;
use super::entity::*;
use super::query::{self, Read, row};
use crate::values::names::Customer;

/// "snug", to keep clear of other programs' advisory locks.
const CATALOG: &str = "1936618855, 0";
/// A plan that was made while a table was small must not scan it once it is large.
const BY_INDEX: &str =
    "SET LOCAL enable_seqscan = off; SET LOCAL jit = off; SET LOCAL plan_cache_mode = force_generic_plan";

/// A row that is not updated is locked all the same, for less. So only one that has had a period closed is returned.
const LOCKING: &str = "ON CONFLICT (customer) DO UPDATE SET closed_until = meter_customers.closed_until \
    WHERE meter_customers.closed_until > 0";
const VERSION: &str = "coalesce((SELECT at FROM meter_changes ORDER BY seq DESC LIMIT 1), 0)";

/// For a copy of the tables, which takes as long as they are large.
pub const NO_TIMEOUTS: &str =
    "SET LOCAL lock_timeout = 0; SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0";

/// How long a transaction's statements may take.
#[derive(Clone, Copy)]
pub enum Timeout {
    Usual,
    /// As long as a slow call.
    Long,
}

entity! {
    "meter_customers" key { customer: i64 }
    closed_until: i64,
}

row! {
    struct Taken { customer: i64, closed_until: i64, version: i64 }
}

#[derive(Default)]
pub struct Locked {
    /// For each customer that has had a period closed for one of its users alone, the latest end of those.
    pub closed_until: HashMap<Customer, Micros>,
    /// The catalog's.
    pub version: Micros,
}

/// While it lasts, no metric is deleted or relinked, and no close for all begins.
pub async fn begin(sql: &Sql, timeout: Timeout) -> Result<Transaction> {
    let limits = match timeout {
        Timeout::Usual => "",
        Timeout::Long => "SET LOCAL lock_timeout = '30s'; SET LOCAL statement_timeout = '60s';",
    };
    // Citus refuses a generic plan. So a replica that has yet to see the shards gets a 503, and misroutes nothing.
    let planning = if sql.is_distributed() { "" } else { BY_INDEX };
    Ok(sql.begin_with(&format!("{planning}; {limits} SELECT pg_advisory_xact_lock_shared({CATALOG})")).await?)
}

/// Waits for every transaction of [`begin`] that is under way, and keeps out the next.
pub async fn take_catalog(transaction: &Transaction) -> Result<(), DbErr> {
    if transaction.is_postgres() {
        transaction.execute_unprepared(&format!("SELECT pg_advisory_xact_lock({CATALOG})")).await?;
    }
    Ok(())
}

/// Everyone locks in ascending order, so no two can wait for each other.
pub async fn take(transaction: &Transaction, customers: BTreeSet<Customer>) -> Result<Locked> {
    if let Some(shards) = transaction.shards() {
        return take_on_workers(transaction, &shards, customers).await;
    }
    // The first is always returned, and brings the version.
    let row =
        |(place, customer): (_, Customer)| Model { customer: customer.into(), closed_until: -i64::from(place == 0) };
    let rows = customers.into_iter().enumerate().map(row).collect();
    let conflict = format!("{LOCKING} OR excluded.closed_until < 0 RETURNING customer, closed_until, {VERSION}");
    let mut locked = Locked::default();
    for row in bulk::run(transaction, rows, |given| bulk::insertion::<Model>(TABLE, given, &conflict)).await? {
        let Taken { customer, closed_until, version } = Taken::read(&row)?;
        locked.closed_until.insert(Customer(customer as u32), closed_until);
        locked.version = version;
    }
    Ok(locked)
}

/// There the order is by shard first. The log of changes is on the coordinator, and so takes a statement of its own.
async fn take_on_workers(transaction: &Transaction, shards: &Shards, customers: BTreeSet<Customer>) -> Result<Locked> {
    let mut by_shard = BTreeMap::<_, Vec<_>>::new();
    for customer in customers.into_iter().map(i64::from) {
        by_shard.entry(shards.of(customer)).or_default().push(format!("({customer}, 0)"));
    }
    let mut locked = Locked::default();
    for rows in by_shard.into_values() {
        let insert =
            format!("INSERT INTO {TABLE} VALUES {} {LOCKING} RETURNING customer, closed_until", rows.join(", "));
        for Model { customer, closed_until } in query::all(transaction, &insert, []).await? {
            locked.closed_until.insert(Customer(customer as u32), closed_until);
        }
    }
    locked.version = query::first(transaction, &format!("SELECT {VERSION}"), []).await?.unwrap_or(0);
    Ok(locked)
}

/// From now on, what arrives for the time before `end` is noted as late.
pub async fn close_until(transaction: &Transaction, customer: Customer, end: Micros) -> Result<()> {
    let row =
        Entity::update_many().filter(Column::Customer.eq(i64::from(customer))).filter(Column::ClosedUntil.lt(end));
    Ok(row.col_expr(Column::ClosedUntil, Expr::val(end)).exec(transaction).await.map(drop)?)
}
