//! What a store is asked, and what it answers.

use serde::{Deserialize, Serialize};
use snug_runtime::time::Micros;

use crate::level::is_time;
use crate::{Key, Level, Policy, Space, Stripe};

/// Steps that happen together, or not at all if a [`Effect::Take`] lacks tokens.
///
/// All its keys are in one stripe, and its steps on one bucket have one policy.
#[derive(Clone, Debug)]
pub struct Operation {
    pub stripe: Stripe,
    pub steps: Vec<Step>,
    pub once: Option<Once>,
}

/// One effect on one bucket.
#[derive(Clone, Debug)]
pub struct Step {
    pub key: Key,
    pub policy: Policy,
    pub effect: Effect,
    /// How long the bucket outlives its last write, if that is longer than its window.
    pub idle_seconds: u32,
    /// Whose [`Counters`] the step moves.
    pub counted_in: Option<Space>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effect {
    Look,
    Take(u32),
    /// Takes if the tokens are there, and holds up no other step if they are not.
    Try(u32),
    /// Gives tokens back, up to the capacity.
    Give(u32),
    Fill,
}

/// Makes an operation safe to repeat: its first outcome is kept under `key`, and is the answer from then on.
#[derive(Clone, Debug)]
pub struct Once {
    pub key: Key,
    /// Tells a command that was resent from another request for the same thing.
    pub nonce: u64,
    /// The operation is refused after this time, and its outcome kept until then.
    pub deadline: Option<Micros>,
    /// How long the outcome is kept if there is no deadline.
    pub keep: Micros,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    /// The store's time when it decided.
    pub now: Micros,
    /// Whether the steps happened.
    pub applied: bool,
    /// Another request ran the operation, and this is its outcome.
    pub replayed: bool,
    /// One for each step; none if the deadline had passed.
    pub readings: Vec<Reading>,
}

/// A bucket after a step.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    pub level: Level,
    /// What the step needed, if the bucket held less.
    pub lacked: Option<u32>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counters {
    pub allowed: i64,
    pub denied: i64,
    pub refunded: i64,
}

impl Outcome {
    /// Whether steps that were decided could have given it.
    pub(crate) fn is_sound(&self) -> bool {
        is_time(self.now) && !self.readings.is_empty() && self.readings.iter().all(|reading| reading.level.is_sound())
    }
}

impl Counters {
    /// Whether one stripe's can go on counting, and be added to all the others'.
    pub(crate) fn is_sound(&self) -> bool {
        [self.allowed, self.denied, self.refunded].iter().all(|count| (0..1 << 54).contains(count))
    }
}

impl std::iter::Sum for Counters {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |a, b| Self {
            allowed: a.allowed + b.allowed,
            denied: a.denied + b.denied,
            refunded: a.refunded + b.refunded,
        })
    }
}

impl Operation {
    pub fn single(stripe: Stripe, step: Step) -> Self {
        Self { stripe, steps: vec![step], once: None }
    }

    /// The tokens that a step's bucket must hold: its own cost, and that of earlier steps on the same bucket.
    pub(crate) fn need(&self, index: usize) -> u32 {
        let step = &self.steps[index];
        if step.effect.cost() == 0 {
            return 0;
        }
        let earlier = self.steps[..index].iter().filter(|other| other.key == step.key);
        earlier.fold(step.effect.cost(), |need, other| need.saturating_add(other.effect.cost()))
    }
}

impl Effect {
    fn cost(self) -> u32 {
        match self {
            Self::Take(cost) | Self::Try(cost) => cost,
            _ => 0,
        }
    }
}
