//! What a limit allows.

use std::ops::Range;

use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use snug_api::{Result, text, zone};
use snug_base::time::{DAY_SECONDS, Micros, SECOND};

pub(crate) const MAX_WINDOW_SECONDS: u32 = 366 * DAY_SECONDS;
/// The most that any wait or any key's life is counted as. Times then stay exact as doubles.
pub(crate) const CENTURY_SECONDS: u32 = 100 * MAX_WINDOW_SECONDS;

/// An algorithm, with its numbers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rule {
    TokenBucket { policy: Policy, burst: u32 },
    FixedWindow { policy: Policy, calendar: Calendar },
    SlidingWindow(Limits),
    Concurrency(Limits),
}

/// So many in so long. Neither can be zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    pub(crate) max: u32,
    pub(crate) window: u32,
}

/// Limits, and when they were set. Of a bucket's two policies the later holds, so a stale replica cannot cut a bucket down.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Policy {
    pub limits: Limits,
    pub since: Micros,
}

/// Four starts of windows in a row. Before and after them, each window has the limit's own length.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Calendar(pub(crate) [Micros; 4]);

impl Rule {
    /// A token bucket whose capacity is what it regains in a window.
    pub fn bucket(policy: Policy) -> Self {
        Self::TokenBucket { policy, burst: policy.limits.max }
    }

    pub(crate) fn limits(&self) -> Limits {
        match *self {
            Self::TokenBucket { policy, .. } | Self::FixedWindow { policy, .. } => policy.limits,
            Self::SlidingWindow(limits) | Self::Concurrency(limits) => limits,
        }
    }
}

impl Limits {
    /// The most that a sliding window or a set of slots may allow, since it keeps an entry for each charge.
    pub const MAX_ENTRIES: u32 = 1000;
    pub const MAX_REQUESTS: u32 = 1_000_000_000;

    pub fn new(max_requests: i64, window_seconds: i64) -> Result<Self> {
        Ok(Self {
            max: text::number("max_requests", max_requests, 1..=Self::MAX_REQUESTS)?,
            window: text::number("window_seconds", window_seconds, 1..=MAX_WINDOW_SECONDS)?,
        })
    }

    pub fn max_requests(self) -> u32 {
        self.max
    }

    pub fn window_seconds(self) -> u32 {
        self.window
    }

    /// How long a bucket takes to regain this many tokens.
    pub fn seconds_to_regain(self, tokens: u32) -> u32 {
        let seconds = (u64::from(tokens) * u64::from(self.window)).div_ceil(self.max.into());
        seconds.min(CENTURY_SECONDS.into()) as u32
    }

    pub(crate) fn window(self) -> Micros {
        Micros::from(self.window) * SECOND
    }
}

impl Calendar {
    /// Windows start at multiples of their length from 1970.
    pub const EPOCH: Self = Self([0; 4]);

    /// The zone's days. Redis knows no zones and has a clock of its own, so it is given yesterday and tomorrow too.
    pub fn days(zone: &TimeZone, now: Micros) -> Self {
        let today = zone::day(now, zone);
        Self([zone::day(today.start - 1, zone).start, today.start, today.end, zone::day(today.end, zone).end])
    }

    pub(crate) fn window(self, at: Micros, length: Micros) -> Range<Micros> {
        let Self(starts @ [first, .., last]) = self;
        let listed = starts.windows(2).map(|pair| pair[0]..pair[1]).find(|window| window.contains(&at));
        listed.unwrap_or_else(|| {
            let start = at - (at - if at < first { first } else { last }).rem_euclid(length);
            start..start + length
        })
    }
}
