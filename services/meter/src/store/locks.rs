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
use super::tables::keys::ByCustomer;
use crate::values::names::Customer;

/// "snug", to keep clear of other programs' advisory locks.
const CATALOG: &str = "1936618855, 0";
/// A plan that was made while a table was small must not scan it once it is large.
const BY_INDEX: &str =
    "SET LOCAL enable_seqscan = off; SET LOCAL jit = off; SET LOCAL plan_cache_mode = force_generic_plan";

/// A row that is not updated is locked all the same, for less. So only one with something to say is returned.
const LOCKING: &str = "ON CONFLICT (customer) DO UPDATE SET closed_until = meter_customers.closed_until \
    WHERE meter_customers.closed_until > 0 OR meter_customers.revision > 0";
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
    closed_until: i64, revision: i64,
}

row! {
    struct Taken { customer: i64, closed_until: i64, revision: i64, version: i64 }
}

#[derive(Default)]
pub struct Locked {
    /// For each customer that has had a period closed for one of its users alone, the latest end of those.
    pub closed_until: HashMap<Customer, Micros>,
    /// For each customer that has a user who has subscribed, or has been suspended.
    pub revisions: HashMap<Customer, Micros>,
    /// The catalog's.
    pub version: Micros,
}

impl Locked {
    fn note(&mut self, Model { customer, closed_until, revision }: Model) {
        let customer = Customer(customer as u32);
        self.closed_until.insert(customer, closed_until);
        self.revisions.extend((revision > 0).then_some((customer, revision)));
    }
}

/// While it lasts, no metric is deleted or relinked, no package changes, and no close for all begins.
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
    let row = |(place, customer): (_, Customer)| Model {
        customer: customer.into(),
        closed_until: -i64::from(place == 0),
        revision: 0,
    };
    let rows = customers.into_iter().enumerate().map(row).collect();
    let conflict =
        format!("{LOCKING} OR excluded.closed_until < 0 RETURNING customer, closed_until, revision, {VERSION}");
    let mut locked = Locked::default();
    for row in bulk::run(transaction, rows, |given| bulk::insertion::<Model>(TABLE, given, &conflict)).await? {
        let Taken { customer, closed_until, revision, version } = Taken::read(&row)?;
        locked.note(Model { customer, closed_until, revision });
        locked.version = version;
    }
    Ok(locked)
}

/// There the order is by shard first. The log of changes is on the coordinator, and so takes a statement of its own.
async fn take_on_workers(transaction: &Transaction, shards: &Shards, customers: BTreeSet<Customer>) -> Result<Locked> {
    let mut by_shard = BTreeMap::<_, Vec<_>>::new();
    for customer in customers.into_iter().map(i64::from) {
        by_shard.entry(shards.of(customer)).or_default().push(format!("({customer}, 0, 0)"));
    }
    let mut locked = Locked::default();
    for rows in by_shard.into_values() {
        let insert = format!(
            "INSERT INTO {TABLE} VALUES {} {LOCKING} RETURNING customer, closed_until, revision",
            rows.join(", ")
        );
        query::all(transaction, &insert, []).await?.into_iter().for_each(|row| locked.note(row));
    }
    locked.version = query::first(transaction, &format!("SELECT {VERSION}"), []).await?.unwrap_or(0);
    Ok(locked)
}

/// As [`Locked`] has them, for a read that takes no lock.
pub async fn revisions(on: &impl Connection, customers: BTreeSet<Customer>) -> Result<HashMap<Customer, Micros>> {
    let keys = customers.into_iter().map(|customer| ByCustomer { customer: customer.into() }).collect();
    let mut locked = Locked::default();
    bulk::find(on, TABLE, keys).await?.into_iter().for_each(|found| locked.note(found.row));
    Ok(locked.revisions)
}

/// From now on, what arrives for each customer's time before its end is noted as late.
pub async fn close_until(transaction: &Transaction, mut ends: Vec<(Customer, Micros)>) -> Result<()> {
    ends.sort_unstable();
    let row = |(customer, closed_until): (Customer, _)| Model { customer: customer.into(), closed_until, revision: 0 };
    let rows = BTreeMap::from_iter(ends).into_iter().map(row).collect();
    let is_later = "stored.customer = given.customer AND stored.closed_until < given.closed_until";
    bulk::update::<_, ByCustomer>(transaction, TABLE, rows, is_later, "closed_until = given.closed_until")
        .await
        .map(drop)
}

/// It is a time, so that a database which is restored does not repeat one.
pub async fn revise(transaction: &Transaction, customer: Customer, now: Micros) -> Result<()> {
    let later = Expr::cust(format!("CASE WHEN revision < {now} THEN {now} ELSE revision + 1 END"));
    let row = Entity::update_many().filter(Column::Customer.eq(i64::from(customer)));
    Ok(row.col_expr(Column::Revision, later).exec(transaction).await.map(drop)?)
}
