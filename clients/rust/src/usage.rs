//! Amounts, and what they are of.

use std::collections::{BTreeMap, BTreeSet};
use std::iter::repeat_n;

use bigdecimal::BigDecimal;
use hashlink::LinkedHashMap;

use crate::id::{Id, user_id};
use crate::proto::meter::{Event, ReservedEvent};

/// Longer than any that Snug takes, so that no text makes a sum slow.
const MAX_SUMMED_BYTES: usize = 64;

/// An integer, or a decimal as text. There is no way from a float, which could not say 0.1.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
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
    /// `None` unless it is a plain decimal. Snug judges anything else.
    fn decimal(&self) -> Option<BigDecimal> {
        let is_plain = self.0.len() <= MAX_SUMMED_BYTES && self.0.chars().all(|c| c.is_ascii_digit() || c == '.');
        is_plain.then(|| self.0.parse().ok())?
    }
}

/// Some units of a metric.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Usage {
    metric: String,
    units: Amount,
    dimensions: BTreeMap<String, String>,
}

impl Usage {
    pub fn new(metric: impl Into<String>, units: impl Into<Amount>) -> Self {
        Self { metric: metric.into(), units: units.into(), dimensions: BTreeMap::new() }
    }

    /// One event of a metric that counts events.
    pub fn one(metric: impl Into<String>) -> Self {
        Self::new(metric, Amount::default())
    }

    pub fn dimension(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.dimensions.insert(name.into(), value.into());
        self
    }

    /// An event of that user's, to record. An empty user is an error, which goes to the callback.
    pub fn user<Kind>(self, user: impl Id<Kind>) -> Event {
        Event { user_id: user_id(user), ..self.into() }
    }
}

/// How often each usage was added, so that a stream which adds a token at a time takes little memory.
#[derive(Default)]
pub(crate) struct Tally(LinkedHashMap<Usage, usize>);

impl Tally {
    pub fn add(&mut self, usage: Usage) {
        *self.0.entry(usage).or_insert(0) += 1;
    }

    /// One for each event.
    pub fn usages(&self) -> impl Iterator<Item = &Usage> {
        self.0.iter().flat_map(|(usage, &times)| repeat_n(usage, times))
    }

    pub fn metrics(&self) -> BTreeSet<String> {
        self.0.keys().map(|usage| usage.metric.clone()).collect()
    }

    /// Leaves the metric one event for each set of dimensions.
    pub fn sum(&mut self, metric: &str) {
        let mut sums = BTreeMap::<_, BigDecimal>::new();
        for (usage, times) in std::mem::take(&mut self.0) {
            match usage.units.decimal().filter(|_| usage.metric == metric) {
                Some(units) => *sums.entry(usage.dimensions).or_default() += units * BigDecimal::from(times as u64),
                None => _ = self.0.insert(usage, times),
            }
        }
        for (dimensions, sum) in sums {
            self.add(Usage { metric: metric.to_owned(), units: Amount(sum.to_plain_string()), dimensions });
        }
    }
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
