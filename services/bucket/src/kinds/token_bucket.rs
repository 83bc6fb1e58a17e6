//! Tokens that come back evenly. They are stored as a double, so the twins take the same steps in the same order.

use serde::{Deserialize, Serialize};
use snug_base::time::{Micros, SECOND};

use super::algorithm::Algorithm;
use crate::outcome::is_time;
use crate::rule::{CENTURY_SECONDS, MAX_WINDOW_SECONDS};
use crate::{Blocked, ChargeId, Limits, Policy, Reading};

/// What a bucket holds at one time.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Level {
    /// Below zero, a debt.
    pub tokens: f64,
    pub at: Micros,
    pub policy: Policy,
    pub burst: u32,
}

impl Level {
    pub(super) fn full(policy: Policy, burst: u32, now: Micros) -> Self {
        Self { tokens: burst.into(), at: now, policy, burst }
    }

    /// The level at `now`. Time before a change of limits refills at the old rate, and time run backwards at none.
    pub(super) fn read(mut self, policy: Policy, burst: u32, now: Micros) -> Self {
        let now = now.max(self.at);
        if policy.since >= self.policy.since {
            if policy.limits != self.policy.limits || burst != self.burst {
                let change = policy.since.clamp(self.at, now);
                self.tokens = self.refilled(change - self.at).max(deepest_debt(policy.limits));
                self.at = change;
            }
            self.policy = policy;
            self.burst = burst;
        }
        Self { tokens: self.refilled(now - self.at), at: now, ..self }
    }

    pub(super) fn has_terms_of(&self, other: &Self) -> bool {
        self.policy == other.policy && self.burst == other.burst
    }

    /// Multiplying first keeps round figures exact.
    fn refilled(&self, elapsed: Micros) -> f64 {
        let limits = self.policy.limits;
        f64::from(self.burst).min(self.tokens + elapsed as f64 * f64::from(limits.max) / limits.window() as f64)
    }

    /// When it will hold `tokens`.
    fn time_of(&self, tokens: u32) -> Micros {
        let limits = self.policy.limits;
        let wanted = f64::from(tokens);
        let wait = ((wanted - self.tokens).max(0.0) * limits.window() as f64 / f64::from(limits.max)).ceil() as Micros;
        let wait = wait.min(Micros::from(CENTURY_SECONDS) * SECOND);
        // Rounding can leave the refill a hair short, and one more microsecond always outweighs it.
        let short = self.refilled(wait) < wanted;
        self.at + wait + Micros::from(short)
    }
}

fn deepest_debt(limits: Limits) -> f64 {
    -f64::from(MAX_WINDOW_SECONDS) * f64::from(limits.max) / f64::from(limits.window)
}

impl Algorithm for Level {
    fn has_room(&self, need: u32) -> bool {
        self.tokens >= need.into()
    }

    fn room_at(&self, need: u32) -> Option<Micros> {
        (need <= self.burst).then(|| self.time_of(need))
    }

    /// It gives up what would overflow by then, or those who wait for another bucket would all pass this one at once.
    fn wait_for(&mut self, turn: Micros) -> Option<Micros> {
        let limits = self.policy.limits;
        let refill = (turn - self.at) as f64 * f64::from(limits.max) / limits.window() as f64;
        self.tokens = self.tokens.min(f64::from(self.burst) - refill);
        Some(turn)
    }

    fn take(&mut self, amount: u32, _: ChargeId) -> Option<Micros> {
        self.tokens = (self.tokens - f64::from(amount)).max(deepest_debt(self.policy.limits));
        None
    }

    fn give(&mut self, amount: u32, _: ChargeId) -> Option<Micros> {
        self.tokens = (self.tokens + f64::from(amount)).min(self.burst.into());
        None
    }

    fn fill(&mut self) {
        self.tokens = self.burst.into();
    }

    fn report(&self, lacked: Option<u32>) -> Reading {
        Reading {
            capacity: self.burst,
            window_seconds: self.policy.limits.seconds_to_regain(self.burst),
            remaining: self.tokens as u32,
            clear_at: self.time_of(self.burst),
            blocked: lacked.map(|need| self.room_at(need).map_or(Blocked::Forever, Blocked::Until)),
            stamp: 0,
            entry_ends_at: None,
        }
    }

    fn life_seconds(&self, _: Micros) -> u32 {
        let Limits { max, window } = self.policy.limits;
        let filling = ((f64::from(self.burst) - self.tokens) * f64::from(window) / f64::from(max)).ceil();
        (filling as u32).clamp(window, CENTURY_SECONDS)
    }

    fn is_sound(&self) -> bool {
        let limits = self.policy.limits;
        Limits::new(limits.max.into(), limits.window.into()).is_ok()
            && (deepest_debt(limits)..=self.burst.into()).contains(&self.tokens)
            && is_time(self.at)
    }
}
