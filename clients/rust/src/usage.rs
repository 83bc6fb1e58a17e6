//! Amounts, and what they are of.

use std::collections::BTreeMap;

use bigdecimal::BigDecimal;

use crate::proto::meter::{Event, ReservedEvent};

/// Longer than any that Snug takes, so that no text makes a sum slow.
const MAX_SUMMED_BYTES: usize = 64;

/// An integer, or a decimal as text. There is no way from a float, which could not say 0.1.
#[derive(Clone, Debug, Default)]
pub struct Amount(pub(crate) String);

macro_rules! amount_from {
    ($($source:ty),*) => {$(
        impl From<$source> for Amount {
            fn from(amount: $source) -> Self {
                Self(amount.to_string())
            }
        }
    )*};
}
amount_from!(i32, i64, u32, u64, usize, &str, String, BigDecimal);

impl Amount {
    /// `None` unless both are plain decimals. Snug judges anything else.
    fn plus(&self, other: &Self) -> Option<Self> {
        Some(Self((self.decimal()? + other.decimal()?).to_plain_string()))
    }

    fn decimal(&self) -> Option<BigDecimal> {
        let is_plain = self.0.len() <= MAX_SUMMED_BYTES && self.0.chars().all(|c| c.is_ascii_digit() || c == '.');
        is_plain.then(|| self.0.parse().ok())?
    }
}

/// Some units of a metric.
#[derive(Clone, Debug)]
pub struct Usage {
    metric: String,
    units: Amount,
    dimensions: BTreeMap<String, String>,
}

impl Usage {
    pub fn new(metric: impl Into<String>, units: impl Into<Amount>) -> Self {
        Self { metric: metric.into(), units: units.into(), dimensions: BTreeMap::new() }
    }

    /// One event of a metric that counts events. It has no units, so a hold never merges it with another.
    pub fn one(metric: impl Into<String>) -> Self {
        Self::new(metric, Amount::default())
    }

    pub fn dimension(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.dimensions.insert(name.into(), value.into());
        self
    }

    /// An event of that user's, to record.
    pub fn user(self, user: impl Into<String>) -> Event {
        Event { user_id: user.into(), ..self.into() }
    }

    fn kind(&self) -> (&str, &BTreeMap<String, String>) {
        (&self.metric, &self.dimensions)
    }
}

/// Adds up the units of each metric and dimensions.
pub(crate) fn summed(mut usages: Vec<Usage>) -> Vec<Usage> {
    usages.sort_by(|a, b| a.kind().cmp(&b.kind()));
    usages.dedup_by(|next, kept| {
        let sum = kept.units.plus(&next.units).filter(|_| kept.kind() == next.kind());
        sum.map(|sum| kept.units = sum).is_some()
    });
    usages
}

impl From<Usage> for Event {
    fn from(Usage { metric, units, dimensions }: Usage) -> Self {
        Self { metric, units: units.0, dimensions: dimensions.into_iter().collect(), ..Default::default() }
    }
}

impl From<Usage> for ReservedEvent {
    fn from(Usage { metric, units, dimensions }: Usage) -> Self {
        Self { metric, units: units.0, dimensions: dimensions.into_iter().collect(), ..Default::default() }
    }
}
