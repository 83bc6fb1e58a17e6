//! Whether some units would fit a user's budget.

use snug_proto::meter::{CheckRequest, CheckResponse};
use snug_runtime::Result;
use snug_runtime::auth::Principal;

use super::access::read_one;
use super::convert::{blocked_by, limit_text};
use crate::engine::Engine;
use crate::ledger::actions::{Look, Seen};
use crate::values::dimensions::Dimensions;
use crate::values::units::Units;

pub async fn check(engine: &Engine, caller: &Principal, request: CheckRequest) -> Result<CheckResponse> {
    let (metric, user) = read_one(engine, caller, &request.metric, request.user_id).await?;
    let planned = Units::optional("planned_units", &request.planned_units)?.unwrap_or_default();
    let dimensions = Dimensions::new(request.dimensions)?;
    metric.check_user(&user)?;
    metric.check_dimensions(&dimensions)?;
    let Seen { window, limits, used, reserved, shortfall } =
        engine.look(metric, user, Look { planned, dimensions }).await?;
    let taken = used.plus(reserved)?;
    let wanted = taken.plus(planned)?;
    let exceeds = |limit: Option<Units>| limit.is_some_and(|limit| wanted > limit);
    Ok(CheckResponse {
        allowed: shortfall.is_none(),
        current_usage: used.into(),
        reserved_units: reserved.into(),
        planned_units: planned.into(),
        soft_limit: limit_text(limits.soft),
        soft_limit_exceeded: exceeds(limits.soft),
        hard_limit: limit_text(limits.hard),
        hard_limit_exceeded: exceeds(limits.hard),
        window_start: window.bounds().and_then(|window| snug_proto::timestamp(window.start)),
        window_end: window.bounds().and_then(|window| snug_proto::timestamp(window.end)),
        remaining: limit_text(limits.hard.map(|hard| hard.saturating_sub(taken))),
        blocked_by: shortfall.and_then(|shortfall| shortfall.blocker).map(blocked_by),
    })
}
