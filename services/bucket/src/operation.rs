//! What a store is asked.

use snug_base::time::Micros;
use snug_queue::CallerId;

use crate::{Key, Rule, Space, Stripe};

/// Steps that happen together, or not at all if a [`Effect::Take`] lacks room.
///
/// All its keys are in one stripe, and its claims on one key have one rule.
#[derive(Clone, Debug)]
pub struct Operation {
    pub stripe: Stripe,
    pub steps: Vec<Step>,
    pub once: Option<Once>,
    /// Whose share of the store it takes. With none, only a store that is full refuses it.
    pub owner: Option<CallerId>,
}

/// One effect on one or more limits, such as a check of all of a plan's.
#[derive(Clone, Debug)]
pub struct Step {
    pub effect: Effect,
    /// Each on a key of its own.
    pub claims: Vec<Claim>,
    /// Whose [`Counters`](crate::Counters) the step moves.
    pub counted_in: Option<Space>,
}

/// A step's part in one limit.
#[derive(Clone, Debug)]
pub struct Claim {
    pub key: Key,
    pub rule: Rule,
    /// The room that the limit must have. With none, even one that is in debt passes.
    pub need: u32,
    /// What is taken or given back.
    pub amount: u32,
    /// How long the key outlives its last write, if that is longer than its rule calls for.
    pub idle_seconds: u32,
}

/// Names a charge: its [stamp](crate::Reading::stamp), plus the time for which it can be refunded.
pub type ChargeId = Micros;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effect {
    Look,
    Take(Charge),
    /// Takes if every claim has room, and holds up no other step if one has not.
    Try(Charge),
    /// A bucket is filled up to its capacity at most, and any other limit gets only what it holds of that charge.
    Give(ChargeId),
    /// Starts a slot's time again.
    Renew(ChargeId),
    Fill,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Charge {
    /// From its stamp.
    pub refundable: Micros,
    /// A bucket that will have room within this time counts as having it. The charge is then given a turn, which is when
    /// all of its step's limits have room.
    pub max_wait_ms: u32,
}

/// Makes an operation safe to repeat.
#[derive(Clone, Debug)]
pub enum Once {
    /// Its first outcome is kept, and is the answer from then on.
    Memo { key: Key, format: MemoFormat, keep: Micros },
    /// It is refused after the deadline. Until then a repeat is told that it is one, and gets no readings.
    Marker { key: Key, deadline: Micros },
}

/// How an outcome may have been stored. One is always written as records.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MemoFormat {
    /// Formats 1 and 2 kept a check of plain buckets under a key of its own, as bare buckets.
    Buckets,
    Records,
}

impl Operation {
    pub fn single(stripe: Stripe, step: Step) -> Self {
        Self { stripe, steps: vec![step], once: None, owner: None }
    }

    pub fn claims(&self) -> impl Iterator<Item = &Claim> {
        self.steps.iter().flat_map(|step| &step.claims)
    }

    /// The claims that can add a limit. What gives back or renews follows a charge that had room.
    pub(crate) fn adding_claims(&self) -> impl Iterator<Item = &Claim> {
        let adds = |step: &&Step| step.effect.is_charge() || step.effect == Effect::Fill;
        self.steps.iter().filter(adds).flat_map(|step| &step.claims)
    }

    /// The room that a claim of a step needs: its own, and what earlier steps take from the same limit.
    pub(crate) fn need(&self, step: usize, claim: &Claim) -> u32 {
        if claim.need == 0 {
            return 0;
        }
        let earlier = self.steps[..step].iter().filter(|step| step.effect.is_charge()).flat_map(|step| &step.claims);
        // One that needs no room is for work already done, and blocks nothing.
        let competing = earlier.filter(|other| other.key == claim.key && other.need > 0);
        competing.fold(claim.need, |need, other| need.saturating_add(other.amount))
    }
}

impl Effect {
    pub(crate) fn is_charge(self) -> bool {
        matches!(self, Self::Take(_) | Self::Try(_))
    }
}

impl Once {
    pub fn memo(stripe: Stripe, space: Space, id: u128, format: MemoFormat, keep: Micros) -> Self {
        let key = match format {
            MemoFormat::Buckets => Key::memo(stripe, space, id),
            MemoFormat::Records => Key::memo_of_records(stripe, space, id),
        };
        Self::Memo { key, format, keep }
    }

    pub fn marker(stripe: Stripe, space: Space, id: u128, deadline: Micros) -> Self {
        Self::Marker { key: Key::memo(stripe, space, id), deadline }
    }

    pub(crate) fn key(&self) -> &Key {
        let (Self::Memo { key, .. } | Self::Marker { key, .. }) = self;
        key
    }
}
