//! Deleted metrics whose rows are still to be removed.

use sea_orm::ConnectionTrait;
use snug_runtime::Result;
use snug_runtime::time::Micros;

use crate::store::bulk;
use crate::store::query::{self, Row, row};
use crate::values::names::MetricId;

pub const TABLE: &str = "meter_purges";

row! {
    struct PurgeRow { metric_id: i64, due_at: i64 }
}

pub async fn add(on: &impl ConnectionTrait, metric: MetricId, due_at: Micros) -> Result<()> {
    bulk::insert(on, TABLE, vec![PurgeRow { metric_id: metric.0, due_at }], "").await
}

/// One of those that are due.
pub async fn due(on: &impl ConnectionTrait, now: Micros) -> Result<Option<MetricId>> {
    let select = format!("SELECT {} FROM {TABLE} WHERE due_at <= $1 LIMIT 1", PurgeRow::columns());
    Ok(query::first(on, &select, [now.into()]).await?.map(|row: PurgeRow| MetricId(row.metric_id)))
}

pub async fn remove(on: &impl ConnectionTrait, metric: MetricId) -> Result<()> {
    query::execute(on, &format!("DELETE FROM {TABLE} WHERE metric_id = $1"), [metric.0.into()]).await.map(drop)
}
