//! A bucket's arithmetic. `remote/decide.lua` takes the same floating-point steps, in the same order.

use serde::{Deserialize, Serialize};
use snug_runtime::time::{DAY_SECONDS, Micros, SECOND};
use snug_runtime::{Result, text};

/// From 1970 until far enough ahead, with room to add any window.
pub(crate) fn is_time(time: Micros) -> bool {
    (0..1 << 60).contains(&time)
}

/// A capacity, and the time that an empty bucket takes to fill. Neither can be zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    pub(crate) max: u32,
    pub(crate) window: u32,
}

impl Limits {
    pub fn new(max_requests: i64, window_seconds: i64) -> Result<Self> {
        Ok(Self {
            max: text::number("max_requests", max_requests, 1..=1_000_000_000)?,
            window: text::number("window_seconds", window_seconds, 1..=366 * DAY_SECONDS)?,
        })
    }

    pub fn max_requests(self) -> u32 {
        self.max
    }

    pub fn window_seconds(self) -> u32 {
        self.window
    }

    fn window(self) -> Micros {
        Micros::from(self.window) * SECOND
    }

    /// Multiplying first keeps round figures exact.
    fn refill(self, tokens: f64, elapsed: Micros) -> f64 {
        let max = f64::from(self.max);
        max.min(tokens + elapsed as f64 * max / self.window() as f64)
    }
}

/// Limits, and when they were set. Of two policies the later holds, so a stale replica cannot cut a bucket down.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Policy {
    pub limits: Limits,
    pub since: Micros,
}

/// What a bucket holds at one time.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Level {
    pub(crate) tokens: f64,
    pub(crate) at: Micros,
    /// The time of the last charge. It rises with each, even within one microsecond, so it names that charge.
    pub stamp: Micros,
    pub policy: Policy,
}

impl Level {
    pub(crate) fn full(policy: Policy, now: Micros) -> Self {
        Self { tokens: policy.limits.max.into(), at: now, stamp: 0, policy }
    }

    /// The level at `now`. Time before a change of limits refills at the old rate, and time run backwards at none.
    pub(crate) fn advanced(mut self, policy: Policy, now: Micros) -> Self {
        let now = now.max(self.at);
        if policy.since >= self.policy.since {
            if policy.limits != self.policy.limits {
                let change = policy.since.clamp(self.at, now);
                self.tokens = self.policy.limits.refill(self.tokens, change - self.at);
                self.at = change;
            }
            self.policy = policy;
        }
        Self { tokens: self.policy.limits.refill(self.tokens, now - self.at), at: now, ..self }
    }

    /// Whether the arithmetic here could have made it, and so can go on from it.
    pub(crate) fn is_sound(&self) -> bool {
        let Limits { max, window } = self.policy.limits;
        max > 0 && window > 0 && (0.0..=max.into()).contains(&self.tokens) && is_time(self.at) && is_time(self.stamp)
    }

    pub fn capacity(&self) -> u32 {
        self.policy.limits.max
    }

    /// Whole tokens.
    pub fn remaining(&self) -> u32 {
        self.tokens as u32
    }

    pub fn full_at(&self) -> Micros {
        self.time_of(self.capacity().into())
    }

    /// When the bucket will hold `tokens`, or `None` if it is too small ever to.
    pub fn holds_at(&self, tokens: u32) -> Option<Micros> {
        (tokens <= self.capacity()).then(|| self.time_of(tokens.into()))
    }

    fn time_of(&self, wanted: f64) -> Micros {
        let limits = self.policy.limits;
        let wait = ((wanted - self.tokens).max(0.0) * limits.window() as f64 / f64::from(limits.max)).ceil() as Micros;
        // Rounding can leave the refill a hair short, and one more microsecond always outweighs it.
        let short = limits.refill(self.tokens, wait) < wanted;
        self.at + wait + Micros::from(short)
    }
}
