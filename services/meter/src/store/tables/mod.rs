//! A file for each table: its row, and the statements on it alone. A transaction makes one of each for all its accounts.

pub mod accounts;
pub mod alarms;
pub mod balances;
pub mod billed;
pub mod charges;
pub mod closures;
pub mod days;
pub mod erasures;
pub mod events;
pub mod grants;
mod lookup;
pub mod metrics;
pub mod outbox;
pub mod own_prices;
pub mod payments;
pub mod purges;
pub mod reservations;
pub mod rollups;
pub mod statements;

use sea_orm::ConnectionTrait;
use snug_runtime::Result;

use super::query;
use crate::values::names::MetricId;

/// The tables whose rows have a metric and a user. One comes before those that sum it up.
pub const OF_ACCOUNTS: [&str; 10] = [
    reservations::TABLE,
    events::TABLE,
    rollups::TABLE,
    days::TABLE,
    payments::TABLE,
    grants::TABLE,
    own_prices::TABLE,
    alarms::TABLE,
    balances::TABLE,
    accounts::TABLE,
];

/// What a query by metric and user must add for an index to serve it.
pub fn indexed_by_user(table: &str) -> &'static str {
    if table == reservations::TABLE { "AND created_at >= 0" } else { "" }
}

/// Whether anything that people could bill from was recorded under a metric.
pub async fn have_usage(on: &impl ConnectionTrait, metric: MetricId) -> Result<bool> {
    let any = |table| format!("EXISTS (SELECT 1 FROM {table} WHERE metric_id = $1)");
    let condition = [events::TABLE, reservations::TABLE, grants::TABLE].map(any).join(" OR ");
    Ok(query::count(on, &format!("WHERE {condition}"), [metric.0.into()]).await? > 0)
}
