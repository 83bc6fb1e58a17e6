//! A shard as format 1 has it.

use std::collections::HashMap;

use serde::Deserialize;
use snug_base::time::Micros;

use super::shard::{self, Expiring, StoredLimit};
use crate::kinds::{self, Algorithm, State};
use crate::{Counters, Policy, Space};

#[derive(Deserialize)]
pub(super) struct Shard {
    buckets: Expiring<Level>,
    memos: Expiring<Memo>,
    pins: Expiring<Vec<u8>>,
    counters: HashMap<Space, Counters>,
}

#[derive(Clone, Copy, Deserialize)]
struct Level {
    tokens: f64,
    at: Micros,
    stamp: Micros,
    policy: Policy,
}

#[derive(Deserialize)]
struct Memo {
    _nonce: u64,
    now: Micros,
    applied: bool,
    replayed: bool,
    readings: Vec<Reading>,
}

#[derive(Deserialize)]
struct Reading {
    level: Level,
    lacked: Option<u32>,
}

impl Shard {
    /// `None` if it is damaged.
    pub fn upgraded(self) -> Option<shard::Shard> {
        let limit =
            |level: Level| Some(StoredLimit { state: State::TokenBucket(level.upgraded()?), stamp: level.stamp });
        Some(shard::Shard {
            limits: converted(self.buckets, limit)?,
            memos: converted(self.memos, Memo::upgraded)?,
            pins: self.pins,
            records: HashMap::new(),
            counters: self.counters,
        })
    }
}

impl Level {
    fn upgraded(self) -> Option<kinds::Level> {
        let Self { tokens, at, policy, .. } = self;
        Some(kinds::Level { tokens, at, policy, burst: policy.limits.max }).filter(Algorithm::is_sound)
    }
}

impl Memo {
    fn upgraded(self) -> Option<crate::Outcome> {
        let Self { now, applied, replayed, .. } = self;
        let reading =
            |Reading { level, lacked }| Some(crate::Reading { stamp: level.stamp, ..level.upgraded()?.report(lacked) });
        let readings = self.readings.into_iter().map(reading).collect::<Option<_>>()?;
        Some(crate::Outcome { now, applied, replayed, readings })
    }
}

fn converted<Old, New>(old: Expiring<Old>, convert: impl Fn(Old) -> Option<New>) -> Option<Expiring<New>> {
    old.into_iter().map(|(key, (value, until))| Some((key, (convert(value)?, until)))).collect()
}
