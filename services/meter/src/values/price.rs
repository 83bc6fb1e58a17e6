//! What a unit costs, and when.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use snug_runtime::time::Micros;
use snug_runtime::{Error, Result};

use super::decimal;
use super::money::{Currency, Money};
use super::units::Units;

/// Cheap to clone, since every event carries one.
#[derive(Clone, Debug, PartialEq)]
pub struct Price(Arc<Spelled>);

#[derive(Debug, PartialEq)]
struct Spelled {
    per_unit: Money,
    stored: String,
}

impl Price {
    fn new(per_unit: Money) -> Self {
        let stored = format!("{} {}", per_unit.figure(), per_unit.currency().name());
        Self(Arc::new(Spelled { per_unit, stored }))
    }

    pub fn parse(per_unit: &str, currency: &str) -> Result<Self> {
        let currency = Currency::new(currency)?;
        Ok(Self::new(Money::new(decimal::parse("per_unit", per_unit, 18)?, currency)))
    }

    pub fn per_unit(&self) -> &Money {
        &self.0.per_unit
    }

    pub fn cost(&self, units: Units) -> Money {
        self.per_unit().times(&units.to_decimal())
    }

    /// The price of a unit, a space and the currency; or empty. It is part of a rollup's key, so it has one spelling.
    pub fn stored(price: Option<&Self>) -> &str {
        price.map_or("", |price| &price.0.stored)
    }

    pub fn from_stored(text: &str) -> Result<Option<Self>> {
        let read = || {
            let (per_unit, currency) = text.split_once(' ')?;
            Some(Self::new(Money::new(per_unit.parse().ok()?, Currency::new(currency).ok()?)))
        };
        let unreadable = || Error::internal(format_args!("the stored price {text:?} cannot be read"));
        (!text.is_empty()).then(|| read().ok_or_else(unreadable)).transpose()
    }
}

/// The changes of a metric's price. It is empty while the metric has the price that it was made with.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct PriceHistory {
    /// The metric's first price. An event that arrives now, and is timed before every change, gets it.
    #[serde(with = "as_stored")]
    first: Option<Price>,
    /// Oldest first.
    changes: Vec<PriceChange>,
}

#[derive(Clone, Serialize, Deserialize)]
struct PriceChange {
    from: Micros,
    #[serde(with = "as_stored")]
    price: Option<Price>,
}

/// A stretch of time, and how its events are priced.
pub struct PricedRange<'a> {
    pub range: Range<Micros>,
    pub pricing: Pricing<'a>,
}

#[derive(Clone, Copy)]
pub enum Pricing<'a> {
    /// Each event has the price that was stored with it.
    AsStored,
    /// All have this one, even those that were accepted ahead of their time, before it was set.
    All(Option<&'a Price>),
}

impl PriceHistory {
    /// `at` is later than every earlier change.
    pub fn note(&mut self, at: Micros, before: Option<&Price>, after: Option<&Price>) {
        if before == after {
            return;
        }
        if self.changes.is_empty() {
            self.first = before.or(after).cloned();
        }
        self.changes.push(PriceChange { from: at, price: after.cloned() });
    }

    /// Takes in a change that a replica of 0.1.0 made, which keeps no history.
    pub fn catch_up(&mut self, at: Micros, current: Option<&Price>) {
        if self.changes.last().is_some_and(|last| last.price.as_ref() != current) {
            self.changes.push(PriceChange { from: at, price: current.cloned() });
        }
    }

    /// The price to store with an event. `current` is the metric's.
    pub fn price_at<'a>(&'a self, at: Micros, current: Option<&'a Price>) -> Option<&'a Price> {
        match self.changes.iter().rfind(|change| change.from <= at) {
            Some(change) => change.price.as_ref(),
            None => self.first.as_ref().or(current),
        }
    }

    /// Cuts a range where the price changes.
    pub fn cut(&self, range: &Range<Micros>) -> Vec<PricedRange<'_>> {
        let mut parts = Vec::new();
        let mut rest = PricedRange { range: range.clone(), pricing: Pricing::AsStored };
        for change in self.changes.iter().take_while(|change| change.from < range.end) {
            if change.from > rest.range.start {
                parts.push(PricedRange { range: rest.range.start..change.from, pricing: rest.pricing });
                rest.range.start = change.from;
            }
            rest.pricing = Pricing::All(change.price.as_ref());
        }
        parts.push(rest);
        parts
    }
}

/// For serde: a price, or none, as its stored text.
pub mod as_stored {
    use serde::{Deserialize, Deserializer, Serializer, de::Error};

    use super::Price;

    pub fn serialize<S: Serializer>(price: &Option<Price>, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(Price::stored(price.as_ref()))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Price>, D::Error> {
        Price::from_stored(&String::deserialize(from)?).map_err(D::Error::custom)
    }
}
