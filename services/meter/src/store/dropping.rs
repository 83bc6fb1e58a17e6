//! Deletes the rows from before a metric's `dropped_until`. Nothing reads them, so no customer is locked.

use opentelemetry::metrics::BoundCounter;
use sea_orm::ConnectionTrait;
use snug_api::Result;
use snug_base::time::Micros;
use snug_sql::Sql;
use snug_telemetry::counter;

use super::pages;
use super::query::{self, Parameters, row};
use super::tables::{events, reservations};
use crate::values::metric::Metric;

const ROWS_AT_ONCE: usize = 2000;

#[derive(Clone, Copy)]
pub enum Rows {
    Events,
    PlainCommits,
    EndedReservations,
}

/// Counts them, for the operator.
pub struct DroppedRows([BoundCounter<u64>; 3]);

impl Default for DroppedRows {
    fn default() -> Self {
        let help = "Rows that retain_days has dropped";
        Self(["event", "commit", "reservation"].map(|kind| counter("snug_meter_dropped", help, &[("kind", kind)])))
    }
}

impl DroppedRows {
    pub fn count(&self, rows: Rows, count: u64) {
        self.0[rows as usize].add(count);
    }
}

row! {
    struct Position { at: i64, user_id: String, key: String }
}

pub struct Deleted {
    pub count: u64,
    /// The time to go on from, unless none is left.
    pub next: Option<Micros>,
}

/// Deletes the oldest, from a time on. That saves passing over the index's entries for what has just been deleted.
pub async fn delete_some(sql: &Sql, metric: &Metric, rows: Rows, from: Micros) -> Result<Deleted> {
    let (table, id, in_index) = match rows {
        Rows::Events => (events::TABLE, metric.id, "metric_id > 0"),
        Rows::PlainCommits => (events::TABLE, metric.id.of_commits(), "metric_id < 0"),
        Rows::EndedReservations => (reservations::TABLE, metric.id, "status > 1"),
    };
    let rows = format!("FROM {table} WHERE metric_id = $1 AND {in_index} AND at >= $2");
    let until = metric.horizon.dropped_until;
    let transaction = pages::begin(sql).await?;
    let select =
        format!("SELECT at, user_id, key {rows} AND at < $3 ORDER BY at, user_id, key LIMIT 1 OFFSET {ROWS_AT_ONCE}");
    let last: Option<Position> = query::first(&transaction, &select, [id.0, from, until].map(Into::into)).await?;
    let next = last.as_ref().map(|last| last.at);
    let mut parameters = Parameters::from([id.0, from].map(Into::into));
    let up_to = match last {
        Some(Position { at, user_id, key }) => {
            format!(
                "(at, user_id, key) <= ({}, {}, {})",
                parameters.add(at),
                parameters.add(user_id),
                parameters.add(key)
            )
        }
        None => format!("at < {}", parameters.add(until)),
    };
    let deleted = transaction.execute_raw(sql.statement(format!("DELETE {rows} AND {up_to}"), parameters.0)).await?;
    transaction.commit().await?;
    Ok(Deleted { count: deleted.rows_affected(), next })
}
