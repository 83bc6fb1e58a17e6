//! Giving credit, listing it, and taking it back.

use snug_proto::meter::{
    self as proto, CreateGrantRequest, CreateGrantResponse, ListGrantsRequest, ListGrantsResponse, VoidGrantRequest,
    VoidGrantResponse,
};
use snug_proto::timestamp;
use snug_runtime::auth::Principal;
use snug_runtime::list::Page;
use snug_runtime::time::Micros;
use snug_runtime::zone::time_or_date;
use snug_runtime::{Code, Result, telemetry, text};

use super::access::read_one;
use crate::engine::{Engine, Order};
use crate::ledger::actions::{AddGrant, OpenGrants, VoidGrant};
use crate::store::tables::grants;
use crate::values::grant::{Details, Grant, GrantStatus, USUAL_PRIORITY};
use crate::values::names::{AccountId, Key, UserId};
use crate::values::units::Units;

/// As many as can be live.
const MAX_PAGE_SIZE: i64 = 1000;

pub async fn create(engine: &Engine, admin: &Principal, request: CreateGrantRequest) -> Result<CreateGrantResponse> {
    let metric = engine.catalog.get(&request.metric).await?;
    let user = UserId::parse("user_id", request.user_id)?;
    let key = Key::parse("idempotency_key", request.idempotency_key)?;
    text::description(&request.description)?;
    let zone = &metric.quota().zone;
    let details = Details {
        effective_at: time_or_date("effective_at", request.effective_at, &request.effective_date, zone)?,
        expires_at: time_or_date("expires_at", request.expires_at, &request.expiry_date, zone)?,
        priority: text::number("priority", request.priority.unwrap_or(USUAL_PRIORITY.into()), 0..=100)? as u8,
        description: request.description,
        ..Details::default()
    };
    let asked = Units::parse("units", &request.units)?;
    let action = AddGrant { key, units: asked, details };
    let granted = engine.ledger.run(Order { metric, user: user.clone(), action }).await?;
    if !granted.duplicate {
        let before = granted.total.minus(granted.grant.units)?;
        let id = format!("{} {user}", request.metric);
        telemetry::audit(admin, "meter grants", &id, Some(before), Some(granted.total));
    }
    let proto::Grant {
        user_id,
        idempotency_key,
        units,
        created_at,
        effective_at,
        expires_at,
        priority,
        description,
        ..
    } = message(&user, &granted.grant, engine.clock.now());
    Ok(CreateGrantResponse {
        user_id,
        units,
        idempotency_key,
        total_granted: granted.total.into(),
        created_at,
        duplicate: granted.duplicate,
        differs: granted.grant.units != asked,
        effective_at,
        expires_at,
        priority,
        description,
    })
}

pub async fn list(engine: &Engine, caller: &Principal, request: ListGrantsRequest) -> Result<ListGrantsResponse> {
    let (metric, user) = read_one(engine, caller, &request.metric, request.user_id).await?;
    let size = request.page_size.unwrap_or(MAX_PAGE_SIZE).clamp(1, MAX_PAGE_SIZE);
    let page = Page { size, ..Page::new(request.page, None) };
    let account = AccountId { metric: metric.id, user };
    let stored = grants::list(engine.sql.reader(), &account, page.offset(), page.size).await?;
    // A row does not show what its grant is due to pay until the account next changes.
    let open = engine.ledger.run(Order { metric, user: account.user.clone(), action: OpenGrants }).await?;
    let now = engine.clock.now();
    let current =
        |stored: &Grant| message(&account.user, open.iter().find(|open| open.key == stored.key).unwrap_or(stored), now);
    let total = grants::count(engine.sql.reader(), &account).await?;
    Ok(ListGrantsResponse {
        grants: stored.iter().map(current).collect(),
        total,
        page: page.number,
        page_size: page.size,
    })
}

pub async fn void(engine: &Engine, admin: &Principal, request: VoidGrantRequest) -> Result<VoidGrantResponse> {
    let metric = engine.catalog.get(&request.metric).await?;
    let user = UserId::parse("user_id", request.user_id)?;
    let key = Key::parse("idempotency_key", request.idempotency_key)?;
    let taken = engine.ledger.run(Order { metric, user: user.clone(), action: VoidGrant { key: key.clone() } }).await?;
    let taken = taken.ok_or_else(|| Code::NotFound.because(format!("this user has no grant {:?}", key.as_ref())))?;
    telemetry::audit(admin, "meter grant", &format!("{} {user} {key}", request.metric), Some(taken.units), None);
    let grant = Some(message(&user, &taken.grant, engine.clock.now()));
    Ok(VoidGrantResponse { voided: true, taken_back: taken.units.into(), grant })
}

fn message(user: &UserId, grant: &Grant, now: Micros) -> proto::Grant {
    let status = match grant.status(now) {
        GrantStatus::Pending => proto::GrantStatus::Pending,
        GrantStatus::Active => proto::GrantStatus::Active,
        GrantStatus::Spent => proto::GrantStatus::Spent,
        GrantStatus::Expired => proto::GrantStatus::Expired,
        GrantStatus::Voided => proto::GrantStatus::Voided,
    };
    proto::Grant {
        user_id: user.into(),
        idempotency_key: grant.key.to_string(),
        units: grant.units.into(),
        spent: grant.spent().into(),
        remaining: grant.remaining(now).into(),
        reserved_units: grant.set_aside(0..Micros::MAX).into(),
        status: status.into(),
        priority: grant.details.priority.into(),
        effective_at: timestamp(grant.details.effective_at.unwrap_or(grant.created_at)),
        expires_at: grant.details.expires_at.and_then(timestamp),
        description: grant.details.description.clone(),
        created_at: timestamp(grant.created_at),
    }
}
