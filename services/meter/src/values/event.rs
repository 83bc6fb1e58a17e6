//! Usage events.

use snug_base::time::{Micros, SECOND};

use super::dimensions::Dimensions;
use super::metric::Aggregation;
use super::names::{Author, Key};
use super::price::StoredPrice;
use super::sources::Feeds;
use super::units::Units;

/// How far ahead an event can be timed.
pub const MAX_LEAD: Micros = 5 * 60 * SECOND;

#[derive(Clone, Debug)]
pub struct Event {
    pub key: Key,
    pub at: Micros,
    pub units: Units,
    pub dimensions: Dimensions,
    pub allow_overage: bool,
}

impl Event {
    /// Whether the two would come to the same usage.
    pub fn measures_as(&self, other: &Self) -> bool {
        self.units == other.units && self.dimensions == other.dimensions
    }
}

/// An accepted event.
#[derive(Clone, Debug)]
pub struct Recorded {
    pub event: Event,
    pub author: Author,
    pub price: StoredPrice,
    pub feeds: Feeds,
    pub rank: Rank,
    pub voided: bool,
}

impl Recorded {
    /// Whether recording an event would change nothing but its author.
    pub fn is(&self, event: &Event, voided: bool) -> bool {
        self.event.measures_as(event) && self.event.at == event.at && self.voided == voided
    }
}

/// Text whose order is the order of events under `max` or `latest`, so that SQL's `MAX` finds the winner.
///
/// It ends with the event's units, and is empty under other aggregations.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank(pub String);

const UNITS_DIGITS: usize = 25;

impl Rank {
    /// Of two events at one time, the later to be `written` is the latest.
    pub fn of(event: &Event, aggregation: Aggregation, written: Micros) -> Self {
        let units = event.units.billionths();
        Self(match aggregation {
            Aggregation::Max => format!("{units:0UNITS_DIGITS$}"),
            Aggregation::Latest => format!("{:018}{written:018}{units:0UNITS_DIGITS$}", event.at),
            Aggregation::Sum | Aggregation::Count | Aggregation::UniqueCount => String::new(),
        })
    }

    pub fn units(&self) -> Units {
        let digits = self.0.get(self.0.len().saturating_sub(UNITS_DIGITS)..);
        Units::from_billionths(digits.and_then(|digits| digits.parse().ok()).unwrap_or_default())
    }
}
