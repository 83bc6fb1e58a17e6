//! Deleted metrics whose rows are still to be removed.

use snug_api::Result;

use crate::store::entity::*;
use crate::values::names::MetricId;

entity! {
    "meter_purges" key { metric_id: i64 }
}

pub async fn add(on: &impl Connection, metric: MetricId) -> Result<()> {
    Entity::insert(ActiveModel::from(Model { metric_id: metric.0 })).exec_without_returning(on).await?;
    Ok(())
}

pub async fn any(on: &impl Connection) -> Result<Option<MetricId>> {
    Ok(Entity::find().one(on).await?.map(|row| MetricId(row.metric_id)))
}

pub async fn remove(on: &impl Connection, metric: MetricId) -> Result<()> {
    Ok(Entity::delete_by_id(metric.0).exec(on).await.map(drop)?)
}
