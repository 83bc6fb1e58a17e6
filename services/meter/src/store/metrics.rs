//! Metrics in SQL, behind a cache.

use std::sync::Arc;
use std::time::Duration;

use sea_orm::{ConnectionTrait, QueryResult};
use snug_proto::meter as proto;
use snug_runtime::auth::Principal;
use snug_runtime::cache::{Cache, Source};
use snug_runtime::list::Listing;
use snug_runtime::sql::{Change, ChangeLog, Sql};
use snug_runtime::telemetry::audit;
use snug_runtime::time::{Micros, SECOND};
use snug_runtime::{Code, Context, Error, Result};

use super::rows::row;
use super::{Tables, columns, from_json, to_json};
use crate::metric::{self, Definition, Metric};

const MAX_METRICS: i64 = 10_000;
const CACHE_MAX_AGE: Duration = Duration::from_secs(300);
/// By then every replica has heard of a deletion, and its transactions have ended.
const PURGE_DELAY: Micros = 30 * SECOND;
const SELECT: &str = "SELECT name, id, definition, updated_at FROM meter_metrics";

pub struct Metrics {
    sql: Sql,
    log: ChangeLog<Tables>,
    cache: Arc<Cache<Loader>>,
}

struct Loader(Sql);

impl Source for Loader {
    type Value = Metric;

    async fn load(&self, name: &str, _: Option<&Metric>) -> Result<Option<Metric>> {
        find(&self.0, self.0.reader(), name).await
    }
}

async fn find(sql: &Sql, connection: &impl ConnectionTrait, name: &str) -> Result<Option<Metric>> {
    if !metric::is_valid_name(name) {
        return Ok(None);
    }
    connection
        .query_one_raw(sql.statement(format!("{SELECT} WHERE name = $1"), row![name]))
        .await?
        .as_ref()
        .map(read)
        .transpose()
}

fn read(found: &QueryResult) -> Result<Metric> {
    let (name, id, definition, updated_at): (_, _, String, _) = columns(found)?;
    Ok(Metric { name, id, definition: from_json(&definition)?, updated_at })
}

fn not_found(name: &str) -> Error {
    Code::MetricNotFound.because(format!("there is no metric {name:?}"))
}

impl Metrics {
    pub async fn open(context: &Context) -> anyhow::Result<Self> {
        let log = ChangeLog::open(&context.sql, &context.clock).await?;
        let cache = Arc::new(Cache::new(Arc::new(Loader(context.sql.clone())), CACHE_MAX_AGE));
        log.follow(cache.clone(), &context.tasks);
        Ok(Self { sql: context.sql.clone(), log, cache })
    }

    pub async fn get(&self, name: &str) -> Result<Arc<Metric>> {
        let cached = if metric::is_valid_name(name) { self.cache.get(name).await? } else { None };
        cached.ok_or_else(|| not_found(name))
    }

    pub async fn all(&self) -> Result<Vec<Metric>> {
        self.sql.reader().query_all_raw(self.sql.statement(SELECT, [])).await?.iter().map(read).collect()
    }

    pub async fn create(&self, admin: &Principal, name: String, definition: Definition) -> Result<Metric> {
        let change = self.log.begin().await?;
        if find(&self.sql, &change.transaction, &name).await?.is_some() {
            return Err(Code::MetricAlreadyExists.because(format!("the metric {name:?} already exists")));
        }
        if self.number(&change, "SELECT count(*) FROM meter_metrics", []).await? >= MAX_METRICS {
            return Err(Error::invalid(format!("there are {MAX_METRICS} metrics already, which is the limit")));
        }
        let insert = "INSERT INTO meter_metrics (name, id, definition, updated_at) VALUES ($1, $2, $3, $2)";
        change
            .transaction
            .execute_raw(self.sql.statement(insert, row![&name, change.at, to_json(&definition)?]))
            .await?;
        let metric = Metric { name, id: change.at, definition, updated_at: change.at };
        self.commit(change, admin, None, Some(&metric)).await?;
        Ok(metric)
    }

    pub async fn update(
        &self,
        admin: &Principal,
        name: &str,
        patch: impl FnOnce(&Metric) -> Result<Definition>,
    ) -> Result<Metric> {
        let change = self.log.begin().await?;
        let before = find(&self.sql, &change.transaction, name).await?.ok_or_else(|| not_found(name))?;
        let metric =
            Metric { name: name.to_owned(), id: before.id, definition: patch(&before)?, updated_at: change.at };
        let update = "UPDATE meter_metrics SET definition = $1, updated_at = $2 WHERE name = $3";
        change
            .transaction
            .execute_raw(self.sql.statement(update, row![to_json(&metric.definition)?, change.at, name]))
            .await?;
        self.commit(change, admin, Some(&before), Some(&metric)).await?;
        Ok(metric)
    }

    /// A page of metrics, and their number.
    pub async fn list(&self, listing: &Listing) -> Result<(Vec<Metric>, i64)> {
        let mut metrics = self.all().await?;
        metrics.retain(|metric| listing.matches(&format!("{} {}", metric.name, metric.definition.description)));
        Ok(listing.page_by_name_or_time(metrics, |metric| (&metric.name, metric.id, metric.updated_at)))
    }

    /// Without `force`, a metric under which anything was recorded is kept.
    pub async fn delete(&self, admin: &Principal, name: &str, force: bool) -> Result<()> {
        let change = self.log.begin().await?;
        let before = find(&self.sql, &change.transaction, name).await?.ok_or_else(|| not_found(name))?;
        let any = |table| format!("EXISTS (SELECT 1 FROM {table} WHERE metric_id = $1)");
        let used = format!(
            "SELECT count(*) WHERE {}",
            ["meter_events", "meter_reservations", "meter_grants"].map(any).join(" OR ")
        );
        if !force && self.number(&change, &used, row![before.id]).await? > 0 {
            let message =
                format!("the metric {name:?} has usage; deleting it with all of that needs force=true (--with-usage)");
            return Err(Error { reason: Some("has_usage".into()), ..Error::invalid(message) });
        }
        change
            .transaction
            .execute_raw(self.sql.statement("DELETE FROM meter_metrics WHERE name = $1", row![name]))
            .await?;
        let purge = "INSERT INTO meter_purges (metric_id, due_at) VALUES ($1, $2)";
        change.transaction.execute_raw(self.sql.statement(purge, row![before.id, change.at + PURGE_DELAY])).await?;
        self.commit(change, admin, Some(&before), None).await
    }

    async fn number<const N: usize>(&self, change: &Change, select: &str, values: [sea_orm::Value; N]) -> Result<i64> {
        change.transaction.query_one_raw(self.sql.statement(select, values)).await?.as_ref().map_or(Ok(0), columns)
    }

    async fn commit(
        &self,
        change: Change,
        admin: &Principal,
        before: Option<&Metric>,
        after: Option<&Metric>,
    ) -> Result<()> {
        let name = before.or(after).map_or("", |metric| &metric.name);
        self.log.commit(change, name).await?;
        audit(admin, "meter metric", name, before.map(proto::Metric::from), after.map(proto::Metric::from));
        self.cache.written(name).await;
        Ok(())
    }
}
