//! The metrics.

use sea_orm::ConnectionTrait;
use snug_runtime::Result;

use crate::store::bulk;
use crate::store::query::{self, Row, from_json, row, to_json};
use crate::values::metric::{Metric, is_valid_name};
use crate::values::names::MetricId;

pub const TABLE: &str = "meter_metrics";

row! {
    struct MetricRow {
        name: String,
        id: i64,
        /// JSON.
        definition: String,
        updated_at: i64,
    }
}

impl MetricRow {
    fn metric(self) -> Result<Metric> {
        let definition = from_json(&self.definition)?;
        Ok(Metric { name: self.name, id: MetricId(self.id), definition, updated_at: self.updated_at })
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

pub async fn count(on: &impl ConnectionTrait) -> Result<i64> {
    query::count(on, &format!("FROM {TABLE}"), []).await
}

pub async fn save(on: &impl ConnectionTrait, metric: &Metric) -> Result<()> {
    let row = MetricRow {
        name: metric.name.clone(),
        id: metric.id.0,
        definition: to_json(&metric.definition)?,
        updated_at: metric.updated_at,
    };
    let conflict =
        "ON CONFLICT (name) DO UPDATE SET definition = excluded.definition, updated_at = excluded.updated_at";
    bulk::insert(on, TABLE, vec![row], conflict).await
}

pub async fn delete(on: &impl ConnectionTrait, metric: MetricId) -> Result<()> {
    query::execute(on, &format!("DELETE FROM {TABLE} WHERE id = $1"), [metric.0.into()]).await.map(drop)
}
