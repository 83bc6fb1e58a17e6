//! Turns the readings of a subject's limits into the answer to a check or a peek.

use std::cmp::Ordering;

use snug_api::{Error, Result};
use snug_base::time::{Micros, SECOND, ceil_seconds};
use snug_bucket::{Blocked, Outcome, Reading};
use snug_proto::throttle::{CheckResponse, LimitStatus, PeekResponse};

use crate::limit::Limit;
use crate::plan::Plan;
use crate::terms::{Check, Manner, Terms};
use crate::token::Charge;

/// A slot is usually released long before it lapses.
const SLOT_RETRY: Micros = SECOND;

/// One step of an outcome: a subject's limits, each with its reading.
#[derive(Clone, Copy)]
pub struct StepOutcome<'a> {
    pub outcome: &'a Outcome,
    limits: &'a [Limit],
    readings: &'a [Reading],
    suspended: bool,
}

impl<'a> StepOutcome<'a> {
    /// The step whose readings start at `first`.
    pub fn new(outcome: &'a Outcome, terms: &'a Terms, first: usize) -> Result<Self> {
        let limits = terms.limits.all();
        let readings = outcome.readings.get(first..first + limits.len());
        let readings = readings.ok_or_else(|| Error::internal("a limit had no reading"))?;
        Ok(Self { outcome, limits, readings, suspended: terms.suspended })
    }

    fn pairs(self) -> impl Iterator<Item = (&'a Limit, &'a Reading)> {
        self.limits.iter().zip(self.readings)
    }

    /// The limit that lacks room for the longest, or else the one with the smallest share left.
    fn tightest(self) -> (&'a Limit, &'a Reading) {
        self.pairs().min_by(|(_, a), (_, b)| by_tightness(a, b)).expect("a set has a limit")
    }

    pub fn blocker(self) -> Option<&'a Limit> {
        let (limit, reading) = self.tightest();
        reading.blocked.map(|_| limit)
    }

    pub fn decision(self, plan: &Plan, Check { ask, terms }: &Check) -> CheckResponse {
        let allowed = self.outcome.applied;
        let would_deny = ask.shadow && self.blocker().is_some();
        let expires_at = self.readings[0].stamp + Micros::from(ask.refund_window_seconds) * SECOND;
        let charge = Charge { expires_at, cost: if would_deny { 0 } else { ask.cost } };
        let token = (allowed && terms.manner == Manner::Usual).then(|| plan.signer.issue(&ask.target, charge));
        let slots = self.pairs().filter(|(limit, _)| limit.is_slots()).filter_map(|(_, slot)| slot.entry_ends_at);
        CheckResponse {
            allowed,
            consume_token: token.map(|token| token.to_string()).unwrap_or_default(),
            would_deny,
            cost: ask.cost.into(),
            slot_expires_at: slots.min().and_then(snug_proto::timestamp),
            retry_after_ms: self.retry_after().filter(|_| !allowed).map_or(0, ceil_millis),
            wait_ms: allowed.then(|| if ask.shadow { 0 } else { self.wait_ms() }),
            ..self.describe(plan)
        }
    }

    /// The time until its turn.
    pub fn wait_ms(self) -> i64 {
        let turn = self.pairs().filter(|(limit, _)| limit.is_bucket()).find_map(|(_, bucket)| bucket.entry_ends_at);
        turn.map_or(0, |turn| ceil_millis(turn - self.outcome.now))
    }

    /// None if nothing blocks the check, or if no wait will help.
    fn retry_after(self) -> Option<Micros> {
        let now = self.outcome.now;
        let blocked = |(limit, reading): (&Limit, &Reading)| {
            let blocked = reading.blocked?;
            Some(if limit.is_slots() { blocked.min(Blocked::Until(now + SLOT_RETRY)) } else { blocked })
        };
        match self.pairs().filter_map(blocked).max()? {
            Blocked::Until(time) => Some(time - now),
            Blocked::Forever => None,
        }
    }

    /// The decision on a look, which passes if every limit had the room that it asked for.
    pub fn look(self, plan: &Plan) -> CheckResponse {
        CheckResponse { allowed: self.blocker().is_none() || plan.definition.shadow, ..self.describe(plan) }
    }

    pub fn peek(self) -> PeekResponse {
        let (_, reading) = self.tightest();
        PeekResponse {
            limit: reading.capacity.into(),
            remaining: self.remaining(reading),
            reset_at: ceil_seconds(reading.clear_at),
            reset_after_seconds: ceil_seconds(reading.clear_at - self.outcome.now),
            limits: self.statuses(|reading| reading.clear_at),
        }
    }

    fn describe(self, plan: &Plan) -> CheckResponse {
        let Outcome { now, replayed, .. } = *self.outcome;
        let (_, reading) = self.tightest();
        CheckResponse {
            limit: reading.capacity.into(),
            remaining: self.remaining(reading),
            reset_at: ceil_seconds(reading.reset_at(now)),
            reset_after_seconds: ceil_seconds(reading.reset_at(now) - now),
            exceeds_capacity: reading.blocked == Some(Blocked::Forever) && !self.suspended,
            reason: if self.suspended { "suspended".into() } else { String::new() },
            replayed,
            enforcement: plan.definition.enforcement.into(),
            headers_mode: plan.definition.headers_mode.into(),
            window_seconds: reading.window_seconds.into(),
            plan_id: plan.id.clone(),
            limits: self.statuses(|reading| reading.reset_at(now)),
            ..CheckResponse::default()
        }
    }

    fn remaining(self, reading: &Reading) -> i64 {
        if self.suspended { 0 } else { reading.remaining.into() }
    }

    /// None for a lone limit, which the answer's own fields describe.
    fn statuses(self, reset_at: impl Fn(&Reading) -> Micros) -> Vec<LimitStatus> {
        let status = |(limit, reading): (&Limit, &Reading)| LimitStatus {
            name: limit.name().to_owned(),
            limit: reading.capacity.into(),
            remaining: self.remaining(reading),
            reset_after_seconds: ceil_seconds(reset_at(reading) - self.outcome.now),
            blocking: reading.blocked.is_some(),
            window_seconds: reading.window_seconds.into(),
        };
        if self.limits.len() > 1 { self.pairs().map(status).collect() } else { Vec::new() }
    }
}

/// So that a caller who waits as told is not early.
fn ceil_millis(wait: Micros) -> i64 {
    (wait + 999) / 1000
}

/// The tighter comes first.
fn by_tightness(a: &Reading, b: &Reading) -> Ordering {
    let share = |of: &Reading, other: &Reading| u64::from(of.remaining) * u64::from(other.capacity);
    b.blocked.cmp(&a.blocked).then(share(a, b).cmp(&share(b, a))).then(b.clear_at.cmp(&a.clear_at))
}
