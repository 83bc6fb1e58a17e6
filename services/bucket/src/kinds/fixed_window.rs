//! A count that starts again with each window.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use snug_base::time::{Micros, ceil_seconds};

use super::algorithm::Algorithm;
use crate::outcome::is_time;
use crate::{Blocked, Calendar, ChargeId, Policy, Reading};

/// Far above any limit, and exact as a double.
const MAX_USED: i64 = 1 << 50;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct FixedWindow {
    policy: Policy,
    /// The latest time that it has seen. What is used counts for as long as this is in the current window.
    at: Micros,
    window: Range<Micros>,
    used: i64,
    /// `used` holds only the charges whose ids are above `floor` and up to `top`.
    floor: ChargeId,
    top: ChargeId,
    /// But not those in here. The subject's limits changed then, and it may have been on others for a while.
    gap: Range<ChargeId>,
    /// That of the newest policy under which it has been charged.
    since: Micros,
}

impl FixedWindow {
    pub(super) fn empty(policy: Policy, calendar: Calendar, now: Micros) -> Self {
        let window = calendar.window(now, policy.limits.window());
        Self { policy, at: now, window, used: 0, floor: 0, top: 0, gap: 0..0, since: 0 }
    }

    pub(super) fn read(&self, policy: Policy, calendar: Calendar, now: Micros) -> Self {
        let current = Self::empty(policy, calendar, now.max(self.at));
        let used = if self.at >= current.window.start { self.used } else { 0 };
        Self { used, floor: self.floor, top: self.top, gap: self.gap.clone(), since: self.since, ..current }
    }

    fn left(&self) -> i64 {
        i64::from(self.policy.limits.max) - self.used
    }
}

impl Algorithm for FixedWindow {
    fn has_room(&self, need: u32) -> bool {
        self.left() >= need.into()
    }

    fn take(&mut self, amount: u32, charge_id: ChargeId) -> Option<Micros> {
        if self.used == 0 {
            self.floor = self.top.max(charge_id - 1);
        } else if self.since < self.policy.since {
            // It has room for one gap, so it gives up what came before the last.
            self.floor = self.floor.max(self.gap.end - 1);
            self.gap = self.top + 1..charge_id;
        }
        self.since = self.since.max(self.policy.since);
        self.used = MAX_USED.min(self.used + i64::from(amount));
        self.top = self.top.max(charge_id);
        None
    }

    fn give(&mut self, amount: u32, charge_id: ChargeId) -> Option<Micros> {
        if self.floor < charge_id && charge_id <= self.top && !self.gap.contains(&charge_id) {
            self.used = (self.used - i64::from(amount)).max(0);
        }
        None
    }

    fn fill(&mut self) {
        self.used = 0;
    }

    fn report(&self, lacked: Option<u32>) -> Reading {
        Reading {
            capacity: self.policy.limits.max,
            window_seconds: self.policy.limits.window,
            remaining: self.left().max(0) as u32,
            clear_at: self.window.end,
            blocked: lacked.map(|need| {
                if need > self.policy.limits.max { Blocked::Forever } else { Blocked::Until(self.window.end) }
            }),
            stamp: 0,
            entry_ends_at: None,
        }
    }

    /// A whole window, in case the time zone changes, and until no charge in it can be refunded.
    fn life_seconds(&self, now: Micros) -> u32 {
        let length = self.window.end - self.window.start;
        ceil_seconds(self.top.max(self.at + length) - now) as u32
    }

    fn is_sound(&self) -> bool {
        let times = [self.at, self.window.end, self.floor, self.top, self.gap.end];
        (0..=MAX_USED).contains(&self.used) && times.into_iter().all(is_time)
    }
}
