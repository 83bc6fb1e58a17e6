//! What one stripe holds.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use snug_base::time::{Micros, SECOND};

use crate::kinds::State;
use crate::outcome::is_time;
use crate::shares::OwnerUsage;
use crate::sweep::SweepAction;
use crate::{Counters, Key, Operation, Outcome, Space, Sweeps};

/// Its serialised form is the save file's format.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Shard {
    pub(super) limits: Expiring<StoredLimit>,
    pub(super) memos: Expiring<Outcome>,
    pub(super) pins: Expiring<Vec<u8>>,
    /// Their number follows the plans and not the traffic, so they are not in [`Self::len`].
    pub(super) records: Expiring<Vec<u8>>,
    pub(super) counters: HashMap<Space, Counters>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct StoredLimit {
    pub state: State,
    pub stamp: Micros,
}

/// Values, each with the last time at which it exists.
pub(super) type Expiring<V> = HashMap<Key, (V, Micros)>;

pub(super) fn live<'a, V>(map: &'a Expiring<V>, key: &Key, now: Micros) -> Option<&'a V> {
    map.get(key).filter(|(_, until)| now <= *until).map(|(value, _)| value)
}

/// A map's order is random, so its first keys are a fair sample.
fn draw<V>(map: &Expiring<V>, step: usize) -> impl Iterator<Item = (Key, i64)> {
    let firsts = (0..map.len()).step_by(step);
    map.keys().zip(firsts).map(move |(key, first)| (key.clone(), step.min(map.len() - first) as i64))
}

impl Shard {
    pub fn len(&self) -> usize {
        self.limits.len() + self.memos.len() + self.pins.len()
    }

    pub fn usage(&self) -> OwnerUsage {
        OwnerUsage { subjects: self.limits.len() as i64, receipts: (self.memos.len() + self.pins.len()) as i64 }
    }

    /// The entries that an operation can add.
    pub fn added_by(&self, operation: &Operation) -> OwnerUsage {
        let limits = operation.adding_claims().filter(|claim| !self.limits.contains_key(&claim.key));
        let memos = operation.once.iter().filter(|once| !self.memos.contains_key(once.key()));
        OwnerUsage { subjects: limits.count() as i64, receipts: memos.count() as i64 }
    }

    /// About one key in `step`, each with the number that it stands for.
    pub fn draw(&self, step: usize) -> impl Iterator<Item = (Key, i64)> {
        draw(&self.limits, step).chain(draw(&self.memos, step)).chain(draw(&self.pins, step))
    }

    /// A damaged file can decode to numbers that no operation makes.
    pub fn is_sound(&self) -> bool {
        self.limits.values().all(|(limit, _)| limit.state.algorithm().is_sound() && is_time(limit.stamp))
            && self.memos.values().all(|(outcome, _)| outcome.is_sound())
            && self.counters.values().all(Counters::is_sound)
    }

    pub fn sweep(&mut self, sweeps: &Sweeps, now: Micros) {
        self.limits.retain(|key, (_, until)| {
            let action = sweeps.action(key);
            if let Some(SweepAction::Keep { seconds }) = action {
                *until = (*until).max(now + Micros::from(seconds) * SECOND);
            }
            action != Some(SweepAction::Delete)
        });
        self.memos.retain(|key, _| sweeps.action(key) != Some(SweepAction::Delete));
        for values in [&mut self.pins, &mut self.records] {
            values.retain(|key, _| sweeps.action(key) != Some(SweepAction::Delete));
        }
        self.counters.retain(|space, _| !sweeps.deletes(*space));
    }

    pub fn drop_expired(&mut self, now: Micros) {
        self.limits.retain(|_, (_, until)| now <= *until);
        self.memos.retain(|_, (_, until)| now <= *until);
        for values in [&mut self.pins, &mut self.records] {
            values.retain(|_, (_, until)| now <= *until);
        }
    }

    pub fn drop_clear(&mut self, now: Micros) {
        self.limits.retain(|_, (limit, _)| now < limit.state.algorithm().report(None).clear_at);
    }
}
