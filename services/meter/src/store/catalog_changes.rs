//! Changes to the catalog. They take turns, and each sees all that came before it.

use std::sync::Arc;

use sea_orm::DatabaseTransaction;
use snug_runtime::sql::{Change, in_time};
use snug_runtime::time::Micros;
use snug_runtime::{Code, Error, Result};

use super::catalog::CatalogStore;
use super::tables::{accounts, closes, events, grants, metrics, own_prices, purges, reservations, sums};
use super::{locks, query};
use crate::billing::CloseForAll;
use crate::values::budget_links::{self, cannot_join};
use crate::values::catalog::Catalog;
use crate::values::history::PriceHistory;
use crate::values::metric::{Definition, Metric, NewMetric};
use crate::values::names::{AccountId, UserId, Whose};
use crate::values::price_change::PriceChange;

const MAX_METRICS: usize = 10_000;

/// Is told what a metric was and is, as soon as the change is committed.
pub trait Witness: FnOnce(Option<&Metric>, Option<&Metric>) {}

impl<F: FnOnce(Option<&Metric>, Option<&Metric>)> Witness for F {}

impl CatalogStore {
    pub async fn create(&self, name: String, new: NewMetric, witness: impl Witness) -> Result<Metric> {
        let (mut change, catalog) = self.begin().await?;
        if catalog.has(&name) {
            return Err(Code::MetricAlreadyExists.because(format!("the metric {name:?} already exists")));
        }
        if catalog.live().count() >= MAX_METRICS {
            return Err(Error::invalid(format!("there are {MAX_METRICS} metrics already, which is the limit")));
        }
        let metric = self.relink(&change, &catalog, None, new.into_metric(name, change.at)).await?;
        self.save(&mut change, &metric, true).await?;
        self.commit(change, Some(&metric), || witness(None, Some(&metric))).await?;
        Ok(metric)
    }

    /// `edit` is given the metric, the catalog and the time.
    pub async fn update(
        &self,
        name: &str,
        edit: impl FnOnce(&Metric, &Catalog, Micros) -> Result<(Definition, Arc<PriceHistory>)>,
        witness: impl Witness,
    ) -> Result<Metric> {
        let (mut change, catalog) = self.begin().await?;
        let before = catalog.named(name)?;
        let (definition, prices) = edit(before, &catalog, change.at)?;
        if before.definition.dimensions.iter().any(|name| !definition.has_dimension(name)) {
            let own = self.own_prices.of(&change.transaction, before, &Whose::Everyone).await?;
            let mut tariffs =
                own.0.values().flat_map(|prices| prices.ahead(change.at)).filter_map(|dated| dated.tariff);
            tariffs
                .try_for_each(|tariff| definition.check_tariff(tariff))
                .map_err(|error| error.within("a user's own price"))?;
        }
        let after = Metric { definition, prices, updated_at: change.at, ..Metric::clone(before) };
        budget_links::check_source(&catalog, before, Some(&after), change.at)?;
        let after = self.relink(&change, &catalog, Some(before), after).await?;
        self.save(&mut change, &after, !Arc::ptr_eq(&before.prices, &after.prices)).await?;
        self.commit(change, Some(&after), || witness(Some(before), Some(&after))).await?;
        Ok(after)
    }

    /// Without `force`, a metric under which anything was recorded is kept.
    pub async fn delete(&self, name: &str, force: bool, witness: impl Witness) -> Result<()> {
        let (mut change, catalog) = self.begin().await?;
        let (metric, now) = (catalog.named(name)?, change.at);
        budget_links::check_source(&catalog, metric, None, now)?;
        // An event is then committed before this looks, or finds its metric gone.
        locks::take_catalog(&change.transaction).await?;
        if !force && has_usage(&change.transaction, metric).await? {
            return Err(refused(format!(
                "the metric {name:?} has usage; deleting it with all of that needs force=true (--with-usage)"
            )));
        }
        let mut changed = budget_links::without_source(&catalog, metric.id, now);
        // A fall in a closed period goes with its source, and a void may have taken back the credit that it freed.
        for wallet in changed.iter().filter(|budget| budget.is_wallet()) {
            if let Some(user) = grants::any_cut_short(&change.transaction, wallet.id).await? {
                return Err(Code::MetricInUse.because(format!(
                    "a voided grant of {user:?} under the wallet {:?} has credit to take back from a statement; \
                     close that user's next period first",
                    wallet.name
                )));
            }
        }
        let mut gone = vec![metric.id];
        if metric.is_wallet() && has_rows(&change.transaction, metric, &[of_account(grants::TABLE, "")]).await? {
            changed.push(budget_links::retired(metric, now));
            gone.clear();
        }
        for budget in changed {
            if budget.links.is_retired && budget.links.sources.is_empty() {
                gone.push(budget.id);
            } else {
                self.save(&mut change, &budget, false).await?;
            }
        }
        for id in gone {
            metrics::delete(&change.transaction, id).await?;
            purges::add(&change.transaction, id).await?;
            self.log.add(&mut change, &id.0.to_string()).await?;
        }
        self.commit(change, None, || witness(Some(metric), None)).await
    }

    /// Returns the start of the price that it set or deleted.
    pub async fn change_own_prices(
        &self,
        name: &str,
        user: &UserId,
        price_change: PriceChange,
    ) -> Result<Option<Micros>> {
        let (mut change, catalog) = self.begin().await?;
        let (metric, now) = (catalog.named(name)?, change.at);
        metric.check_root(user, "a price of its own")?;
        price_change.check(metric, &catalog)?;
        let (id, whose) = (AccountId::new(metric.id, user), Whose::User(user.clone()));
        let mut stored = self.own_prices.of(&change.transaction, metric, &whose).await?;
        let mut prices = stored.0.remove(&id).map(Arc::unwrap_or_clone).unwrap_or_default();
        // A user's first price does not reach into the past, as a metric's does.
        let start = price_change.starting_by(now).apply(&mut prices, now)?;
        let prices = Arc::new(prices);

        if !metric.has_own_prices {
            locks::take_catalog(&change.transaction).await?;
            self.save(&mut change, &Metric { has_own_prices: true, ..Metric::clone(metric) }, false).await?;
        }
        locks::take(&change.transaction, [user.customer()].into()).await?;
        accounts::add(&change.transaction, [id.clone()]).await?;
        own_prices::save(&change.transaction, &id, now, prices.clone()).await?;
        let budgets: Vec<_> =
            catalog.all().filter(|it| it.counts_cost() && it.links.has(metric.id)).map(|it| it.id).collect();
        if !budgets.is_empty() {
            accounts::drop_balances(&change.transaction, &whose.with_members(metric.definition.nested), &budgets)
                .await?;
        }
        self.commit(change, None, || self.own_prices.put(id, now, prices)).await?;
        Ok(start)
    }

    /// Begins the close for all that `choose` returns, if any, given those so far. After it, every transaction of the
    /// ledger knows what is late.
    pub async fn begin_close(&self, choose: impl FnOnce(&[CloseForAll]) -> Result<Option<CloseForAll>>) -> Result<()> {
        let change = self.log.begin().await?;
        let Some(close) = choose(&closes::all(&change.transaction).await?)? else { return Ok(()) };
        locks::take_catalog(&change.transaction).await?;
        closes::save(&change.transaction, &close).await?;
        self.commit(change, None, || ()).await
    }

    async fn begin(&self) -> Result<(Change, Arc<Catalog>)> {
        let change = self.log.begin().await?;
        Ok((change, self.fresh().await?))
    }

    async fn save(&self, change: &mut Change, metric: &Metric, with_prices: bool) -> Result<()> {
        metrics::save(&change.transaction, metric, with_prices).await?;
        self.log.add(change, &metric.id.0.to_string()).await
    }

    async fn commit(&self, change: Change, written: Option<&Metric>, then: impl FnOnce()) -> Result<()> {
        self.log.commit(change, "").await?;
        then();
        // The change stands whether or not this works, and the next poll tries again.
        let _ = in_time(self.read_changes(written)).await;
        Ok(())
    }

    /// Gives a metric the links that follow from its sources, if those can be its.
    async fn relink(
        &self,
        change: &Change,
        catalog: &Catalog,
        before: Option<&Metric>,
        mut metric: Metric,
    ) -> Result<Metric> {
        let (transaction, now) = (&change.transaction, change.at);
        let links = budget_links::relink(catalog, &metric, now)?;
        let shape = |metric: &Metric| (metric.definition.nested, metric.measure().cloned());
        let reshaped = before.filter(|before| shape(before) != shape(&metric));
        if links == metric.links && reshaped.is_none() {
            return Ok(metric);
        }
        // What is under way was decided for the metrics as they were.
        locks::take_catalog(transaction).await?;
        metric.links = links;
        if let Some(before) = reshaped {
            if has_usage(transaction, before).await? {
                return Err(refused(
                    "nested, wallet and what sources measure cannot be changed once the metric has usage",
                ));
            }
            metric.links.revisions.note(now, 0);
        }
        for source in
            metric.links.sources.iter().filter(|link| link.is_current).filter_map(|link| catalog.get(link.source))
        {
            let own = self.own_prices.of(transaction, source, &Whose::Everyone).await?;
            let mut prices = own.0.values().flat_map(|prices| prices.ahead(now));
            if let Some(needed) = prices.find_map(|dated| metric.measure()?.misfit(Some(dated.tariff?))) {
                return Err(cannot_join(source, &format!("each user's own price to be {needed}")));
            }
        }
        Ok(metric)
    }
}

fn refused(why: impl Into<String>) -> Error {
    Error { reason: Some("has_usage".into()), ..Error::invalid(why) }
}

/// Whether anything that people could bill from was recorded under a metric, or fed it.
async fn has_usage(transaction: &DatabaseTransaction, metric: &Metric) -> Result<bool> {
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
    has_rows(transaction, metric, &own.into_iter().chain(fed).collect::<Vec<_>>()).await
}

fn of_account(table: &str, more: &str) -> String {
    format!("FROM {table} WHERE customer = account.customer AND metric_id = $1 AND user_id = account.user_id {more}")
}

/// Whether any of a metric's accounts has some of these rows.
async fn has_rows(transaction: &DatabaseTransaction, metric: &Metric, rows: &[String]) -> Result<bool> {
    // The limit makes each a probe of an index, where `EXISTS` could become one scan of the whole table.
    let any: Vec<_> = rows.iter().map(|rows| format!("(SELECT 1 {rows} LIMIT 1) = 1")).collect();
    let from =
        format!("FROM {} account WHERE metric_id = $1 AND metric_id > 0 AND ({})", accounts::TABLE, any.join(" OR "));
    query::exists(transaction, &from, [metric.id.0.into()]).await
}
