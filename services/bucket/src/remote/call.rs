//! Packs operations for `decide.lua`. Numbers are little-endian, and times are doubles.

use std::borrow::Cow;
use std::collections::HashMap;

use snug_base::time::Micros;

use super::shares::{Condition, conditions};
use crate::shares::Shares;
use crate::{Claim, Effect, Key, MemoFormat, Once, Operation, Rule, Space, Stripe, kinds};

/// The keys and the first argument of one script call.
pub(super) struct Call<'a> {
    pub keys: Vec<Cow<'a, Key>>,
    pub packed: Vec<u8>,
    /// Where the counters go.
    stripe: Stripe,
    positions: HashMap<&'a Key, u16>,
    counters: Vec<(Space, u16)>,
}

impl<'a> Call<'a> {
    pub fn new(stripe: Stripe, operations: impl Iterator<Item = &'a Operation>, shares: &Shares) -> Self {
        let mut call =
            Self { keys: Vec::new(), packed: Vec::new(), stripe, positions: HashMap::new(), counters: Vec::new() };
        operations.for_each(|operation| call.add(operation, &conditions(shares, operation)));
        call
    }

    fn add(&mut self, operation: &'a Operation, conditions: &[Condition<'a>]) {
        let memo = operation.once.as_ref().map_or(0, |once| self.position(once.key()));
        self.put((operation.steps.len() as u16).to_le_bytes()).put(memo.to_le_bytes());
        self.put((conditions.len() as u16).to_le_bytes());
        if conditions.is_empty() {
            return self.add_body(operation);
        }
        for condition in conditions {
            let key = match *condition {
                Condition::Exists(key) => self.position(key),
                Condition::Never => 0,
            };
            self.put(key.to_le_bytes());
        }
        self.add_with_length(|call| call.add_body(operation));
    }

    fn add_body(&mut self, operation: &'a Operation) {
        let (form, when) = match operation.once {
            None => return self.add_steps(operation),
            Some(Once::Memo { format: MemoFormat::Buckets, keep, .. }) => (0, keep),
            Some(Once::Memo { format: MemoFormat::Records, keep, .. }) => (1, keep),
            Some(Once::Marker { deadline, .. }) => (2, deadline),
        };
        self.put([form]).put(time(when)).add_with_length(|call| call.add_steps(operation));
    }

    /// The length goes first, so that the script can skip what a repeat or a refusal does not need.
    fn add_with_length(&mut self, add: impl FnOnce(&mut Self)) {
        let start = self.put([0; 4]).packed.len();
        add(self);
        let length = (self.packed.len() - start) as u32;
        self.packed[start - 4..start].copy_from_slice(&length.to_le_bytes());
    }

    fn add_steps(&mut self, operation: &'a Operation) {
        for (index, step) in operation.steps.iter().enumerate() {
            let counters = step.counted_in.map_or(0, |space| self.counters_position(space));
            let (effect, when, max_wait_ms) = match step.effect {
                Effect::Look => (0, 0, 0),
                Effect::Take(charge) => (1, charge.refundable, charge.max_wait_ms),
                Effect::Try(charge) => (2, charge.refundable, charge.max_wait_ms),
                Effect::Give(charge_id) => (3, charge_id, 0),
                Effect::Renew(charge_id) => (4, charge_id, 0),
                Effect::Fill => (5, 0, 0),
            };
            self.put((step.claims.len() as u16).to_le_bytes()).put([effect]);
            self.put(time(when)).put(max_wait_ms.to_le_bytes()).put(counters.to_le_bytes());
            step.claims.iter().for_each(|claim| self.add_claim(claim, operation.need(index, claim)));
        }
    }

    fn add_claim(&mut self, claim: &'a Claim, need: u32) {
        let key = self.position(&claim.key);
        let limits = claim.rule.limits();
        let (burst, since, starts) = match &claim.rule {
            Rule::TokenBucket { policy, burst } => (*burst, policy.since, &[][..]),
            Rule::FixedWindow { policy, calendar } => (0, policy.since, &calendar.0[..]),
            Rule::SlidingWindow(_) | Rule::Concurrency(_) => (0, 0, &[][..]),
        };
        self.put(key.to_le_bytes()).put([kinds::number(&claim.rule)]);
        for number in [need, claim.amount, claim.idle_seconds, limits.max, limits.window, burst] {
            self.put(number.to_le_bytes());
        }
        self.put(time(since)).put([size_of_val(starts) as u8]);
        self.packed.extend(starts.iter().copied().flat_map(time));
    }

    fn put<const N: usize>(&mut self, bytes: [u8; N]) -> &mut Self {
        self.packed.extend_from_slice(&bytes);
        self
    }

    /// From 1, as Lua counts.
    fn position(&mut self, key: &'a Key) -> u16 {
        *self.positions.entry(key).or_insert_with(|| {
            self.keys.push(Cow::Borrowed(key));
            self.keys.len() as u16
        })
    }

    fn counters_position(&mut self, space: Space) -> u16 {
        if let Some(&(_, position)) = self.counters.iter().find(|(known, _)| *known == space) {
            return position;
        }
        self.keys.push(Cow::Owned(Key::counters(self.stripe, space)));
        self.counters.push((space, self.keys.len() as u16));
        self.keys.len() as u16
    }
}

fn time(time: Micros) -> [u8; 8] {
    (time as f64).to_le_bytes()
}
