//! Whether some units would fit a user's budget.

use snug_api::Result;
use snug_api::principal::Principal;
use snug_proto::meter::{CheckRequest, CheckResponse};

use super::access::read_one;
use super::convert::{SUSPENDED, blocked_by, limit_text};
use crate::engine::Engine;
use crate::ledger::actions::{BalanceRead, ReadBalance};
use crate::values::dimensions::Dimensions;
use crate::values::names::AccountId;
use crate::values::units::Units;

pub async fn check(engine: &Engine, caller: &Principal, request: CheckRequest) -> Result<CheckResponse> {
    let (metric, user) = read_one(engine, caller, &request.metric, request.user_id).await?;
    let planned = Units::optional("planned_units", &request.planned_units)?.unwrap_or_default();
    let dimensions = Dimensions::new(request.dimensions)?;
    metric.check_user(&user)?;
    metric.check_dimensions(&dimensions)?;
    let account = AccountId { metric: metric.id, user };
    let BalanceRead { own, shortfall, is_suspended } =
        engine.ledger.read(ReadBalance { account, planned, dimensions }).await?;
    let (window, limits) = (own.window, own.limits());
    Ok(CheckResponse {
        allowed: shortfall.is_none() && !is_suspended,
        reason: if is_suspended { SUSPENDED.into() } else { String::new() },
        current_usage: own.used.rounded_up().into(),
        reserved_units: own.reserved().rounded_up().into(),
        planned_units: planned.into(),
        soft_limit: limit_text(limits.soft),
        soft_limit_exceeded: limits.soft.is_some_and(|soft| own.taken + planned.into() > soft.into()),
        hard_limit: limit_text(limits.hard),
        hard_limit_exceeded: own.is_overdrawn() || own.remaining().is_some_and(|remaining| planned > remaining),
        window_start: window.bounds().and_then(|window| snug_proto::timestamp(window.start)),
        window_end: window.bounds().and_then(|window| snug_proto::timestamp(window.end)),
        remaining: limit_text(if is_suspended { Some(Units::ZERO) } else { own.remaining() }),
        blocked_by: shortfall.and_then(|shortfall| shortfall.blocker).map(blocked_by),
    })
}
