//! The metrics, behind a cache.

use std::sync::Arc;
use std::time::Duration;

use snug_runtime::cache::{Cache, Source};
use snug_runtime::sql::{Change, ChangeLog, Sql};
use snug_runtime::time::{Micros, SECOND};
use snug_runtime::{Code, Context, Error, Result};

use super::locks;
use super::schema::{INDEXES, Tables};
use super::tables::{self, metrics, purges};
use crate::values::metric::{Definition, Metric, is_valid_name, not_found};

const MAX_METRICS: i64 = 10_000;
const CACHE_MAX_AGE: Duration = Duration::from_secs(300);
/// By then a replica of 0.1.0, which writes until it hears of a deletion, has stopped.
const PURGE_DELAY: Micros = 30 * SECOND;

pub struct Catalog {
    sql: Sql,
    log: ChangeLog<Tables>,
    cache: Arc<Cache<Loader>>,
}

/// Is told what a metric was and is, as soon as the change is committed.
pub trait Witness: FnOnce(Option<&Metric>, Option<&Metric>) {}

impl<F: FnOnce(Option<&Metric>, Option<&Metric>)> Witness for F {}

struct Loader(Sql);

impl Source for Loader {
    type Value = Metric;

    async fn load(&self, name: &str, _: Option<&Metric>) -> Result<Option<Metric>> {
        metrics::find(self.0.reader(), name).await
    }
}

impl Catalog {
    pub async fn open(context: &Context) -> anyhow::Result<Self> {
        let log = ChangeLog::open(&context.sql, &context.clock).await?;
        context.sql.add_indexes(INDEXES, &context.tasks).await?;
        let cache = Arc::new(Cache::new(Arc::new(Loader(context.sql.clone())), CACHE_MAX_AGE));
        log.follow(cache.clone(), &context.tasks);
        Ok(Self { sql: context.sql.clone(), log, cache })
    }

    pub async fn get(&self, name: &str) -> Result<Arc<Metric>> {
        let cached = if is_valid_name(name) { self.cache.get(name).await? } else { None };
        cached.ok_or_else(|| not_found(name))
    }

    /// Not from the cache, which may not have another replica's change yet.
    pub async fn read(&self, name: &str) -> Result<Metric> {
        metrics::find(self.sql.reader(), name).await?.ok_or_else(|| not_found(name))
    }

    pub async fn all(&self) -> Result<Vec<Metric>> {
        metrics::all(self.sql.reader()).await
    }

    pub async fn create(&self, name: String, definition: Definition, witness: impl Witness) -> Result<Metric> {
        let change = self.log.begin().await?;
        if metrics::find(&change.transaction, &name).await?.is_some() {
            return Err(Code::MetricAlreadyExists.because(format!("the metric {name:?} already exists")));
        }
        if metrics::count(&change.transaction).await? >= MAX_METRICS {
            return Err(Error::invalid(format!("there are {MAX_METRICS} metrics already, which is the limit")));
        }
        let metric = Metric::new(name, definition, change.at);
        metrics::save(&change.transaction, &metric).await?;
        self.commit(change, &metric.name, || witness(None, Some(&metric))).await?;
        Ok(metric)
    }

    pub async fn update(
        &self,
        name: &str,
        patch: impl FnOnce(&Metric) -> Result<Definition>,
        witness: impl Witness,
    ) -> Result<Metric> {
        let change = self.log.begin().await?;
        let before = metrics::find(&change.transaction, name).await?.ok_or_else(|| not_found(name))?;
        let after = before.redefined(patch(&before)?, change.at);
        metrics::save(&change.transaction, &after).await?;
        self.commit(change, name, || witness(Some(&before), Some(&after))).await?;
        Ok(after)
    }

    /// Without `force`, a metric under which anything was recorded is kept.
    pub async fn delete(&self, name: &str, force: bool, witness: impl Witness) -> Result<()> {
        let change = self.log.begin().await?;
        let before = metrics::find(&change.transaction, name).await?.ok_or_else(|| not_found(name))?;
        // An event is then committed before this looks, or finds its metric gone.
        locks::take_all(&change.transaction).await?;
        if !force && tables::have_usage(&change.transaction, before.id).await? {
            let message =
                format!("the metric {name:?} has usage; deleting it with all of that needs force=true (--with-usage)");
            return Err(Error { reason: Some("has_usage".into()), ..Error::invalid(message) });
        }
        metrics::delete(&change.transaction, before.id).await?;
        purges::add(&change.transaction, before.id, change.at + PURGE_DELAY).await?;
        self.commit(change, name, || witness(Some(&before), None)).await
    }

    async fn commit(&self, change: Change, name: &str, committed: impl FnOnce()) -> Result<()> {
        self.log.commit(change, name).await?;
        committed();
        self.cache.written(name).await;
        Ok(())
    }
}
