//! Changes to the catalog. They take turns, and each sees all that came before it.

use std::sync::Arc;

use snug_api::{Audit, Editor, Result};
use snug_base::time::Micros;
use snug_sql::{Change, Transaction, in_time};
use snug_standings::Tiers;

use super::catalog::{CatalogStore, PACKAGE};
use super::package_proposal::PackageChange;
use super::proposal::{Deletion, Edit, Proposal};
use super::tables::{accounts, closes, metrics, own_prices, packages, purges, sender};
use super::{locks, splits};
use crate::billing::CloseForAll;
use crate::values::catalog::Catalog;
use crate::values::history::PriceHistory;
use crate::values::metric::{Metric, NewMetric};
use crate::values::names::{AccountId, UserId, Whose};
use crate::values::package::Package;
use crate::values::price_change::{PriceChange, PriceChanged};
use crate::values::retention::Horizon;
use crate::values::statement::Sender;

/// Makes the audit entry of a change, from what a thing was and is.
pub trait Describe<T>: FnOnce(Option<&T>, Option<&T>) -> Audit {}

impl<T, F: FnOnce(Option<&T>, Option<&T>) -> Audit> Describe<T> for F {}

impl CatalogStore {
    pub async fn create(&self, name: String, new: NewMetric, describe: impl Describe<Metric>) -> Result<Metric> {
        let (mut change, catalog) = self.begin().await?;
        let metric = self.proposal(&change, &catalog).create(name, new).await?;
        self.save(&mut change, &metric, true).await?;
        change.audit(describe(None, Some(&metric))).await?;
        self.commit(change, Some(&metric)).await?;
        Ok(metric)
    }

    pub async fn update(
        &self,
        editor: &Editor,
        name: &str,
        edit: impl Edit,
        describe: impl Describe<Metric>,
    ) -> Result<Metric> {
        let (mut change, catalog) = self.begin().await?;
        let before = expected(editor, &catalog, name, change.at)?;
        let after = self.proposal(&change, &catalog).update(before, edit).await?;
        self.save(&mut change, &after, !Arc::ptr_eq(&before.prices, &after.prices)).await?;
        change.audit(describe(Some(before), Some(&after))).await?;
        self.commit(change, Some(&after)).await?;
        Ok(after)
    }

    pub async fn delete(
        &self,
        editor: &Editor,
        name: &str,
        force: bool,
        describe: impl Describe<Metric>,
    ) -> Result<()> {
        let (mut change, catalog) = self.begin().await?;
        let metric = expected(editor, &catalog, name, change.at)?;
        let Deletion { changed, gone } = self.proposal(&change, &catalog).delete(metric, force).await?;
        for budget in changed {
            self.save(&mut change, &budget, false).await?;
        }
        for id in gone {
            metrics::delete(&change.transaction, id).await?;
            purges::add(&change.transaction, id).await?;
            self.log.add(&mut change, &id.0.to_string()).await?;
        }
        change.audit(describe(Some(metric), None)).await?;
        self.commit(change, None).await
    }

    pub async fn change_own_prices(
        &self,
        editor: &Editor,
        name: &str,
        user: &UserId,
        price_change: PriceChange,
        describe: impl Describe<PriceHistory>,
    ) -> Result<PriceChanged> {
        let (mut change, catalog) = self.begin().await?;
        let (metric, now) = (expected(editor, &catalog, name, change.at)?, change.at);
        metric.check_root(user, "a price of its own")?;
        price_change.check(metric, &catalog)?;
        let (id, whose) = (AccountId::new(metric.id, user), Whose::User(user.clone()));
        let mut stored = self.own_prices.histories(&change.transaction, metric, &whose).await?;
        let before = stored.histories.remove(&id).unwrap_or_default();
        let mut prices = PriceHistory::clone(&before);
        // A user's first price does not reach into the past, as a metric's does.
        let start = price_change.starting_by(now).apply(&mut prices, now)?;
        splits::check(&change.transaction, &[metric], &whose, &prices.cuts_beyond(&before)).await?;
        let prices = Arc::new(prices);

        if !metric.has_own_prices() {
            locks::take_catalog(&change.transaction).await?;
        }
        let after = Metric { own_prices_version: now, ..metric.clone() };
        self.save(&mut change, &after, false).await?;
        locks::take(&change.transaction, [user.customer()].into()).await?;
        accounts::add(&change.transaction, [id.clone()], now).await?;
        own_prices::save(&change.transaction, &id, now, prices.clone()).await?;
        let budgets: Vec<_> =
            catalog.all().filter(|it| it.counts_cost() && it.links.has(metric.id)).map(|it| it.id).collect();
        if !budgets.is_empty() {
            accounts::drop_balances(&change.transaction, &whose.with_members(metric.definition.nested), &budgets)
                .await?;
        }
        change.audit(describe(Some(&before), Some(&prices))).await?;
        self.log.commit(change, "").await?;
        self.own_prices.put(id, now, prices);
        self.read_back(None).await;
        Ok(PriceChanged { start, etag: after.etag(now) })
    }

    pub async fn change_package(
        &self,
        editor: &Editor,
        id: &str,
        package_change: PackageChange,
        describe: impl Describe<Package>,
    ) -> Result<Package> {
        let (mut change, catalog) = self.begin().await?;
        let before = catalog.packages.named(id).ok();
        if let Some(before) = before.filter(|_| !matches!(package_change, PackageChange::Create(_))) {
            editor.check(format_args!("the package {id:?}"), Some(before.etag()))?;
        }
        // It is timed after every transaction that has not seen it, so it alters nothing that one of those has decided.
        locks::take_catalog(&change.transaction).await?;
        change.at = change.at.max(self.clock.now());
        let after = self.proposal(&change, &catalog).change_package(id, package_change).await?;
        packages::save(&change.transaction, after.clone()).await?;
        self.log.add(&mut change, &format!("{PACKAGE}{}", after.key.0)).await?;
        let tiers = |Package { perks, .. }: &Package| Tiers {
            tier: perks.tier.clone(),
            platform_tier: perks.platform_tier.clone(),
        };
        if before.map(tiers).unwrap_or_default() != tiers(&after) {
            self.standings.package(&change.transaction, after.key.0, &tiers(&after), change.at).await?;
        }
        change.audit(describe(before, Some(&after).filter(|after| !after.is_retired))).await?;
        self.commit(change, None).await?;
        Ok(after)
    }

    pub async fn change_sender(&self, edit: impl FnOnce(Sender) -> Result<(Sender, Audit)>) -> Result<Sender> {
        let change = self.log.begin().await?;
        let (after, audit) = edit(sender::load(&change.transaction).await?)?;
        sender::save(&change.transaction, &after).await?;
        change.audit(audit).await?;
        // No replica holds a copy, so the log has no entry.
        change.transaction.commit().await?;
        Ok(after)
    }

    /// Begins the close for all that `choose` returns, if any, given those so far. After it, every transaction of the
    /// ledger knows what is late.
    pub async fn begin_close(
        &self,
        choose: impl FnOnce(&[CloseForAll]) -> Result<Option<(CloseForAll, Audit)>>,
    ) -> Result<()> {
        let (change, catalog) = self.begin().await?;
        let Some((close, audit)) = choose(&closes::all(&change.transaction).await?)? else { return Ok(()) };
        splits::check_period(&change.transaction, &catalog, &Whose::Everyone, close.period, close.start).await?;
        locks::take_catalog(&change.transaction).await?;
        closes::save(&change.transaction, &close).await?;
        change.audit(audit).await?;
        self.commit(change, None).await
    }

    /// Gives each metric the horizon that `moved` returns. No transaction of the ledger then goes by an earlier one.
    pub async fn move_horizons(&self, moved: impl Fn(&Metric) -> Horizon) -> Result<()> {
        let (mut change, catalog) = self.begin().await?;
        let due: Vec<_> = catalog.all().filter(|metric| moved(metric) != metric.horizon).collect();
        if due.is_empty() {
            return Ok(());
        }
        for metric in due {
            self.save(&mut change, &Metric { horizon: moved(metric), ..Metric::clone(metric) }, false).await?;
        }
        locks::take_catalog(&change.transaction).await?;
        self.commit(change, None).await
    }

    async fn begin(&self) -> Result<(Change, Arc<Catalog>)> {
        let change = self.log.begin().await?;
        Ok((change, self.fresh().await?))
    }

    async fn save(&self, change: &mut Change, metric: &Metric, with_prices: bool) -> Result<()> {
        metrics::save(&change.transaction, metric, with_prices).await?;
        self.log.add(change, &metric.id.0.to_string()).await
    }

    async fn commit(&self, change: Change, written: Option<&Metric>) -> Result<()> {
        self.log.commit(change, "").await?;
        self.read_back(written).await;
        Ok(())
    }

    /// The change stands whether or not this works, and the next poll tries again.
    async fn read_back(&self, written: Option<&Metric>) {
        let _ = in_time(self.read_changes(written)).await;
    }

    fn proposal<'a>(&'a self, change: &'a Change, catalog: &'a Catalog) -> Proposal<'a, Transaction> {
        let on = &change.transaction;
        Proposal { on, writer: Some(on), catalog, own_prices: &self.own_prices, now: change.at }
    }
}

/// The metric, if it is as the editor expects.
fn expected<'a>(editor: &Editor, catalog: &'a Catalog, name: &str, now: Micros) -> Result<&'a Metric> {
    let metric = catalog.named(name)?;
    editor.check(format_args!("the metric {name:?}"), Some(metric.etag(now)))?;
    Ok(metric)
}
