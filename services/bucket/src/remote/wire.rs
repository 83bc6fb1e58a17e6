//! Packs operations for `decide.lua`, and unpacks its reply. Numbers are little-endian, and times are doubles.

use std::collections::HashMap;

use snug_runtime::time::Micros;

use crate::{Effect, Key, Level, Limits, Operation, Outcome, Policy, Reading, Space, Stripe};

/// The keys and the first argument of one script call.
#[derive(Default)]
pub(super) struct Call<'a> {
    pub keys: Vec<std::borrow::Cow<'a, Key>>,
    pub packed: Vec<u8>,
    positions: HashMap<&'a Key, u16>,
    counters: Vec<(Space, u16)>,
}

impl<'a> Call<'a> {
    /// Counters go to the hashes in `stripe`.
    pub fn new(stripe: Stripe, operations: impl Iterator<Item = &'a Operation>) -> Self {
        let mut call = Self::default();
        operations.for_each(|operation| call.add(stripe, operation));
        call
    }

    fn add(&mut self, stripe: Stripe, operation: &'a Operation) {
        let memo = operation.once.as_ref().map_or(0, |once| self.position(&once.key));
        self.put((operation.steps.len() as u16).to_le_bytes()).put(memo.to_le_bytes());
        if let Some(once) = &operation.once {
            self.put(once.nonce.to_le_bytes()).put(time(once.deadline.unwrap_or(0))).put(time(once.keep));
        }
        for (index, step) in operation.steps.iter().enumerate() {
            let key = self.position(&step.key);
            let counters = step.counted_in.map_or(0, |space| self.counters_position(stripe, space));
            let (effect, amount) = match step.effect {
                Effect::Look => (0, 0),
                Effect::Take(cost) => (1, cost),
                Effect::Try(cost) => (2, cost),
                Effect::Give(tokens) => (3, tokens),
                Effect::Fill => (4, 0),
            };
            let Policy { limits, since } = step.policy;
            self.put(key.to_le_bytes()).put(counters.to_le_bytes()).put([effect]).put(amount.to_le_bytes());
            self.put(operation.need(index).to_le_bytes())
                .put(limits.max.to_le_bytes())
                .put(limits.window.to_le_bytes());
            self.put(time(since)).put(step.idle_seconds.to_le_bytes());
        }
    }

    fn put<const N: usize>(&mut self, bytes: [u8; N]) -> &mut Self {
        self.packed.extend_from_slice(&bytes);
        self
    }

    /// From 1, as Lua counts.
    fn position(&mut self, key: &'a Key) -> u16 {
        *self.positions.entry(key).or_insert_with(|| {
            self.keys.push(std::borrow::Cow::Borrowed(key));
            self.keys.len() as u16
        })
    }

    fn counters_position(&mut self, stripe: Stripe, space: Space) -> u16 {
        if let Some(&(_, position)) = self.counters.iter().find(|(known, _)| *known == space) {
            return position;
        }
        self.keys.push(std::borrow::Cow::Owned(Key::counters(stripe, space)));
        self.counters.push((space, self.keys.len() as u16));
        self.keys.len() as u16
    }
}

fn time(time: Micros) -> [u8; 8] {
    (time as f64).to_le_bytes()
}

/// What is left of the script's reply.
pub(super) struct Reply<'a>(pub &'a [u8]);

impl Reply<'_> {
    pub fn outcome(&mut self, operation: &Operation) -> Option<Outcome> {
        let [status] = self.take()?;
        let now = self.time()?;
        let [applied] = self.take()?;
        let steps = if status == 2 { 0 } else { operation.steps.len() };
        let readings = (0..steps).map(|_| self.reading()).collect::<Option<_>>()?;
        Some(Outcome { now, applied: applied == 1, replayed: status == 1, readings })
    }

    fn reading(&mut self) -> Option<Reading> {
        let tokens = f64::from_le_bytes(self.take()?);
        let at = self.time()?;
        let stamp = self.time()?;
        let since = self.time()?;
        let limits = Limits { max: self.number()?, window: self.number()? };
        let lacked = Some(self.number()?).filter(|&need| need > 0);
        Some(Reading { level: Level { tokens, at, stamp, policy: Policy { limits, since } }, lacked })
    }

    fn time(&mut self) -> Option<Micros> {
        self.take().map(|bytes| f64::from_le_bytes(bytes) as Micros)
    }

    fn number(&mut self) -> Option<u32> {
        self.take().map(u32::from_le_bytes)
    }

    fn take<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (bytes, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(*bytes)
    }
}
