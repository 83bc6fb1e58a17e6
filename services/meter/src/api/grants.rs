//! Adding to a user's prepaid limit.

use snug_proto::meter::{CreateGrantRequest, CreateGrantResponse};
use snug_runtime::auth::Principal;
use snug_runtime::{Error, Result, telemetry};

use crate::engine::{Engine, Order};
use crate::ledger::actions::AddGrant;
use crate::values::calendar::Period;
use crate::values::names::{Key, UserId};
use crate::values::units::Units;

pub async fn create(engine: &Engine, admin: &Principal, request: CreateGrantRequest) -> Result<CreateGrantResponse> {
    let metric = engine.catalog.get(&request.metric).await?;
    let user = UserId::parse("user_id", request.user_id)?;
    if metric.quota().period != Period::Prepaid {
        return Err(Error::invalid("a grant needs a metric whose quota's window is prepaid"));
    }
    let key = Key::parse("idempotency_key", request.idempotency_key)?;
    let action = AddGrant { key, units: Units::parse("units", &request.units)? };
    let granted = engine.ledger.run(Order { metric, user: user.clone(), action }).await?;
    if !granted.duplicate {
        let before = granted.total.minus(granted.grant.units)?;
        let id = format!("{} {user}", request.metric);
        telemetry::audit(admin, "meter grants", &id, Some(before), Some(granted.total));
    }
    Ok(CreateGrantResponse {
        user_id: user.to_string(),
        units: granted.grant.units.into(),
        idempotency_key: granted.grant.key.to_string(),
        total_granted: granted.total.into(),
        created_at: snug_proto::timestamp(granted.grant.created_at),
        duplicate: granted.duplicate,
    })
}
