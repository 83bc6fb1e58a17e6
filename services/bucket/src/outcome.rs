//! What a store answers.

use serde::{Deserialize, Serialize};
use snug_base::time::{Micros, SECOND};

/// From 1970 until far enough ahead, with room to add any wait.
pub(crate) fn is_time(time: Micros) -> bool {
    (0..1 << 60).contains(&time)
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    /// The store's time when it decided.
    pub now: Micros,
    /// Whether the steps happened.
    pub applied: bool,
    /// Another request ran the operation, and this is its outcome.
    pub replayed: bool,
    /// One for each claim, in order; none if a [marker](crate::Once::Marker) stopped the operation.
    pub readings: Vec<Reading>,
}

/// A limit after a step.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    pub capacity: u32,
    /// For a bucket, the time that it takes to fill from empty.
    pub window_seconds: u32,
    pub remaining: u32,
    /// When the limit will hold nothing, if no more is taken.
    pub clear_at: Micros,
    pub blocked: Option<Blocked>,
    /// The turn of the last charge's operation. It rises with each, even within one microsecond, so it names that charge.
    pub stamp: Micros,
    /// When the entry that the step took, gave back or renewed ends, in a limit that keeps entries and had one.
    /// A bucket's only entry is a place in line, which ends at its turn.
    pub entry_ends_at: Option<Micros>,
}

/// How long a limit lacks the room that a claim needed. The longer is the greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Blocked {
    Until(Micros),
    /// The need is above the capacity.
    Forever,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counters {
    pub allowed: i64,
    pub denied: i64,
    pub refunded: i64,
}

impl Outcome {
    /// Whether steps that were decided could have given it.
    pub(crate) fn is_sound(&self) -> bool {
        let times = |reading: &Reading| [reading.clear_at, reading.stamp, reading.reset_at(self.now)];
        is_time(self.now) && self.readings.iter().flat_map(times).all(is_time)
    }
}

impl Reading {
    /// When what it lacked will fit, or else when it is clear. For what never will, it is a window from `now`.
    pub fn reset_at(&self, now: Micros) -> Micros {
        match self.blocked {
            None => self.clear_at,
            Some(Blocked::Until(time)) => time,
            Some(Blocked::Forever) => now + Micros::from(self.window_seconds) * SECOND,
        }
    }
}

impl Counters {
    /// Whether one stripe's can go on counting, and be added to all the others'.
    pub(crate) fn is_sound(&self) -> bool {
        [self.allowed, self.denied, self.refunded].iter().all(|count| (0..1 << 54).contains(count))
    }
}

impl std::iter::Sum for Counters {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |a, b| Self {
            allowed: a.allowed + b.allowed,
            denied: a.denied + b.denied,
            refunded: a.refunded + b.refunded,
        })
    }
}
