//! Turns a bucket's reading into the answer to a check or a peek.

use serde::{Deserialize, Serialize};
use snug_bucket::{Outcome, Reading};
use snug_proto::throttle::{CheckResponse, PeekResponse};
use snug_runtime::time::{Micros, SECOND, ceil_seconds};

use crate::plan::Plan;
use crate::subject::Target;
use crate::token::Charge;

/// A valid check. It holds all that its decision depends on, so that a replay gives the same one after a plan changes.
#[derive(Clone, Serialize, Deserialize)]
pub struct Check {
    pub target: Target,
    pub cost: u32,
    pub refund_window_seconds: u32,
}

pub fn decision(plan: &Plan, check: &Check, outcome: &Outcome, Reading { level, lacked }: Reading) -> CheckResponse {
    let ready_at = lacked.map_or(Some(level.full_at()), |need| level.holds_at(need));
    let reset_at = ready_at.unwrap_or(outcome.now + Micros::from(level.policy.limits.window_seconds()) * SECOND);
    let charge =
        Charge { expires_at: level.stamp + Micros::from(check.refund_window_seconds) * SECOND, cost: check.cost };
    CheckResponse {
        allowed: outcome.applied,
        limit: level.capacity().into(),
        remaining: level.remaining().into(),
        reset_at: ceil_seconds(reset_at),
        reset_after_seconds: ceil_seconds(reset_at - outcome.now),
        consume_token: if outcome.applied {
            plan.signer.issue(&check.target, charge).to_string()
        } else {
            String::new()
        },
        exceeds_capacity: ready_at.is_none(),
        replayed: outcome.replayed,
        enforcement: plan.definition.enforcement.into(),
        headers_mode: plan.definition.headers_mode.into(),
    }
}

pub fn glimpse(now: Micros, Reading { level, .. }: Reading) -> PeekResponse {
    PeekResponse {
        limit: level.capacity().into(),
        remaining: level.remaining().into(),
        reset_at: ceil_seconds(level.full_at()),
        reset_after_seconds: ceil_seconds(level.full_at() - now),
    }
}
