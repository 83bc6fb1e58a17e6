//! The locks under which the ledger changes: the catalog's, which its transactions share, and then a row for each customer.
//!
//! SQLite has one writer at a time, and so needs none of them.

use std::collections::{BTreeSet, HashMap};

use sea_orm::{DatabaseTransaction, DbBackend};
use snug_api::Result;
use snug_base::time::Micros;
use snug_sql::Sql;

use super::bulk;
use super::entity::*;
use super::query::{Read, row};
use crate::values::names::Customer;

/// "snug", to keep clear of other programs' advisory locks.
const CATALOG: &str = "1936618855, 0";
/// A plan that was made while a table was small must not scan it once it is large.
const BY_INDEX: &str =
    "SET LOCAL enable_seqscan = off; SET LOCAL jit = off; SET LOCAL plan_cache_mode = force_generic_plan";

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
pub async fn begin(sql: &Sql, timeout: Timeout) -> Result<DatabaseTransaction> {
    let limits = match timeout {
        Timeout::Usual => "",
        Timeout::Long => "SET LOCAL lock_timeout = '30s'; SET LOCAL statement_timeout = '60s';",
    };
    Ok(sql.begin_with(&format!("{BY_INDEX}; {limits} SELECT pg_advisory_xact_lock_shared({CATALOG})")).await?)
}

/// Waits for every transaction of [`begin`] that is under way, and keeps out the next.
pub async fn take_catalog(transaction: &DatabaseTransaction) -> Result<()> {
    if transaction.get_database_backend() == DbBackend::Postgres {
        transaction.execute_unprepared(&format!("SELECT pg_advisory_xact_lock({CATALOG})")).await?;
    }
    Ok(())
}

/// Everyone locks in ascending order, so no two can wait for each other.
pub async fn take(transaction: &DatabaseTransaction, customers: BTreeSet<Customer>) -> Result<Locked> {
    // A row that is not updated is locked all the same, for less. The first is always returned, and brings the version.
    let row =
        |(place, customer): (_, Customer)| Model { customer: customer.into(), closed_until: -i64::from(place == 0) };
    let rows = customers.into_iter().enumerate().map(row).collect();
    let conflict = format!(
        "ON CONFLICT (customer) DO UPDATE SET closed_until = {TABLE}.closed_until \
         WHERE {TABLE}.closed_until > 0 OR excluded.closed_until < 0 \
         RETURNING customer, closed_until, coalesce((SELECT at FROM meter_changes ORDER BY seq DESC LIMIT 1), 0)"
    );
    let mut locked = Locked::default();
    for row in bulk::run(transaction, rows, |given| bulk::insertion::<Model>(TABLE, given, &conflict)).await? {
        let Taken { customer, closed_until, version } = Taken::read(&row)?;
        locked.closed_until.insert(Customer(customer as u32), closed_until);
        locked.version = version;
    }
    Ok(locked)
}

/// From now on, what arrives for the time before `end` is noted as late.
pub async fn close_until(transaction: &DatabaseTransaction, customer: Customer, end: Micros) -> Result<()> {
    let row =
        Entity::update_many().filter(Column::Customer.eq(i64::from(customer))).filter(Column::ClosedUntil.lt(end));
    Ok(row.col_expr(Column::ClosedUntil, Expr::val(end)).exec(transaction).await.map(drop)?)
}
