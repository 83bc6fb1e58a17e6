//! The metrics. A history of prices can be large, so it is read and written only when it has changed.

use std::sync::Arc;

use sea_orm::Iterable;
use snug_api::Result;

use crate::store::bulk::{self, Found};
use crate::store::entity::*;
use crate::store::query::{from_json, from_json_or_empty, off_thread, row, to_json, to_json_or_empty};
use crate::values::history::PriceHistory;
use crate::values::metric::Metric;
use crate::values::names::MetricId;
use crate::values::retention::Horizon;

const READ_AT_ONCE: usize = 32;

entity! {
    "meter_metrics" key { id: i64 }
    name: String,
    fields: String,
    links: String,
    own_prices_version: i64,
    updated_at: i64,
    sealed_until: i64,
    dropped_until: i64,
    prices_version: i64,
    /// Read and written as empty for a history that has not changed.
    prices: String,
}

row! {
    struct Known { id: i64, prices_version: i64 }
}

pub async fn ids(on: &impl Connection) -> Result<Vec<MetricId>> {
    let ids = Entity::find().select_only().column(Column::Id).into_tuple().all(on).await?;
    Ok(ids.into_iter().map(MetricId).collect())
}

/// Those that exist. Each id comes with the last history that is known of it.
pub async fn read(on: &impl Connection, wanted: &[(MetricId, Option<Arc<PriceHistory>>)]) -> Result<Vec<Metric>> {
    let join = bulk::join_for(on.is_postgres(), TABLE, "stored", "stored.id = given.id");
    let select = |given: &str| {
        format!(
            "SELECT stored.id, name, fields, links, own_prices_version, updated_at, sealed_until, dropped_until, \
             stored.prices_version, \
             CASE WHEN stored.prices_version = given.prices_version THEN '' ELSE prices END, given.place FROM {given} {join}"
        )
    };
    let mut metrics = Vec::new();
    for wanted in wanted.chunks(READ_AT_ONCE).map(<[_]>::to_vec) {
        let version = |prices: &Option<Arc<PriceHistory>>| prices.as_ref().map_or(-1, |it| it.revisions.latest());
        let keys = wanted.iter().map(|(id, prices)| Known { id: id.0, prices_version: version(prices) }).collect();
        let found = bulk::select(on, keys, select).await?;
        let parse = move |Found { place, row }: Found<Model>| {
            let known = wanted[place].1.clone().filter(|_| row.prices.is_empty());
            Ok(Metric {
                id: MetricId(row.id),
                name: row.name,
                definition: from_json(&row.fields)?,
                prices: known.map_or_else(|| from_json(&row.prices).map(Arc::new), Ok)?,
                own_prices_version: row.own_prices_version,
                links: from_json_or_empty(&row.links)?,
                horizon: Horizon { sealed_until: row.sealed_until, dropped_until: row.dropped_until },
                updated_at: row.updated_at,
            })
        };
        metrics.extend(off_thread(move || found.into_iter().map(parse).collect::<Result<Vec<_>>>()).await?);
    }
    Ok(metrics)
}

pub async fn save(on: &impl Connection, metric: &Metric, with_prices: bool) -> Result<()> {
    let prices = metric.prices.clone();
    let row = Model {
        id: metric.id.0,
        name: metric.name.clone(),
        fields: to_json(&metric.definition)?,
        links: to_json_or_empty(&metric.links)?,
        own_prices_version: metric.own_prices_version,
        updated_at: metric.updated_at,
        sealed_until: metric.horizon.sealed_until,
        dropped_until: metric.horizon.dropped_until,
        prices_version: prices.revisions.latest(),
        prices: if with_prices { off_thread(move || to_json(&prices)).await? } else { String::new() },
    };
    let is_kept = |column: &Column| matches!(column, Column::Id) || (matches!(column, Column::Prices) && !with_prices);
    upsert(on, ActiveModel::from(row), &Vec::from_iter(Column::iter().filter(|column| !is_kept(column)))).await
}

pub async fn delete(on: &impl Connection, metric: MetricId) -> Result<()> {
    Ok(Entity::delete_by_id(metric.0).exec(on).await.map(drop)?)
}
