//! Finds the rate that holds for some usage.

use serde::{Deserialize, Serialize};
use snug_api::zone::END_OF_TIME;
use snug_base::time::Micros;

use crate::values::calendar::Window;
use crate::values::dimensions::Dimensions;
use crate::values::history::{Dated, PriceHistory};
use crate::values::metric::Metric;
use crate::values::money::Currency;
use crate::values::names::MetricId;
use crate::values::price::StoredPrice;
use crate::values::rate::Rate;
use crate::values::tally::Tally;
use crate::values::tariff::Tariff;

/// The prices that hold for a user.
#[derive(Clone, Copy)]
pub struct Prices<'a> {
    pub metric: &'a Metric,
    pub own: Option<&'a PriceHistory>,
    /// Those of the packages that its customer has been on.
    pub package: Option<&'a PriceHistory>,
}

/// One rule of one price. Those whose steps count together sort together, in order of time.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Quote {
    pub source: MetricId,
    pub when: Dimensions,
    /// The last change to any of the histories.
    since: Option<Micros>,
    pub origin: Origin,
    /// The start of its price.
    pub from: Option<Micros>,
    pub currency: Currency,
    pub rate: Rate,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Origin {
    /// The event arrived before the opening price, under this one.
    Stored,
    /// A change left no price for an event that was timed ahead, or for a hold.
    Kept,
    Metric,
    Package,
    Own,
}

impl Quote {
    pub fn is_of_the_price_of(&self, other: &Self) -> bool {
        (self.origin, self.from, &self.rate) == (other.origin, other.from, &other.rate)
    }
}

impl<'a> Prices<'a> {
    /// For one who has no others.
    pub fn of(metric: &'a Metric) -> Self {
        Self { metric, own: None, package: None }
    }

    pub fn quote(self, at: Micros, dimensions: &Dimensions, stored: &StoredPrice) -> Option<Quote> {
        self.before_metric(at, dimensions, || self.of_metric(at, dimensions, stored))
    }

    fn of_metric(self, at: Micros, dimensions: &Dimensions, stored: &StoredPrice) -> Option<Quote> {
        let listed = self.find(&self.metric.prices, Origin::Metric, at, dimensions);
        let origin = match &listed {
            _ if self.metric.prices.is_as_stored(at) => Origin::Stored,
            None if at >= self.metric.prices.keeps_from => Origin::Kept,
            _ => return listed,
        };
        let (price, currency) = stored.read()?;
        listed.filter(|quote| quote.rate.highest() == price && quote.currency == currency).or_else(|| {
            let (source, since, rate) = (self.metric.id, self.since(at), Rate::PerUnit(price));
            Some(Quote { source, when: Dimensions::NONE, since, origin, from: None, currency, rate })
        })
    }

    /// For a part of a range. Usage that does not add up is one figure, and takes the last price that was in force.
    pub fn quote_in(self, range: Window, now: Micros, Tally { at, dimensions, price, .. }: &Tally) -> Option<Quote> {
        if self.metric.definition.adds_up() {
            return self.quote(*at, dimensions, price);
        }
        let last = if range.end >= END_OF_TIME { now } else { range.end - 1 };
        let ends = self.cuts().filter(|&cut| range.start < cut && cut <= last).map(|cut| cut - 1);
        let is_priced = |&at: &Micros| self.listed(at, dimensions).is_some();
        match ends.filter(is_priced).max() {
            Some(end) if !is_priced(&last) => self.listed(end, dimensions),
            _ => self.quote(last, dimensions, price),
        }
    }

    /// What the histories say.
    pub fn listed(self, at: Micros, dimensions: &Dimensions) -> Option<Quote> {
        self.before_metric(at, dimensions, || self.find(&self.metric.prices, Origin::Metric, at, dimensions))
    }

    /// Tries a user's own price, then its package's, and then `last`.
    fn before_metric(self, at: Micros, dimensions: &Dimensions, last: impl FnOnce() -> Option<Quote>) -> Option<Quote> {
        let of_package = || self.first(self.package, Origin::Package, at, dimensions, last);
        self.first(self.own, Origin::Own, at, dimensions, of_package)
    }

    /// Tries one history, and then `next`. A factor scales whichever price that gives.
    fn first(
        self,
        history: Option<&PriceHistory>,
        origin: Origin,
        at: Micros,
        dimensions: &Dimensions,
        next: impl FnOnce() -> Option<Quote>,
    ) -> Option<Quote> {
        let Some(history) = history else { return next() };
        match history.at(at).tariff.and_then(Tariff::factor) {
            Some(factor) => next().map(|quote| Quote { rate: quote.rate.scaled(factor), ..quote }),
            None => self.find(history, origin, at, dimensions).or_else(next),
        }
    }

    fn find(self, history: &PriceHistory, origin: Origin, at: Micros, dimensions: &Dimensions) -> Option<Quote> {
        let Dated { from, tariff } = history.at(at);
        let (when, rate) = tariff?.rule_for(dimensions)?;
        let (source, since, currency) = (self.metric.id, self.since(at), tariff?.currency().clone());
        Some(Quote { source, when: when.clone(), since, origin, from, currency, rate: rate.clone() })
    }

    /// With `or_own`, a user's own price or its package's is stored where the metric has none.
    pub fn to_store(self, at: Micros, dimensions: &Dimensions, or_own: bool) -> StoredPrice {
        let price =
            |tariff: &Tariff| Some(StoredPrice::new(tariff.rule_for(dimensions)?.1.highest(), tariff.currency()));
        let own = self.own.into_iter().chain(self.package).filter(|_| or_own).filter_map(|own| own.at(at).tariff);
        self.metric.prices.to_store(at).into_iter().chain(own).find_map(price).unwrap_or_default()
    }

    /// The parts of a range, in each of which all usage has the same prices.
    pub fn spans(self, range: Window, more_cuts: impl Iterator<Item = Micros>) -> Vec<Window> {
        if self.metric.definition.adds_up() { range.split(self.cuts().chain(more_cuts)) } else { vec![range] }
    }

    /// The earliest time whose usage may have another price than it had at a version of the catalog.
    pub fn revised_since(self, version: Micros) -> Option<Micros> {
        self.histories().filter_map(|history| history.revisions.since(version)).min()
    }

    pub fn histories(&self) -> impl Iterator<Item = &PriceHistory> {
        [&*self.metric.prices].into_iter().chain(self.own).chain(self.package)
    }

    pub fn cuts(&self) -> impl Iterator<Item = Micros> {
        self.histories().flat_map(PriceHistory::cuts)
    }

    fn since(self, at: Micros) -> Option<Micros> {
        self.histories().filter_map(|history| history.at(at).from).max()
    }
}
