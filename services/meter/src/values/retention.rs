//! How far a metric's events have been dropped. Their sums stay.

use snug_api::{Error, Result, text};
use snug_base::time::Micros;

use super::calendar::{bucket_of, rfc3339};

const MAX_DAYS: u32 = 1_000_000;

/// Both times start a quarter hour, and never go back.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Horizon {
    /// Before it no event is added or voided, and no new bound divides a quarter hour that has usage.
    pub sealed_until: Micros,
    /// No later than that. Before it, the sums are split at each known bound, and no event is read.
    pub dropped_until: Micros,
}

pub fn retain_days(days: Option<i64>) -> Result<Option<u32>> {
    days.map(|days| text::number("retain_days", days, 1..=MAX_DAYS)).transpose()
}

impl Horizon {
    pub fn has_sealed(self, at: Micros) -> bool {
        at < self.sealed_until
    }

    pub fn has_dropped(self, at: Micros) -> bool {
        at < self.dropped_until
    }

    /// Whether usage could be counted up to a time only if the sums have been split there.
    pub fn needs_split(self, bound: Micros) -> bool {
        self.has_sealed(bound) && bound != bucket_of(bound)
    }

    /// The time of the sum that takes some usage. A hold can be committed in sealed time, and then gets a sum of its own,
    /// which is exact whatever the bounds.
    pub fn sum_time(self, at: Micros) -> Micros {
        if self.has_sealed(at) { at } else { bucket_of(at) }
    }

    /// `needed` says what it is that needs such an event.
    pub fn refusal(self, metric: &str, needed: &str) -> Error {
        let until = rfc3339(self.sealed_until);
        Error::invalid(format!("{needed}: retain_days has dropped the events of {metric:?} from before {until}"))
    }
}

pub fn being_dropped() -> Error {
    Error::unavailable("this needs events that retain_days is just dropping; try again shortly")
}
