//! New usage, whether it is recorded, held or only planned: who may write it, and what prices it.

use snug_api::{Error, Result};
use snug_base::time::Micros;

use crate::billing::{Origin, Prices};
use crate::ledger::balance::Column;
use crate::ledger::draft::Draft;
use crate::ledger::reservation::UsageLine;
use crate::ledger::window_balance::WindowBalance;
use crate::values::dimensions::Dimensions;
use crate::values::event::{Event, Rank, Recorded};
use crate::values::metric::{Aggregation, Metric};
use crate::values::names::{AccountId, AccountKey, Author, Key, MetricId, UserId};
use crate::values::retention::being_dropped;
use crate::values::tariff::Tariff;
use crate::values::units::{Direction, Units};

/// One of the events in which a reservation is held or settled.
#[derive(Clone)]
pub struct EventUsage {
    pub metric: MetricId,
    pub units: Units,
    pub dimensions: Dimensions,
    pub key: Option<Key>,
}

/// What new usage has in common within one action.
#[derive(Clone, Copy)]
pub(super) struct Writer<'a> {
    pub user: &'a UserId,
    pub author: Author,
    pub at: Micros,
    pub kind: Kind<'a>,
}

#[derive(Clone, Copy)]
pub(super) enum Kind<'a> {
    Event,
    Hold,
    /// It keeps the prices of these lines, if a change has left it none.
    Commit(&'a [UsageLine]),
}

impl EventUsage {
    /// It must be on the reservation's own metric, or on one of its sources.
    pub(super) fn check_metric(&self, draft: &Draft<'_>, own: MetricId) -> Result<()> {
        if self.metric == own || draft.set.catalog.feeds(self.metric).has(own) {
            return Ok(());
        }
        let (name, own) = (&draft.set.metric(self.metric)?.name, &draft.set.metric(own)?.name);
        Err(Error::invalid(format!("an event's metric must be {own:?} or one of its sources, and {name:?} is neither")))
    }
}

impl Writer<'_> {
    /// For units that no event will hold.
    pub fn units(
        self,
        draft: &Draft<'_>,
        metric: MetricId,
        units: Units,
        dimensions: &Dimensions,
    ) -> Result<UsageLine> {
        self.line(draft, draft.set.metric(metric)?, units, dimensions, false)
    }

    pub fn event(
        self,
        draft: &Draft<'_>,
        metric: MetricId,
        units: Units,
        dimensions: &Dimensions,
    ) -> Result<UsageLine> {
        let metric = draft.set.metric(metric)?;
        metric.check_event(self.user, dimensions)?;
        let has_rules = |at| metric.prices.at(at).tariff.is_some_and(Tariff::has_rules);
        // Where there are rules, nothing is free by omission.
        self.line(draft, metric, units, dimensions, has_rules(self.at) || has_rules(draft.set.now))
    }

    fn line(
        self,
        draft: &Draft<'_>,
        metric: &Metric,
        units: Units,
        dimensions: &Dimensions,
        needs_price: bool,
    ) -> Result<UsageLine> {
        let Self { user, at, kind, .. } = self;
        let prices = draft.set.own_prices.of(metric, user);
        self.check_author(prices, draft.set.now)?;
        let feeds = draft.set.catalog.feeds(metric.id);
        let mut price = prices.to_store(at, dimensions, matches!(kind, Kind::Hold) || at > draft.set.now);
        let mut currencies =
            draft.set.catalog.budgets(feeds).filter_map(|budget| budget.measure()?.currency()).peekable();
        let feeds_cost = currencies.peek().is_some() && !units.is_zero();
        if needs_price || feeds_cost || matches!(kind, Kind::Commit(_)) {
            let mut quote = prices.quote(at, dimensions, &price).filter(|quote| quote.origin != Origin::Kept);
            if let (None, Kind::Commit(held)) = (&quote, kind) {
                let is_same = |line: &&UsageLine| line.metric == metric.id && line.dimensions == *dimensions;
                price = held.iter().find(is_same).map(|line| line.price.clone()).unwrap_or_default();
                quote = prices.quote(at, dimensions, &price);
            }
            let currency = quote.map(|quote| quote.currency);
            if (needs_price && currency.is_none())
                || (feeds_cost && !currencies.all(|it| Some(it) == currency.as_ref()))
            {
                let name = &metric.name;
                let why = format!("at that time no price of the metric {name:?} covers the dimensions {dimensions:?}");
                return Err(Error::invalid(why));
            }
        }
        Ok(UsageLine { metric: metric.id, units, dimensions: dimensions.clone(), price, feeds: feeds.clone() })
    }

    /// Under these prices, an event can lower what others have recorded.
    fn check_author(self, prices: Prices<'_>, now: Micros) -> Result<()> {
        if self.author == Author::Delegate {
            return Ok(());
        }
        let is_latest = prices.metric.definition.aggregation == Aggregation::Latest;
        let mut tariffs = prices.histories().flat_map(|it| it.ahead(self.at.min(now))).filter_map(|dated| dated.tariff);
        if !tariffs.any(|tariff| is_latest || tariff.is_by_volume()) {
            return Ok(());
        }
        let why = if is_latest { "bills its latest event" } else { "has volume steps" };
        Err(Error::invalid(format!(
            "the metric {:?} {why}, so only meter:delegate can write to it",
            prices.metric.name
        )))
    }

    /// Keeps an event, and counts it unless it is voided.
    pub fn record(
        self,
        draft: &mut Draft<'_>,
        key: AccountKey,
        event: Event,
        line: UsageLine,
        voided: bool,
    ) -> Result<()> {
        if voided {
            draft.account(&key.account)?;
        } else {
            draft.post(self.user, self.at, &line, Column::Used, Direction::In)?;
        }
        let written = draft.set.now + draft.set.written + draft.changes.events.len() as i64;
        let rank = Rank::of(&event, draft.set.metric(line.metric)?.definition.aggregation, written);
        let UsageLine { price, feeds, .. } = line;
        draft.changes.events.push((key, Recorded { event, author: self.author, price, feeds, rank, voided }));
        Ok(())
    }

    /// Whether its event is to take the place of one that has the same key.
    pub fn outranks(self, first: &Recorded) -> bool {
        self.author == Author::Delegate && first.author == Author::User
    }

    /// What some lines would add to an account, as a hold or as usage.
    pub fn comes_to(self, draft: &Draft<'_>, own: &AccountId, lines: &[UsageLine], column: Column) -> Result<Units> {
        let open = draft.set.account(own)?;
        let lines = lines.iter().filter(|line| open.rules.metric.counts(line.metric, &line.feeds, self.at));
        let Some(before) = open.account.balance.as_ref().filter(|_| open.rules.metric.counts_cost()) else {
            return Ok(lines.map(|line| line.units).sum());
        };
        let mut after = before.clone();
        for usage in lines.filter_map(|line| draft.set.measure(&open.rules, self.user, self.at, line)) {
            after.post(&open.rules, self.at, &usage, column, Direction::In)?;
        }
        let [before, after] = [before, &after].map(|balance| WindowBalance::all(balance, &open.rules, self.at));
        let (before, after) = (before?[0], after?[0]);
        Ok(if column == Column::Held { after.taken - before.taken } else { after.used - before.used }.rounded_up())
    }
}

/// Takes an event out of every account that counts it.
pub(super) fn take_out(draft: &mut Draft<'_>, account: &AccountId, recorded: &Recorded) -> Result<()> {
    let Recorded { event: Event { at, units, dimensions, .. }, price, feeds, voided, .. } = recorded.clone();
    // Its key is about to be free, and its usage stays.
    if draft.set.metric(account.metric)?.horizon.has_sealed(at) {
        return Err(being_dropped());
    }
    let line = UsageLine { metric: account.metric, units, dimensions, price, feeds };
    if voided { Ok(()) } else { draft.post(&account.user, at, &line, Column::Used, Direction::Out) }
}
