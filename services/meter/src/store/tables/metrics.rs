//! The metrics.

use std::collections::HashSet;

use sea_orm::ConnectionTrait;
use serde::{Deserialize, Serialize};
use snug_runtime::Result;
use snug_runtime::time::Micros;

use crate::store::bulk::{self, Found};
use crate::store::query::{self, Row, from_json, from_json_or_empty, row, to_json, to_json_or_empty};
use crate::values::history::PriceHistory;
use crate::values::metric::{Definition, Metric, is_valid_name};
use crate::values::names::MetricId;
use crate::values::price::Price;
use crate::values::tariff::Tariff;

pub const TABLE: &str = "meter_metrics";

row! {
    struct MetricRow {
        name: String,
        id: i64,
        /// JSON, as are the last two.
        definition: String,
        updated_at: i64,
        price_history: String,
        links: String,
    }
}

/// A part of a metric, with the one price that release 0.1.0 would know of it. That release reads and writes the price in
/// the definition, so where the history has another, it has made a change.
#[derive(Serialize, Deserialize)]
struct WithPrice<T> {
    #[serde(flatten)]
    rest: T,
    price: Option<String>,
}

impl MetricRow {
    fn new(metric: &Metric) -> Result<Self> {
        let current = metric.prices.at(metric.updated_at).tariff.filter(|_| metric.definition.adds_up());
        let price = Some(Price::stored(current.and_then(Tariff::flat)).to_owned());
        Ok(Self {
            name: metric.name.clone(),
            id: metric.id.0,
            definition: to_json(&WithPrice { rest: &metric.definition, price: price.clone() })?,
            updated_at: metric.updated_at,
            price_history: to_json(&WithPrice { rest: &metric.prices, price })?,
            links: to_json_or_empty(&metric.links)?,
        })
    }

    fn metric(self) -> Result<Metric> {
        let WithPrice::<Definition> { rest: definition, price } = from_json(&self.definition)?;
        let WithPrice::<PriceHistory> { rest: mut prices, price: known } = from_json(&self.price_history)?;
        if price != known {
            let tariff = Price::from_stored(&price.unwrap_or_default())?.as_ref().map(Tariff::from);
            if prices.is_unchanged() {
                prices = PriceHistory::opening_with(tariff);
            } else {
                prices.set(self.updated_at, tariff, self.updated_at)?;
            }
        }
        Ok(Metric::new(
            self.name,
            MetricId(self.id),
            definition,
            prices,
            from_json_or_empty(&self.links)?,
            self.updated_at,
        ))
    }
}

pub async fn find(on: &impl ConnectionTrait, name: &str) -> Result<Option<Metric>> {
    // Any other name could hold a NUL, which PostgreSQL refuses.
    if !is_valid_name(name) {
        return Ok(None);
    }
    let select = format!("SELECT {} FROM {TABLE} WHERE name = $1", MetricRow::columns());
    query::first(on, &select, [name.into()]).await?.map(MetricRow::metric).transpose()
}

row! {
    struct ByName { name: String }
}

/// Those of the names, which must be valid, that a metric has.
pub async fn existing(on: &impl ConnectionTrait, names: &[&str]) -> Result<HashSet<String>> {
    let names = names.iter().map(|&name| ByName { name: name.to_owned() }).collect();
    Ok(bulk::find(on, TABLE, names).await?.into_iter().map(|found: Found<ByName>| found.row.name).collect())
}

pub async fn all(on: &impl ConnectionTrait) -> Result<Vec<Metric>> {
    let select = format!("SELECT {} FROM {TABLE} ORDER BY name", MetricRow::columns());
    query::all(on, &select, []).await?.into_iter().map(MetricRow::metric).collect()
}

row! {
    struct ById { id: i64 }
}

row! {
    struct Version { id: i64, updated_at: i64 }
}

pub async fn by_ids(on: &impl ConnectionTrait, ids: &[MetricId]) -> Result<Vec<Metric>> {
    let found = bulk::find(on, TABLE, ids.iter().map(|id| ById { id: id.0 }).collect()).await?;
    found.into_iter().map(|found| MetricRow::metric(found.row)).collect()
}

/// When each of those that exist was last changed.
pub async fn versions(
    on: &impl ConnectionTrait,
    ids: impl IntoIterator<Item = MetricId>,
) -> Result<Vec<(MetricId, Micros)>> {
    let found = bulk::find(on, TABLE, ids.into_iter().map(|id| ById { id: id.0 }).collect()).await?;
    Ok(found.into_iter().map(|Found { row: Version { id, updated_at }, .. }| (MetricId(id), updated_at)).collect())
}

pub async fn count(on: &impl ConnectionTrait) -> Result<i64> {
    query::count(on, &format!("FROM {TABLE}"), []).await
}

pub async fn save(on: &impl ConnectionTrait, metrics: Vec<&Metric>) -> Result<()> {
    let conflict = "ON CONFLICT (name) DO UPDATE SET definition = excluded.definition, updated_at = excluded.updated_at, \
        price_history = excluded.price_history, links = excluded.links";
    let rows = metrics.into_iter().map(MetricRow::new).collect::<Result<_>>()?;
    bulk::insert(on, TABLE, rows, conflict).await
}

pub async fn delete(on: &impl ConnectionTrait, metric: MetricId) -> Result<()> {
    query::execute(on, &format!("DELETE FROM {TABLE} WHERE id = $1"), [metric.0.into()]).await.map(drop)
}
