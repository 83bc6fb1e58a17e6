//! What each cycle gives and asks: the sum of each package's share of it.

use std::collections::BTreeMap;

use snug_base::time::Micros;

use super::cycles::{Cycle, share};
use super::timeline::{Held, Timeline};
use crate::values::amount::Amount;
use crate::values::calendar::{DAY, Window};
use crate::values::grant::{CycleGrant, Grant};
use crate::values::money::{Currency, Money};
use crate::values::names::{Key, MetricId};

const LONGEST_CYCLE: Micros = 31 * DAY;

/// What a cycle's statement has besides usage and fees.
pub struct CycleTerms {
    /// All of its packages have the same.
    pub currency: Currency,
    /// Rounded.
    pub minimum: Money,
    /// It pays what usage falls short of that.
    pub wallet: Option<MetricId>,
    pub waives_usage: bool,
}

impl Timeline {
    pub fn has_credit(&self, metric: MetricId) -> bool {
        self.versions().any(|held| held.offer.has_credit(metric))
    }

    pub fn has_minimum_on(&self, wallet: MetricId) -> bool {
        self.versions().any(|held| held.offer.wallet() == Some(wallet))
    }

    /// Its grants on a metric that cover any of a range, oldest first.
    pub fn grants(&self, metric: MetricId, range: Window) -> Vec<Grant> {
        let credits = self.versions().flat_map(|held| &held.offer.credits).filter(|it| it.metric.id == metric);
        let Some(rollover) = credits.map(|credit| credit.rollover_cycles).max() else { return Vec::new() };
        // A trial can be longer than any month, and there is only one.
        let trial = self.history.runs.iter().find_map(|run| Some(run.trial_end? - run.from)).filter(|_| rollover > 0);
        let start = range.start - Micros::from(rollover) * LONGEST_CYCLE - trial.unwrap_or(0);
        let grants = self.cycles(Window { start, ..range }).flat_map(|cycle| self.grants_of(cycle, metric));
        grants.filter(|grant| grant.covers().end > range.start).collect()
    }

    /// The one with a key, if its cycle has begun.
    pub fn grant(&self, metric: MetricId, key: &Key, now: Micros) -> Option<Grant> {
        let start = CycleGrant::start_in(key).filter(|&start| start <= now.max(self.changed_at()))?;
        self.grants_of(self.cycle(start), metric).find(|grant| grant.key == *key)
    }

    /// `None` for a period that is no cycle, or has no package.
    pub fn terms_of(&self, period: Window) -> Option<CycleTerms> {
        let cycle = Some(self.cycle(period.start)).filter(|cycle| cycle.span == period)?;
        let held = || self.spans(period).filter_map(|(span, held)| Some((span.within(period)?, held?.offer)));
        let minimums = || held().filter_map(|(part, offer)| Some((part, offer, offer.minimum.as_ref()?.amount)));
        let minimum = minimums().map(|(part, _, amount)| share(amount.0, part, cycle.whole)).sum();
        let currency = held().last()?.1.currency.clone();
        Some(CycleTerms {
            minimum: currency.round(Money(minimum)),
            wallet: minimums().last().and_then(|(_, offer, _)| offer.wallet()),
            waives_usage: self.spans(period).all(|(_, held)| held.is_some_and(|held| held.offer.waives_usage)),
            currency,
        })
    }

    /// One for each length of rollover.
    fn grants_of(&self, cycle: Cycle, metric: MetricId) -> impl Iterator<Item = Grant> {
        let mut sums = BTreeMap::<u32, (Amount, Vec<&str>)>::new();
        for (span, phase) in self.phases(cycle.span) {
            let Some(Held { choice, package, offer }) = phase.choice.map(|choice| self.of(choice)) else { continue };
            let runs_on = phase.keeps_credit || (cycle.run.trial_end.is_some() && span.end >= cycle.span.end);
            let end = if runs_on { cycle.whole.end } else { span.end.min(cycle.span.end) };
            let part = Window { start: span.start.max(cycle.span.start), end };
            for credit in offer.credits.iter().filter(|credit| credit.metric.id == metric) {
                let whole = Amount::from(credit.units).times(if credit.per_seat { choice.seats } else { 1 });
                let (units, packages) = sums.entry(credit.rollover_cycles).or_default();
                *units += share(whole, part, cycle.whole);
                packages.extend((!packages.contains(&&*package.id)).then_some(&*package.id));
            }
        }
        sums.into_iter().filter(|(_, (units, _))| !units.is_zero()).map(move |(rollover_cycles, (units, packages))| {
            Grant::from(CycleGrant {
                start: cycle.span.start,
                usual_expiry: (0..rollover_cycles).fold(cycle.span.end, |at, _| cycle.run.next_turn(at)),
                rollover_cycles,
                // Thirds that are each cut off at the last place still make a whole.
                units: (units + Amount::SLACK).rounded_down(),
                expires_at: self.rollover_end(cycle.span.end, rollover_cycles),
                description: format!("Included in {}", packages.join(", ")),
            })
        })
    }

    /// Some more cycles on, but no longer than the customer has a package.
    fn rollover_end(&self, start: Micros, cycles: u32) -> Micros {
        let end = (0..cycles).fold(start, |at, _| self.cycle(at).span.end);
        let without_package = self.spans(Window { start, end }).find(|(_, held)| held.is_none());
        without_package.map_or(end, |(span, _)| span.start.max(start))
    }
}
