//! A log of charges, each of which counts for one window from its own time.
//!
//! Slots are such a log too: its entries are the calls under way, which can ask for more time.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use snug_base::time::{Micros, ceil_seconds};

use super::algorithm::Algorithm;
use crate::outcome::is_time;
use crate::{Blocked, ChargeId, Limits, Reading};

/// Only forced charges make a log this long, and half of it is then theirs. They cannot be refunded, so they fill any
/// window until after the oldest entry ends, and that one can go.
pub(crate) const MAX_ENTRIES: usize = 2 * Limits::MAX_ENTRIES as usize;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SlidingWindow {
    limits: Limits,
    /// The latest time that it has seen.
    at: Micros,
    /// The sum of the entries.
    held: i64,
    /// In the order in which they end.
    entries: VecDeque<Entry>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Entry {
    charge_id: ChargeId,
    ends_at: Micros,
    amount: u32,
}

impl SlidingWindow {
    pub(super) fn empty(limits: Limits, now: Micros) -> Self {
        Self { limits, at: now, held: 0, entries: VecDeque::new() }
    }

    pub(super) fn read(&self, limits: Limits, now: Micros) -> Self {
        let mut log = Self { limits, at: now.max(self.at), ..self.clone() };
        while log.entries.front().is_some_and(|oldest| oldest.ends_at <= log.at) {
            log.drop_oldest();
        }
        log
    }

    fn drop_oldest(&mut self) {
        self.held -= self.entries.pop_front().map_or(0, |oldest| oldest.amount.into());
    }

    fn left(&self) -> i64 {
        i64::from(self.limits.max) - self.held
    }

    fn clear_at(&self) -> Micros {
        self.entries.back().map_or(self.at, |newest| newest.ends_at)
    }

    fn ready_at(&self, need: u32) -> Micros {
        let mut left = self.left();
        let mut time = self.at;
        for entry in &self.entries {
            if left >= need.into() {
                break;
            }
            left += i64::from(entry.amount);
            time = entry.ends_at;
        }
        time
    }
}

impl Algorithm for SlidingWindow {
    fn has_room(&self, need: u32) -> bool {
        self.left() >= need.into()
    }

    fn take(&mut self, amount: u32, charge_id: ChargeId) -> Option<Micros> {
        if amount == 0 {
            return None;
        }
        if self.entries.len() >= MAX_ENTRIES {
            self.drop_oldest();
        }
        let ends_at = self.at + self.limits.window();
        let place = self.entries.partition_point(|entry| entry.ends_at <= ends_at);
        self.entries.insert(place, Entry { charge_id, ends_at, amount });
        self.held += i64::from(amount);
        Some(ends_at)
    }

    fn give(&mut self, amount: u32, charge_id: ChargeId) -> Option<Micros> {
        let place = self.entries.iter().position(|entry| entry.charge_id == charge_id)?;
        let entry = self.entries[place];
        self.held -= i64::from(amount.min(entry.amount));
        if amount < entry.amount {
            self.entries[place].amount -= amount;
        } else {
            self.entries.remove(place);
        }
        Some(entry.ends_at)
    }

    fn renew(&mut self, charge_id: ChargeId) -> Option<Micros> {
        self.give(1, charge_id)?;
        self.take(1, charge_id)
    }

    fn fill(&mut self) {
        *self = Self::empty(self.limits, self.at);
    }

    fn report(&self, lacked: Option<u32>) -> Reading {
        let blocked =
            |need| if need > self.limits.max { Blocked::Forever } else { Blocked::Until(self.ready_at(need)) };
        Reading {
            capacity: self.limits.max,
            window_seconds: self.limits.window,
            remaining: self.left().max(0) as u32,
            clear_at: self.clear_at(),
            blocked: lacked.map(blocked),
            stamp: 0,
            entry_ends_at: None,
        }
    }

    /// A second more, since keys expire by a coarser clock than entries do.
    fn life_seconds(&self, now: Micros) -> u32 {
        ceil_seconds(self.clear_at() - now) as u32 + 1
    }

    fn is_sound(&self) -> bool {
        is_time(self.at)
            && self.entries.iter().all(|entry| is_time(entry.ends_at))
            && self.held == self.entries.iter().map(|entry| i64::from(entry.amount)).sum::<i64>()
    }
}
