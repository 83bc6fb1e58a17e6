//! The metrics, behind a cache.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use snug_runtime::cache::{Cache, Source};
use snug_runtime::sql::{Change, ChangeLog, Sql};
use snug_runtime::time::{Micros, SECOND};
use snug_runtime::{Code, Context, Error, Result};

use super::schema::{INDEXES, Tables};
use super::tables::{self, metrics, own_prices, purges};
use super::{budget_links, locks};
use crate::values::history::PriceHistory;
use crate::values::metric::{Definition, Metric, NewMetric, is_valid_name, not_found};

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

    async fn existing(&self, names: &[&str]) -> Result<HashSet<String>> {
        metrics::existing(self.0.reader(), names).await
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

    /// The metric of each name, in order.
    pub async fn get_all(&self, names: Vec<&str>) -> Vec<Result<Arc<Metric>>> {
        let mut distinct = names.clone();
        distinct.dedup();
        distinct.retain(|name| is_valid_name(name));
        let found = self.cache.get_all(distinct).await;
        names.into_iter().map(|name| found.get(name).cloned().unwrap_or_else(|| Err(not_found(name)))).collect()
    }

    /// Not from the cache, which may not have another replica's change yet.
    pub async fn read(&self, name: &str) -> Result<Metric> {
        metrics::find(self.sql.reader(), name).await?.ok_or_else(|| not_found(name))
    }

    pub async fn all(&self) -> Result<Vec<Metric>> {
        metrics::all(self.sql.reader()).await
    }

    pub async fn create(&self, name: String, draft: NewMetric, witness: impl Witness) -> Result<Metric> {
        let change = self.log.begin().await?;
        if metrics::find(&change.transaction, &name).await?.is_some() {
            return Err(Code::MetricAlreadyExists.because(format!("the metric {name:?} already exists")));
        }
        if metrics::count(&change.transaction).await? >= MAX_METRICS {
            return Err(Error::invalid(format!("there are {MAX_METRICS} metrics already, which is the limit")));
        }
        let metric = draft.into_metric(name, change.at);
        self.commit(change, None, Some(&metric), witness).await?;
        Ok(metric)
    }

    /// `edit` is given the metric, the budgets that it feeds, and the time.
    pub async fn update(
        &self,
        name: &str,
        edit: impl FnOnce(&Metric, &[&Metric], Micros) -> Result<(Definition, PriceHistory)>,
        witness: impl Witness,
    ) -> Result<Metric> {
        let change = self.log.begin().await?;
        let before = metrics::find(&change.transaction, name).await?.ok_or_else(|| not_found(name))?;
        let budgets = metrics::by_ids(&change.transaction, &before.links.budgets).await?;
        let (definition, prices) = edit(&before, &budgets.iter().collect::<Vec<_>>(), change.at)?;
        if before.definition.dimensions.iter().any(|name| !definition.has_dimension(name)) {
            let own = own_prices::all(&change.transaction, before.id).await?;
            let mut tariffs = own.iter().flat_map(|prices| prices.ahead(change.at)).filter_map(|dated| dated.tariff);
            tariffs
                .try_for_each(|tariff| definition.check_tariff(tariff))
                .map_err(|error| error.within("a user's own price"))?;
        }
        let after = Metric::new(before.name.clone(), before.id, definition, prices, before.links.clone(), change.at);
        self.commit(change, Some(&before), Some(&after), witness).await?;
        Ok(after)
    }

    /// Without `force`, a metric under which anything was recorded is kept.
    pub async fn delete(&self, name: &str, force: bool, witness: impl Witness) -> Result<()> {
        let change = self.log.begin().await?;
        let before = metrics::find(&change.transaction, name).await?.ok_or_else(|| not_found(name))?;
        // An event is then committed before this looks, or finds its metric gone.
        locks::take_all(&change.transaction).await?;
        // A source is refused for being one, which `force` does not help.
        if !force && before.links.budgets.is_empty() && tables::have_usage(&change.transaction, before.id).await? {
            let message =
                format!("the metric {name:?} has usage; deleting it with all of that needs force=true (--with-usage)");
            return Err(Error { reason: Some("has_usage".into()), ..Error::invalid(message) });
        }
        metrics::delete(&change.transaction, before.id).await?;
        purges::add(&change.transaction, before.id, change.at + PURGE_DELAY).await?;
        self.commit(change, Some(&before), None, witness).await
    }

    async fn commit(
        &self,
        mut change: Change,
        before: Option<&Metric>,
        after: Option<&Metric>,
        witness: impl Witness,
    ) -> Result<()> {
        let name = before.or(after).map_or("", |metric| &metric.name);
        let relinked = budget_links::follow(&change.transaction, before, after, change.at).await?;
        metrics::save(&change.transaction, relinked.iter().chain(after).collect()).await?;
        for source in &relinked {
            self.log.add(&mut change, &source.name).await?;
        }
        self.log.commit(change, name).await?;
        witness(before, after);
        for source in &relinked {
            self.cache.written(&source.name).await;
        }
        self.cache.written(name).await;
        Ok(())
    }
}
