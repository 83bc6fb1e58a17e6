//! Turns a bucket's reading into the answer to a check or a peek.

use snug_bucket::{Outcome, Reading};
use snug_proto::throttle::{CheckResponse, PeekResponse};
use snug_runtime::time::{Micros, SECOND, ceil_seconds};

use crate::plan::{Check, Plan};
use crate::token::Charge;

pub fn decision(plan: &Plan, check: &Check, outcome: &Outcome, reading: Reading) -> CheckResponse {
    let would_deny = check.shadow && reading.lacked.is_some();
    let expires_at = reading.level.stamp + Micros::from(check.refund_window_seconds) * SECOND;
    let token =
        || plan.signer.issue(&check.target, Charge { expires_at, cost: if would_deny { 0 } else { check.cost } });
    CheckResponse {
        allowed: outcome.applied,
        consume_token: if outcome.applied { token().to_string() } else { String::new() },
        would_deny,
        ..describe(plan, outcome, reading)
    }
}

/// The decision on a look that passes if the bucket holds `needed` tokens.
pub fn look(plan: &Plan, needed: u32, outcome: &Outcome) -> CheckResponse {
    let level = outcome.readings[0].level;
    let lacked = Some(needed).filter(|&needed| level.remaining() < needed);
    CheckResponse {
        allowed: lacked.is_none() || plan.definition.shadow,
        ..describe(plan, outcome, Reading { level, lacked })
    }
}

fn describe(plan: &Plan, outcome: &Outcome, Reading { level, lacked }: Reading) -> CheckResponse {
    let window_seconds: i64 = level.policy.limits.window_seconds().into();
    let ready_at = lacked.map_or(Some(level.full_at()), |need| level.holds_at(need));
    let reset_at = ready_at.unwrap_or(outcome.now + window_seconds * SECOND);
    CheckResponse {
        limit: level.capacity().into(),
        remaining: level.remaining().into(),
        reset_at: ceil_seconds(reset_at),
        reset_after_seconds: ceil_seconds(reset_at - outcome.now),
        exceeds_capacity: ready_at.is_none(),
        replayed: outcome.replayed,
        enforcement: plan.definition.enforcement.into(),
        headers_mode: plan.definition.headers_mode.into(),
        window_seconds,
        plan_id: plan.id.clone(),
        ..CheckResponse::default()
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
