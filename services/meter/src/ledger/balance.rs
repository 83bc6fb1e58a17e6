//! An account's recent usage and holds, summed by the slice, and the credit that can pay for them.
//!
//! It is only a cache of the sums, the grants and the settlements. What is paid is derived from it, and never stored.

use serde::{Deserialize, Serialize};
use snug_api::Result;
use snug_base::time::Micros;

use super::minimums::{CycleMinimum, allocate_with};
use super::rules::{Measured, Rules};
use crate::billing::{Allocation, Cost, Credit, Paid, Quote, Stamp, allocate, rate, rate_at_most};
use crate::values::alarm::Fired;
use crate::values::amount::Amount;
use crate::values::calendar::Window;
use crate::values::catalog::Catalog;
use crate::values::invariant::assert;
use crate::values::units::{Direction, Units};

/// It is stored as JSON.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Balance {
    /// The catalog's, as of which it is known to be right.
    pub version: Micros,
    /// The fingerprint of its windows.
    pub calendar: u32,
    /// That of its customer's subscription.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    subscription: Option<Stamp>,
    /// From then on it lacks a cycle's credit or minimum.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    renews_at: Option<Micros>,
    /// It holds every window from here on.
    pub from: Micros,
    /// No later usage has been counted, so a price from after this changes nothing.
    pub latest: Micros,
    /// The part of an endless window that has no slices.
    #[serde(default, skip_serializing_if = "is_default")]
    pub earlier: Paid,
    /// In order of time.
    pub slices: Vec<Slice>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fired: Vec<(Window, Fired)>,
    #[serde(default, skip_serializing_if = "Credit::is_empty")]
    pub credit: Credit,
    /// Of the cycles that have ended, for a wallet that pays those.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub minimums: Vec<CycleMinimum>,
}

/// Time within one window, all of which has the same grants. So the order in which its usage arrived cannot matter.
#[derive(Clone, Serialize, Deserialize)]
pub struct Slice {
    range: Window,
    window: Window,
    used: Amount,
    #[serde(default, skip_serializing_if = "Amount::is_zero")]
    held: Amount,
    #[serde(default, skip_serializing_if = "Amount::is_zero")]
    late: Amount,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    stepped: Vec<Stepped>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Stepped {
    quote: Quote,
    used: Units,
    held: Units,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Column {
    Used,
    Held,
    /// What has changed within a settlement.
    Late,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Balance {
    pub fn empty(rules: &Rules, catalog: &Catalog, from: Micros) -> Self {
        let (subscription, renews_at) = (rules.timeline.as_ref().map(|timeline| timeline.stamp()), rules.renews_at());
        Self {
            version: catalog.version,
            calendar: rules.fingerprint(),
            subscription,
            renews_at,
            from,
            ..Self::default()
        }
    }

    /// Whether no change to the catalog, the calendar or the subscription has touched what it counted.
    pub(super) fn is_current(&self, rules: &Rules, catalog: &Catalog) -> bool {
        let sources = rules.metric.links.sources.iter().filter(|_| rules.metric.counts_cost());
        let has_stepped = || self.slices.iter().any(|slice| !slice.stepped.is_empty());
        let is_repriced = sources.filter_map(|link| catalog.get(link.source)).any(|source| {
            // Steps change how all of a source's units are counted, when they come and when they go.
            let has_steps = || source.prices.has_steps() || has_stepped();
            let reaches = |from| from <= self.latest || (rules.counts_steps() && has_steps());
            source.prices.revisions.since(self.version).is_some_and(reaches)
        });
        let is_relinked = rules.metric.links.revisions.latest() > self.version;
        // Any metric's price counts towards a minimum.
        let is_repriced = is_repriced || (!self.minimums.is_empty() && self.version != catalog.version);
        let is_subscribed_alike = self.subscription == rules.timeline.as_ref().map(|timeline| timeline.stamp())
            && self.renews_at.is_none_or(|at| rules.now < at);
        self.version <= catalog.version
            && self.calendar == rules.fingerprint()
            && is_subscribed_alike
            && !is_repriced
            && !is_relinked
    }

    pub fn window(&self, rules: &Rules, at: Micros) -> Window {
        // Most times fall in a window that is known already, and the calendar is slow.
        let known = self.slices.last().map(|slice| slice.window).filter(|window| window.contains(at));
        known.unwrap_or_else(|| rules.window(at))
    }

    pub fn post(
        &mut self,
        rules: &Rules,
        at: Micros,
        usage: &Measured,
        column: Column,
        direction: Direction,
    ) -> Result<()> {
        self.latest = self.latest.max(at);
        let slice = self.slice(rules, at);
        match (usage, column) {
            (_, Column::Late) => slice.late += direction.signed(usage.highest()),
            (Measured::Exactly(amount), Column::Used) => slice.used += direction.signed(*amount),
            (Measured::Exactly(amount), Column::Held) => slice.held += direction.signed(*amount),
            (Measured::InSteps(quote, units), _) => {
                let place = slice.stepped.binary_search_by(|known| known.quote.cmp(quote)).unwrap_or_else(|place| {
                    slice.stepped.insert(place, Stepped { quote: quote.clone(), used: Units::ZERO, held: Units::ZERO });
                    place
                });
                let Stepped { used, held, .. } = &mut slice.stepped[place];
                let sum = if column == Column::Used { used } else { held };
                *sum = if direction == Direction::In { sum.plus(*units) } else { sum.minus(*units) }?;
            }
        }
        assert(slice.used.min(slice.held) >= Amount::ZERO, "no more is taken out of a balance than was put in")
    }

    /// As [`Self::post`], for usage that has just arrived or been voided.
    pub(super) fn record(&mut self, rules: &Rules, at: Micros, usage: &Measured, direction: Direction) -> Result<()> {
        if self.credit.settlements.iter().any(|settlement| settlement.span.contains(at)) {
            self.post(rules, at, usage, Column::Late, direction)?;
        }
        self.post(rules, at, usage, Column::Used, direction)
    }

    fn slice(&mut self, rules: &Rules, at: Micros) -> &mut Slice {
        let place = self.slices.partition_point(|slice| slice.range.end <= at);
        if !self.slices.get(place).is_some_and(|slice| slice.range.contains(at)) {
            let window = self.window(rules, at);
            let neighbours = self.slices.iter().flat_map(|slice| [slice.range.start, slice.range.end]);
            let range = neighbours.chain(self.cuts()).fold(rules.stretch(window, at), |range, cut| range.cut(cut, at));
            let zero = Amount::ZERO;
            self.slices.insert(place, Slice { range, window, used: zero, held: zero, late: zero, stepped: Vec::new() });
        }
        &mut self.slices[place]
    }

    /// The times at which what pays, or what is to be paid, can change. No slice spans one.
    pub fn cuts(&self) -> impl Iterator<Item = Micros> {
        self.credit.cuts().chain(self.minimums.iter().flat_map(|minimum| [minimum.cycle.start, minimum.cycle.end]))
    }

    /// One for each slice. `with_holds` adds the most that those could.
    pub fn costs(&self, rules: &Rules, with_holds: bool) -> Vec<Cost> {
        let mut costs = Vec::with_capacity(self.slices.len());
        for slices in self.slices.chunk_by(|a, b| a.window == b.window) {
            let window = slices[0].window;
            let stepped = || slices.iter().flat_map(|slice| &slice.stepped);
            let sums: Vec<_> = stepped().map(|sum| (&sum.quote, sum.used)).collect();
            let held: Vec<_> = stepped().map(|sum| sum.held).collect();
            let mut rated = if with_holds { rate_at_most(&sums, &held) } else { rate(&sums) }.into_iter();
            for slice in slices {
                let in_steps: Amount = rated.by_ref().take(slice.stepped.len()).map(|cost| cost.0).sum();
                let [mut amount, mut late] = [slice.used + in_steps, slice.late];
                if with_holds {
                    amount += slice.held;
                    late +=
                        slice.held + slice.stepped.iter().map(|sum| sum.quote.rate.highest().times(sum.held).0).sum();
                }
                let at = slice.range.start;
                let allowance =
                    if rules.metric.is_wallet() { Some(Amount::ZERO) } else { rules.hard_limit(window, at) };
                let allowance = allowance.map(|allowance| allowance.saturating_sub(self.earlier.owed()));
                costs.push(Cost { at, amount, late, window, allowance });
            }
        }
        costs
    }

    pub fn allocate(&self, rules: &Rules, with_holds: bool) -> Result<Allocation> {
        self.pay(&self.costs(rules, with_holds))
    }

    /// What credit pays of its costs.
    pub fn pay(&self, costs: &[Cost]) -> Result<Allocation> {
        allocate_with(&self.minimums, costs, &self.credit)
    }

    /// The time that each of its costs covers.
    pub fn range(&self, cost: usize) -> Window {
        self.slices[cost].range
    }

    /// Drops the slices before a horizon, and leaves to the grants what those have not taken. So it stays small.
    pub(super) fn shorten(&mut self, rules: &Rules, horizon: Micros) -> Result<()> {
        // A minimum needs its whole cycle, and such a balance is counted again every cycle anyway.
        if !self.minimums.is_empty() {
            return Ok(());
        }
        let is_held = |slice: &&Slice| !slice.held.is_zero() || slice.stepped.iter().any(|sum| !sum.held.is_zero());
        let first_hold = self.slices.iter().find(is_held).filter(|slice| slice.range.start < horizon);
        let horizon = first_hold.map_or(horizon, |slice| rules.horizon(slice.range.start));
        let kept = self.credit.settlements.partition_point(|settlement| settlement.span.end <= horizon);
        let cut = self.credit.settlements.get(kept).map_or(horizon, |settlement| settlement.span.start.min(horizon));
        let count = self.slices.partition_point(|slice| slice.range.end <= cut);
        if count > 0 {
            let costs = self.costs(rules, false);
            // Earlier time has a claim on that credit, which a late event could take back.
            if allocate(&costs, &self.credit)?.returns_until > cut {
                return Ok(());
            }
            let later = self.credit.settlements.split_off(kept);
            let Allocation { owed, left, .. } = allocate(&costs[..count], &self.credit)?;
            self.credit.settlements = later;
            self.credit.grants.iter_mut().zip(left).for_each(|(grant, left)| grant.left = left);
            for (cost, owed) in costs.iter().zip(owed).filter(|(cost, _)| cost.window == Window::ENDLESS) {
                self.earlier = self.earlier + Paid { cost: cost.amount, paid: cost.amount - owed };
            }
            self.slices.drain(..count);
        }
        let first = self.slices.first().map_or(horizon, |slice| slice.range.start.min(horizon));
        let Credit { grants, settlements } = &mut self.credit;
        let is_drawn = |number| settlements.iter().any(|it| it.draws().any(|draw| draw.grant == number));
        grants.retain(|grant| (grant.covers.end > first && !grant.left.is_zero()) || is_drawn(grant.number));
        self.fired.retain(|(window, _)| window.end > horizon);
        self.from = self.from.max(horizon);
        Ok(())
    }
}
