//! The metrics.

use std::collections::HashMap;
use std::sync::Arc;

use sea_orm::ConnectionTrait;
use snug_runtime::Result;

use crate::store::bulk::{self, Found};
use crate::store::query::{self, Row, from_json, row, to_json};
use crate::values::metric::{Definition, Metric, is_valid_name};
use crate::values::names::MetricId;
use crate::values::price::PriceHistory;

pub const TABLE: &str = "meter_metrics";

row! {
    struct MetricRow {
        name: String,
        id: i64,
        /// JSON.
        definition: String,
        updated_at: i64,
        /// JSON.
        price_history: String,
    }
}

impl MetricRow {
    fn metric(self) -> Result<Metric> {
        let definition: Definition = from_json(&self.definition)?;
        let mut price_history: PriceHistory = from_json(&self.price_history)?;
        price_history.catch_up(self.updated_at, definition.price.as_ref());
        Ok(Metric { name: self.name, id: MetricId(self.id), definition, price_history, updated_at: self.updated_at })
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

pub async fn all(on: &impl ConnectionTrait) -> Result<Vec<Metric>> {
    let select = format!("SELECT {} FROM {TABLE}", MetricRow::columns());
    query::all(on, &select, []).await?.into_iter().map(MetricRow::metric).collect()
}

row! {
    struct ById { id: i64 }
}

row! {
    struct Version { updated_at: i64 }
}

/// The metrics as they are now, without those that have been deleted. Only one that has changed is read whole.
pub async fn refresh(on: &impl ConnectionTrait, known: Vec<&Arc<Metric>>) -> Result<HashMap<MetricId, Arc<Metric>>> {
    let by_id = |metric: &Metric| ById { id: metric.id.0 };
    let mut current = HashMap::new();
    let mut changed = Vec::new();
    let ids = known.iter().map(|metric| by_id(metric)).collect();
    for Found { place, row: Version { updated_at } } in bulk::find(on, TABLE, ids).await? {
        let metric = known[place];
        if metric.updated_at == updated_at {
            current.insert(metric.id, metric.clone());
        } else {
            changed.push(by_id(metric));
        }
    }
    for found in bulk::find(on, TABLE, changed).await? {
        let metric = MetricRow::metric(found.row)?;
        current.insert(metric.id, Arc::new(metric));
    }
    Ok(current)
}

pub async fn count(on: &impl ConnectionTrait) -> Result<i64> {
    query::count(on, &format!("FROM {TABLE}"), []).await
}

pub async fn save(on: &impl ConnectionTrait, metric: &Metric) -> Result<()> {
    let row = MetricRow {
        name: metric.name.clone(),
        id: metric.id.0,
        definition: to_json(&metric.definition)?,
        price_history: to_json(&metric.price_history)?,
        updated_at: metric.updated_at,
    };
    let conflict = "ON CONFLICT (name) DO UPDATE SET \
        definition = excluded.definition, updated_at = excluded.updated_at, price_history = excluded.price_history";
    bulk::insert(on, TABLE, vec![row], conflict).await
}

pub async fn delete(on: &impl ConnectionTrait, metric: MetricId) -> Result<()> {
    query::execute(on, &format!("DELETE FROM {TABLE} WHERE id = $1"), [metric.0.into()]).await.map(drop)
}
