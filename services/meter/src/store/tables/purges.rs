//! Deleted metrics whose rows are still to be removed.

use sea_orm::ConnectionTrait;
use snug_api::Result;

use crate::store::query::{self, Number};
use crate::values::names::MetricId;

pub const TABLE: &str = "meter_purges";

pub async fn add(on: &impl ConnectionTrait, metric: MetricId) -> Result<()> {
    query::execute(on, &format!("INSERT INTO {TABLE} VALUES ($1)"), [metric.0.into()]).await.map(drop)
}

pub async fn any(on: &impl ConnectionTrait) -> Result<Option<MetricId>> {
    let first = query::first(on, &format!("SELECT metric_id FROM {TABLE} LIMIT 1"), []).await?;
    Ok(first.map(|Number { number }| MetricId(number)))
}

pub async fn remove(on: &impl ConnectionTrait, metric: MetricId) -> Result<()> {
    query::execute(on, &format!("DELETE FROM {TABLE} WHERE metric_id = $1"), [metric.0.into()]).await.map(drop)
}
