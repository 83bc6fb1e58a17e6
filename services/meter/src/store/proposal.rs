//! What a change to the catalog comes to, or why it is refused. Nothing is written here, so a dry run asks the same.

use std::sync::Arc;

use snug_api::{Code, Error, Result};
use snug_base::time::Micros;
use snug_sql::{Connection, Transaction};

use super::price_cache::PriceCache;
use super::tables::{accounts, events, grants, reservations, sums};
use super::{locks, query, splits};
use crate::values::budget_links::{self, cannot_join};
use crate::values::catalog::Catalog;
use crate::values::history::PriceHistory;
use crate::values::metric::{Definition, Metric, NewMetric};
use crate::values::names::{MetricId, Whose};
use crate::values::offer::Offer;

const MAX_METRICS: usize = 10_000;

/// Is given a metric, the catalog and the time.
pub trait Edit: FnOnce(&Metric, &Catalog, Micros) -> Result<(Definition, Arc<PriceHistory>)> {}

impl<F: FnOnce(&Metric, &Catalog, Micros) -> Result<(Definition, Arc<PriceHistory>)>> Edit for F {}

pub(super) struct Proposal<'a, C> {
    pub on: &'a C,
    /// The transaction that will write the change, if one will.
    pub writer: Option<&'a Transaction>,
    pub catalog: &'a Catalog,
    pub own_prices: &'a PriceCache,
    pub now: Micros,
}

/// What the deletion of a metric does to the catalog.
pub(super) struct Deletion {
    pub changed: Vec<Metric>,
    pub gone: Vec<MetricId>,
}

impl<C: Connection> Proposal<'_, C> {
    pub async fn create(&self, name: String, new: NewMetric) -> Result<Metric> {
        if self.catalog.has(&name) {
            return Err(Code::MetricAlreadyExists.because(format!("the metric {name:?} already exists")));
        }
        if self.catalog.live().count() >= MAX_METRICS {
            return Err(Error::invalid(format!("there are {MAX_METRICS} metrics already, which is the limit")));
        }
        self.relink(None, new.into_metric(name, self.now)).await
    }

    pub async fn update(&self, before: &Metric, edit: impl Edit) -> Result<Metric> {
        let (definition, prices) = edit(before, self.catalog, self.now)?;
        if before.definition.dimensions.iter().any(|name| !definition.has_dimension(name)) {
            let own = self.own_prices.histories(self.on, before, &Whose::Everyone).await?;
            let mut tariffs =
                own.histories.values().flat_map(|prices| prices.ahead(self.now)).filter_map(|dated| dated.tariff);
            tariffs
                .try_for_each(|tariff| definition.check_tariff(tariff))
                .map_err(|error| error.within("a user's own price"))?;
        }
        splits::check(self.on, &[before], &Whose::Everyone, &prices.cuts_beyond(&before.prices)).await?;
        let after = Metric { definition, prices, updated_at: self.now, ..before.clone() };
        budget_links::check_source(self.catalog, before, Some(&after), self.now)?;
        self.check_offers(&after.name, |offer| offer.misfit(&after, self.now)).await?;
        self.relink(Some(before), after).await
    }

    /// Without `force`, a metric under which anything was recorded is kept.
    pub async fn delete(&self, metric: &Metric, force: bool) -> Result<Deletion> {
        budget_links::check_source(self.catalog, metric, None, self.now)?;
        // An event is then committed before this looks, or finds its metric gone.
        self.lock().await?;
        let is_named = |offer: &Offer| offer.metrics().any(|named| named.id == metric.id);
        self.check_offers(&metric.name, |offer| is_named(offer).then(|| "it names it".into())).await?;
        if !force && has_usage(self.on, metric).await? {
            return Err(refused(format!(
                "the metric {:?} has usage; deleting it with all of that needs force=true (--with-usage)",
                metric.name
            )));
        }
        let mut changed = budget_links::without_source(self.catalog, metric.id, self.now);
        // A fall in a closed period goes with its source, and a void may have taken back the credit that it freed.
        for wallet in changed.iter().filter(|budget| budget.is_wallet()) {
            if let Some(user) = grants::any_cut_short(self.on, wallet.id).await? {
                return Err(Code::MetricInUse.because(format!(
                    "a voided grant of {user:?} under the wallet {:?} has credit to take back from a statement; \
                     close that user's next period first",
                    wallet.name
                )));
            }
        }
        let mut gone = vec![metric.id];
        // A cycle's grant has no row until it has been settled.
        let is_credited = self.catalog.packages.any_offer(|offer| offer.has_credit(metric.id));
        if metric.is_wallet() && (is_credited || has_rows(self.on, metric, &[of_account(grants::TABLE, "")]).await?) {
            changed.push(budget_links::retired(metric, self.now));
            gone.clear();
        }
        let is_spent = |budget: &mut Metric| budget.links.is_retired && budget.links.sources.is_empty();
        gone.extend(changed.extract_if(.., is_spent).map(|budget| budget.id));
        Ok(Deletion { changed, gone })
    }

    /// Gives a metric the links that follow from its sources, if those can be its.
    async fn relink(&self, before: Option<&Metric>, mut metric: Metric) -> Result<Metric> {
        let (catalog, now) = (self.catalog, self.now);
        let links = budget_links::relink(catalog, &metric, now)?;
        let shape = |metric: &Metric| (metric.definition.nested, metric.measure().cloned());
        let reshaped = before.filter(|before| shape(before) != shape(&metric));
        if links == metric.links && reshaped.is_none() {
            return Ok(metric);
        }
        // What is under way was decided for the metrics as they were.
        self.lock().await?;
        metric.links = links;
        if let Some(before) = reshaped {
            if has_usage(self.on, before).await? {
                return Err(refused(
                    "nested, wallet and what sources measure cannot be changed once the metric has usage",
                ));
            }
            metric.links.revisions.note(now, 0);
        }
        for source in
            metric.links.sources.iter().filter(|link| link.is_current).filter_map(|link| catalog.get(link.source))
        {
            let own = self.own_prices.histories(self.on, source, &Whose::Everyone).await?;
            let mut prices = own.histories.values().flat_map(|prices| prices.ahead(now));
            if let Some(needed) = prices.find_map(|dated| metric.measure()?.misfit(Some(dated.tariff?))) {
                return Err(cannot_join(source, &format!("each user's own price to be {needed}")));
            }
        }
        self.check_offers(&metric.name, |offer| offer.misfit_under(&metric)).await?;
        Ok(metric)
    }

    async fn lock(&self) -> Result<()> {
        let Some(transaction) = self.writer else { return Ok(()) };
        Ok(locks::take_catalog(transaction).await?)
    }
}

fn refused(why: impl Into<String>) -> Error {
    Error { reason: Some("has_usage".into()), ..Error::invalid(why) }
}

/// Whether anything that people could bill from was recorded under a metric, or fed it.
async fn has_usage(on: &impl Connection, metric: &Metric) -> Result<bool> {
    let fed = metric.links.sources.iter().map(|link| {
        format!(
            "FROM {} WHERE customer = account.customer AND metric_id = {} AND user_id = account.user_id AND feeds LIKE '%{}%'",
            sums::DAYS,
            link.source.0,
            metric.id.0
        )
    });
    let own =
        [of_account(events::TABLE, ""), of_account(reservations::TABLE, "AND at >= 0"), of_account(grants::TABLE, "")];
    // What was dropped has left its sums.
    let dropped = ["$1", "-$1"].map(|id| {
        format!(
            "FROM {} WHERE customer = account.customer AND metric_id = {id} AND user_id = account.user_id",
            sums::DAYS
        )
    });
    has_rows(on, metric, &own.into_iter().chain(dropped).chain(fed).collect::<Vec<_>>()).await
}

fn of_account(table: &str, more: &str) -> String {
    format!("FROM {table} WHERE customer = account.customer AND metric_id = $1 AND user_id = account.user_id {more}")
}

/// Whether any of a metric's accounts has some of these rows.
async fn has_rows(on: &impl Connection, metric: &Metric, rows: &[String]) -> Result<bool> {
    // The limit makes each a probe of an index, where `EXISTS` could become one scan of the whole table.
    let any: Vec<_> = rows.iter().map(|rows| format!("(SELECT 1 {rows} LIMIT 1) = 1")).collect();
    let from =
        format!("FROM {} account WHERE metric_id = $1 AND metric_id > 0 AND ({})", accounts::TABLE, any.join(" OR "));
    query::exists(on, &from, [metric.id.0.into()]).await
}
