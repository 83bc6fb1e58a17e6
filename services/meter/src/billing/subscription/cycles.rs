//! When cycles and terms turn, and how they are shared out.

use jiff::ToSpan;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use snug_api::zone::local;
use snug_base::time::{Micros, SECOND};

use crate::values::amount::Amount;
use crate::values::calendar::Window;

/// Cycles that turn on one anchor, or a trial's one. It lasts until the next run.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Run {
    pub from: Micros,
    /// A trial's is for the run that follows it.
    pub anchor: Micros,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trial_end: Option<Micros>,
}

#[derive(Clone, Copy)]
pub struct Cycle {
    pub span: Window,
    /// As it would be if it had not begun late, or been cut short.
    pub(super) whole: Window,
    pub(super) run: Run,
}

impl Run {
    /// The whole stretch of `length` cycles around `at`, where such stretches are counted from `first`.
    pub fn around(self, at: Micros, first: Micros, length: i32) -> Window {
        if let Some(end) = self.trial_end {
            return Window { start: self.from, end };
        }
        let months = self.months_until(at);
        let start = if length == 1 { months } else { months - (months - self.months_until(first)).rem_euclid(length) };
        Window { start: self.turn(start), end: self.turn(start + length) }
    }

    /// The first time after `at` at which its anchor turns.
    pub fn next_turn(self, at: Micros) -> Micros {
        self.turn(self.months_until(at) + 1)
    }

    /// Whether cycles from this anchor would be the same.
    pub fn turns_on(self, anchor: Micros) -> bool {
        let [own, other] = [self.anchor, anchor].map(|at| local(at, &TimeZone::UTC));
        (own.day(), own.time()) == (other.day(), other.time())
    }

    /// The anchor that was given with a trial, if one was.
    pub fn anchor_after_trial(self) -> Option<Micros> {
        self.trial_end.filter(|&end| end != self.anchor).map(|_| self.anchor)
    }

    fn months_until(self, at: Micros) -> i32 {
        let [anchor, date] = [self.anchor, at].map(|at| local(at, &TimeZone::UTC));
        let months = i32::from(date.year() - anchor.year()) * 12 + i32::from(date.month() - anchor.month());
        months - i32::from(self.turn(months) > at)
    }

    /// Always counted from the anchor, so that a short month does not move the later ones.
    fn turn(self, months: i32) -> Micros {
        let turn = local(self.anchor, &TimeZone::UTC).checked_add(months.months());
        turn.expect("the calendar covers all of 1970 to 9000").timestamp().as_microsecond()
    }
}

/// The share of an amount for `whole` that falls to `part`, by the second. The seconds of neighbouring parts add up.
pub(super) fn share(amount: Amount, part: Window, whole: Window) -> Amount {
    let seconds = |at: Micros| (at - whole.start) / SECOND;
    amount.share(seconds(part.end) - seconds(part.start), seconds(whole.end))
}
