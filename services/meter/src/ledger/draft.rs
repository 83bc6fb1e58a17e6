//! One action's changes, before any is posted. It carries an amount to every budget and every level of a team.

use snug_runtime::time::Micros;
use snug_runtime::{Error, Result};

use super::account::{Account, Change};
use super::owed::Funding;
use super::records::{Earmark, Recorded, Reservation};
use super::window_balance::{Shortfall, WindowBalance};
use super::working_set::{AccountPath, WorkingSet};
use crate::values::dimensions::Dimensions;
use crate::values::event::{Event, Rank};
use crate::values::metric::Metric;
use crate::values::names::MetricId;
use crate::values::sources::SOURCE;
use crate::values::tariff::{Quote, Tariff};
use crate::values::units::Units;

pub struct Draft<'a> {
    book: &'a WorkingSet,
    reach: &'a AccountPath,
    pub now: Micros,
    /// The time whose windows it changes. An action has only one.
    at: Micros,
    tabs: Vec<(usize, WindowBalance<'a>)>,
    changes: Vec<(usize, Change)>,
}

/// An amount on one of the user's accounts, and so on those above it.
#[derive(Clone, Copy)]
pub struct Posting {
    pub place: usize,
    pub units: Units,
}

/// Adds to the share of the same account, if there is one.
pub fn gather(shares: &mut Vec<Posting>, more: Posting) -> Result<()> {
    match shares.iter_mut().find(|share| share.place == more.place) {
        Some(share) => share.units = share.units.plus(more.units)?,
        None => shares.push(more),
    }
    Ok(())
}

impl<'a> Draft<'a> {
    pub fn new(book: &'a WorkingSet, reach: &'a AccountPath, now: Micros) -> Self {
        Self { book, reach, now, at: now, tabs: Vec::new(), changes: Vec::new() }
    }

    /// Comes before anything is counted.
    pub fn count_at(&mut self, at: Micros) {
        self.at = at;
    }

    /// The place of the action's own account.
    pub fn own(&self) -> usize {
        self.reach.places[0]
    }

    pub fn place(&self, metric: MetricId) -> Result<usize> {
        self.book.place(self.reach, metric)
    }

    /// All of the user's accounts that it can touch, its own first.
    pub fn places(&self) -> &'a [usize] {
        &self.reach.places
    }

    pub fn account(&self, place: usize) -> &'a Account {
        &self.book.accounts[place]
    }

    /// The user's accounts in the budgets that an account's metric feeds.
    pub fn budgets(&self, place: usize) -> impl Iterator<Item = usize> + use<'a> {
        let Self { book, reach, .. } = *self;
        book.accounts[place].metric.links.budgets.iter().filter_map(move |&budget| book.find(reach, budget))
    }

    pub fn change(&mut self, place: usize, change: Change) {
        self.changes.push((place, change));
    }

    /// Forgets all that has been drafted.
    pub fn discard(&mut self) {
        self.tabs.clear();
        self.changes.clear();
    }

    /// For a read: it changes only the accounts whose grants have just paid what was due.
    pub fn keep_only_payments(&mut self) {
        self.tabs.retain(|(_, tab)| tab.has_paid());
    }

    pub fn tab(&mut self, place: usize) -> Result<&mut WindowBalance<'a>> {
        let known = self.tabs.iter().position(|(other, _)| *other == place);
        if known.is_none() {
            let window = self.book.window_at(place, self.at)?;
            let user = &self.account(self.own()).id.user;
            self.tabs.push((place, WindowBalance::open(self.account(place), window, user, self.at, self.now)?));
        }
        let index = known.unwrap_or(self.tabs.len() - 1);
        Ok(&mut self.tabs[index].1)
    }

    /// Does the same to an account's tab and to each above it.
    pub fn each_level(
        &mut self,
        place: usize,
        mut change: impl FnMut(&mut WindowBalance<'a>) -> Result<()>,
    ) -> Result<()> {
        self.book.levels(place).try_for_each(|level| change(self.tab(level)?))
    }

    /// What some usage comes to on its own account, which is first, and on each budget that it feeds.
    pub fn shares(&self, place: usize, units: Units, dimensions: &Dimensions) -> Result<Vec<Posting>> {
        let mut shares = vec![Posting { place, units }];
        for budget in self.budgets(place) {
            let metric = &self.account(budget).metric;
            let units = if metric.counts_cost() { self.cost(place, units, dimensions, metric)? } else { units };
            shares.push(Posting { place: budget, units });
        }
        Ok(shares)
    }

    fn cost(&self, place: usize, units: Units, dimensions: &Dimensions, budget: &Metric) -> Result<Units> {
        if units == Units::ZERO {
            return Ok(units);
        }
        let currency = budget.measure().and_then(|measure| measure.currency());
        match self.quote(place, dimensions)?.filter(|quote| Some(quote.highest().currency()) == currency) {
            Some(quote) => Units::rounded_up("the cost", &(units.to_decimal() * quote.highest().per_unit())),
            None => Err(self.unpriced(place, dimensions)),
        }
    }

    /// The root's own price is tried first.
    fn quote(&self, place: usize, dimensions: &Dimensions) -> Result<Option<Quote>> {
        let account = self.account(place);
        let own = self.account(account.root).prices.get(&())?;
        Ok(own
            .into_iter()
            .chain([&account.metric.prices])
            .find_map(|prices| prices.at(self.at).tariff?.quote(dimensions)))
    }

    fn unpriced(&self, place: usize, dimensions: &Dimensions) -> Error {
        let name = &self.account(place).metric.name;
        Error::invalid(format!("at that time no price of the metric {name:?} covers the dimensions {dimensions}"))
    }

    /// Whether a new event may be recorded on this account, at the time that the draft counts at.
    pub fn check_event(&self, place: usize, dimensions: &Dimensions) -> Result<()> {
        let Account { metric, id, .. } = self.account(place);
        metric.check_event(&id.user, dimensions)?;
        let has_rules = |at| metric.prices.at(at).tariff.is_some_and(Tariff::has_rules);
        if (has_rules(self.at) || has_rules(self.now)) && self.quote(place, dimensions)?.is_none() {
            return Err(self.unpriced(place, dimensions));
        }
        Ok(())
    }

    /// Each level at which a share does not fit, the user's own first.
    pub fn shortfalls(&mut self, shares: &[Posting]) -> Result<Vec<(usize, Shortfall)>> {
        let mut found = Vec::new();
        for share in shares {
            for level in self.book.levels(share.place) {
                found.extend(self.tab(level)?.balance()?.shortfall(share.units)?.map(|shortfall| (level, shortfall)));
            }
        }
        Ok(found)
    }

    pub fn raise_hard_limits(&mut self, shortfalls: &[(usize, Shortfall)]) -> Result<()> {
        shortfalls.iter().try_for_each(|(level, shortfall)| self.tab(*level).map(|tab| tab.raise_hard_limit(shortfall)))
    }

    /// Keeps the alarms of windows that have ended from the webhook.
    pub fn hush_the_past(&mut self) {
        self.tabs.iter_mut().for_each(|(_, tab)| tab.hush_if_ended());
    }

    /// Returns the credit that it sets aside.
    pub fn hold(&mut self, Posting { place, units }: Posting) -> Result<Vec<Earmark>> {
        let mut earmarks = Vec::new();
        self.each_level(place, |tab| tab.hold(units).map(|more| earmarks.extend(more)))?;
        Ok(earmarks)
    }

    /// What it held is then first in line for whatever this action spends.
    pub fn release(&mut self, place: usize, held: &Reservation) -> Result<()> {
        self.each_level(place, |tab| tab.release(held.units, &held.spread.earmarks))
    }

    /// Returns how the root's tab paid for it.
    pub fn spend(&mut self, Posting { place, units }: Posting, allow_overage: bool) -> Result<Funding> {
        let mut funding = Funding::default();
        self.each_level(place, |tab| tab.spend(units, allow_overage).map(|paid| funding = paid))?;
        Ok(funding)
    }

    /// Spends the event's shares, and keeps a record of each.
    pub fn count_event(&mut self, event: &Event, shares: &[Posting]) -> Result<()> {
        let source = &self.account(shares[0].place).metric;
        for (index, &share) in shares.iter().enumerate() {
            let funding = self.spend(share, event.allow_overage)?;
            self.each_level(share.place, WindowBalance::warn)?;
            let event = match index {
                0 => event.clone(),
                _ => Event {
                    key: event.key.counted_from(source.id),
                    units: share.units,
                    dimensions: Dimensions::one(SOURCE, &source.name),
                    ..*event
                },
            };
            let recorded = Recorded { funding, ..self.record(share.place, event)? };
            self.change(share.place, Change::Event(recorded));
        }
        Ok(())
    }

    /// The event as it is to be kept.
    pub fn record(&self, place: usize, event: Event) -> Result<Recorded> {
        let Account { metric, written, .. } = self.account(place);
        Ok(Recorded {
            window: self.book.window_at(place, event.at)?,
            rank: Rank::of(&event, metric.definition.aggregation, self.now + written + self.changes.len() as i64),
            price: metric.price_to_store(event.at, &event.dimensions),
            funding: Funding::default(),
            voided: false,
            event,
        })
    }

    pub fn into_changes(self) -> Vec<(usize, Change)> {
        let Self { tabs, mut changes, .. } = self;
        for (place, tab) in tabs {
            changes.extend(tab.into_changes().map(|change| (place, change)));
        }
        changes
    }
}
