//! One stripe's buckets, memos and counters. This is `decide.lua` in Rust, and a property test holds the two together.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use snug_runtime::time::{Micros, SECOND};

use crate::{Counters, Effect, Key, Level, Operation, Outcome, Reading, Space, Step, Sweep};

/// Its serialised form is the save file's format.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Shard {
    buckets: Expiring<Level>,
    memos: Expiring<(u64, Outcome)>,
    pins: Expiring<Vec<u8>>,
    counters: HashMap<Space, Counters>,
}

/// Values, each with the last time at which it exists.
type Expiring<V> = HashMap<Key, (V, Micros)>;

fn live<'a, V>(map: &'a Expiring<V>, key: &Key, now: Micros) -> Option<&'a V> {
    map.get(key).filter(|(_, until)| now <= *until).map(|(value, _)| value)
}

impl Shard {
    pub fn len(&self) -> usize {
        self.buckets.len() + self.memos.len() + self.pins.len()
    }

    pub fn would_grow(&self, operation: &Operation) -> bool {
        operation.once.as_ref().is_some_and(|once| !self.memos.contains_key(&once.key))
            || operation.steps.iter().any(|step| step.effect != Effect::Look && !self.buckets.contains_key(&step.key))
    }

    pub fn run(&mut self, operation: &Operation, now: Micros) -> Outcome {
        let Some(once) = &operation.once else { return self.decide(operation, now) };
        if once.deadline.is_some_and(|deadline| now > deadline) {
            return Outcome { now, applied: false, replayed: false, readings: Vec::new() };
        }
        if let Some((nonce, outcome)) = live(&self.memos, &once.key, now) {
            return Outcome { replayed: *nonce != once.nonce, ..outcome.clone() };
        }
        let outcome = self.decide(operation, now);
        self.memos.insert(once.key.clone(), ((once.nonce, outcome.clone()), once.deadline.unwrap_or(now + once.keep)));
        outcome
    }

    fn decide(&mut self, operation: &Operation, now: Micros) -> Outcome {
        let mut applied = true;
        let mut readings = Vec::with_capacity(operation.steps.len());
        for (index, step) in operation.steps.iter().enumerate() {
            let level = self.read(step, now);
            let lacked = Some(operation.need(index)).filter(|&need| level.tokens < need.into());
            applied &= lacked.is_none() || matches!(step.effect, Effect::Try(_));
            readings.push(Reading { level, lacked });
        }
        for (step, reading) in operation.steps.iter().zip(&mut readings) {
            let fits = reading.lacked.is_none();
            if applied {
                reading.level = self.apply(step, fits, now);
            }
            if let Some(space) = step.counted_in {
                let counters = self.counters.entry(space).or_default();
                match step.effect {
                    Effect::Take(_) | Effect::Try(_) if applied && fits => counters.allowed += 1,
                    Effect::Take(_) | Effect::Try(_) => counters.denied += 1,
                    Effect::Give(_) if applied => counters.refunded += 1,
                    _ => {}
                }
            }
        }
        Outcome { now, applied, replayed: false, readings }
    }

    fn read(&mut self, step: &Step, now: Micros) -> Level {
        let Some(&stored) = live(&self.buckets, &step.key, now) else { return Level::full(step.policy, now) };
        let level = stored.advanced(step.policy, now);
        // Even a look records new limits, or a second change would make it as if they had never held.
        if level.policy != stored.policy {
            self.write(step, level, now);
        }
        level
    }

    fn apply(&mut self, step: &Step, fits: bool, now: Micros) -> Level {
        let mut level = self.read(step, now);
        let capacity = f64::from(level.capacity());
        match step.effect {
            Effect::Take(cost) | Effect::Try(cost) => {
                level.tokens -= if fits { f64::from(cost) } else { 0.0 };
                level.stamp = now.max(level.stamp + 1);
            }
            Effect::Give(tokens) => level.tokens = capacity.min(level.tokens + f64::from(tokens)),
            Effect::Fill => level.tokens = capacity,
            Effect::Look => return level,
        }
        self.write(step, level, now);
        level
    }

    fn write(&mut self, step: &Step, level: Level, now: Micros) {
        let entry = (level, now + Micros::from(step.idle_seconds.max(level.policy.limits.window)) * SECOND);
        match self.buckets.get_mut(&step.key) {
            Some(stored) => *stored = entry,
            None => drop(self.buckets.insert(step.key.clone(), entry)),
        }
    }

    /// A damaged file can decode to numbers that no operation makes.
    pub fn is_sound(&self) -> bool {
        self.buckets.values().all(|(level, _)| level.is_sound())
            && self.memos.values().all(|((_, outcome), _)| outcome.is_sound())
            && self.counters.values().all(Counters::is_sound)
    }

    pub fn pinned(&self, key: &Key, now: Micros) -> Option<&[u8]> {
        live(&self.pins, key, now).map(Vec::as_slice)
    }

    pub fn pin(&mut self, key: Key, value: Vec<u8>, until: Micros) {
        self.pins.insert(key, (value, until));
    }

    pub fn counters(&self, space: Space) -> Counters {
        self.counters.get(&space).copied().unwrap_or_default()
    }

    pub fn sweep(&mut self, sweeps: &HashMap<Space, Sweep>, now: Micros) {
        let sweep_of = |key: &Key| sweeps.get(&key.space()?).copied();
        self.buckets.retain(|key, (_, until)| {
            if let Some(Sweep::Keep { seconds }) = sweep_of(key) {
                *until = (*until).max(now + Micros::from(seconds) * SECOND);
            }
            sweep_of(key) != Some(Sweep::Delete)
        });
        self.memos.retain(|key, _| sweep_of(key) != Some(Sweep::Delete));
        self.pins.retain(|key, _| sweep_of(key) != Some(Sweep::Delete));
        self.counters.retain(|space, _| sweeps.get(space) != Some(&Sweep::Delete));
    }

    pub fn drop_expired(&mut self, now: Micros) {
        self.buckets.retain(|_, (_, until)| now <= *until);
        self.memos.retain(|_, (_, until)| now <= *until);
        self.pins.retain(|_, (_, until)| now <= *until);
    }

    pub fn drop_full(&mut self, now: Micros) {
        self.buckets.retain(|_, (level, _)| now < level.full_at());
    }
}
