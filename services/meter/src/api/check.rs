//! Whether some units would fit a user's budget.

use snug_proto::meter::{CheckRequest, CheckResponse};
use snug_runtime::Result;
use snug_runtime::auth::Principal;

use super::access::acting_for;
use super::convert::limit_text;
use crate::engine::Engine;
use crate::values::units::Units;

pub async fn check(engine: &Engine, caller: &Principal, request: CheckRequest) -> Result<CheckResponse> {
    let user = acting_for(caller, request.user_id)?;
    let metric = engine.catalog.get(&request.metric).await?;
    let planned = Units::optional("planned_units", &request.planned_units)?.unwrap_or_default();
    let budget = engine.budget(&metric, user).await?;
    let wanted = budget.taken()?.plus(planned)?;
    let exceeds = |limit: Option<Units>| limit.is_some_and(|limit| wanted > limit);
    let bounds = budget.window.bounds();
    Ok(CheckResponse {
        allowed: budget.shortfall(planned)?.is_none(),
        current_usage: budget.counter.used.into(),
        reserved_units: budget.counter.reserved.into(),
        planned_units: planned.into(),
        soft_limit: limit_text(budget.limits.soft),
        soft_limit_exceeded: exceeds(budget.limits.soft),
        hard_limit: limit_text(budget.limits.hard),
        hard_limit_exceeded: exceeds(budget.limits.hard),
        window_start: bounds.and_then(|window| snug_proto::timestamp(window.start)),
        window_end: bounds.and_then(|window| snug_proto::timestamp(window.end)),
        remaining: limit_text(budget.remaining()?),
    })
}
