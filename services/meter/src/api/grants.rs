//! Giving credit, listing it, and taking it back.

use serde_json::json;
use snug_api::list::Page;
use snug_api::principal::Principal;
use snug_api::zone::time_or_date;
use snug_api::{Audit, Code, Result, text};
use snug_base::time::Micros;
use snug_proto::meter::{
    self as proto, CreateGrantRequest, CreateGrantResponse, ListGrantsRequest, ListGrantsResponse, VoidGrantRequest,
    VoidGrantResponse,
};
use snug_proto::timestamp;

use super::access::read_one;
use crate::engine::Engine;
use crate::ledger::actions::{AddGrant, Audited, Granted, ReadGrants, VoidGrant};
use crate::store::tables::{grants, profiles};
use crate::values::amount::Amount;
use crate::values::calendar::Window;
use crate::values::grant::{Grant, GrantOptions, GrantState, GrantStatus, USUAL_PRIORITY};
use crate::values::names::{AccountId, AccountKey, Key, UserId};
use crate::values::units::Units;

/// As many as can be recent.
const MAX_PAGE_SIZE: i64 = 1000;
const LIVE_SHOWN: usize = 20;

/// An account's grants that can still pay.
pub struct Live {
    /// The newest.
    pub grants: Vec<proto::Grant>,
    /// Of all that are active.
    pub remaining: Units,
}

pub async fn create(engine: &Engine, admin: &Principal, request: CreateGrantRequest) -> Result<CreateGrantResponse> {
    let metric = engine.catalog.get(&request.metric).await?;
    let user = UserId::parse("user_id", request.user_id)?;
    let key = Key::parse("idempotency_key", request.idempotency_key)?;
    text::description(&request.description)?;
    let zone = &metric.quota().zone.0;
    let options = GrantOptions {
        effective_at: time_or_date("effective_at", request.effective_at, &request.effective_date, zone)?,
        expires_at: time_or_date("expires_at", request.expires_at, &request.expiry_date, zone)?,
        priority: text::number("priority", request.priority.unwrap_or(USUAL_PRIORITY.into()), 0..=100)? as u8,
        description: request.description,
    };
    let asked = Units::parse("units", &request.units)?;
    let key = AccountKey { account: AccountId::new(metric.id, &user), key };
    let audit = Audit::new(admin, "meter grant", format!("{} {user} {}", metric.name, key.key)).about(&user);
    let owner = user.clone();
    let describe = move |granted: &Granted| audit.clone().change(None, Some(created(&owner, granted, asked)));
    let granted = engine.ledger.run(Audited::new(AddGrant { key, units: asked, options }, describe)).await?;
    Ok(created(&user, &granted, asked))
}

fn created(user: &UserId, granted @ Granted { grant, .. }: &Granted, asked: Units) -> CreateGrantResponse {
    CreateGrantResponse {
        user_id: user.to_string(),
        units: grant.units.into(),
        idempotency_key: grant.key.to_string(),
        total_granted: granted.total.into(),
        created_at: timestamp(grant.created_at),
        duplicate: granted.duplicate,
        differs: grant.units != asked,
        effective_at: timestamp(grant.effective_at()),
        expires_at: grant.options.expires_at.and_then(timestamp),
        priority: grant.options.priority.into(),
        description: grant.options.description.clone(),
    }
}

pub async fn list(engine: &Engine, caller: &Principal, request: ListGrantsRequest) -> Result<ListGrantsResponse> {
    let (metric, user) = read_one(engine, caller, &request.metric, request.user_id).await?;
    let size = request.page_size.unwrap_or(MAX_PAGE_SIZE).clamp(1, MAX_PAGE_SIZE);
    let page = Page { size, ..Page::new(request.page, None) };
    let account = AccountId { metric: metric.id, user };
    let of_cycles = of_cycles(engine, &account).await?;
    let total = grants::count(&engine.sql, &account).await? + of_cycles.len() as i64;
    let grants = states(engine, &account, grants::list(&engine.sql, &account, of_cycles, page).await?).await?;
    Ok(ListGrantsResponse { grants, total, page: page.number, page_size: page.size })
}

pub async fn live(engine: &Engine, account: &AccountId) -> Result<Live> {
    let newest = Page { number: 1, size: MAX_PAGE_SIZE };
    let keys = grants::list(&engine.sql, account, of_cycles(engine, account).await?, newest).await?;
    let (states, now) = (engine.ledger.run(ReadGrants { account: account.clone(), keys }).await?, engine.clock.now());
    let active = states.iter().filter(|state| matches!(state.status(now), GrantStatus::Active));
    let live = states.iter().filter(|state| matches!(state.status(now), GrantStatus::Active | GrantStatus::Pending));
    Ok(Live {
        remaining: active.map(|state| state.remaining(now)).sum::<Amount>().rounded_down(),
        grants: live.take(LIVE_SHOWN).map(|state| message(&account.user, state, now)).collect(),
    })
}

pub async fn void(engine: &Engine, admin: &Principal, request: VoidGrantRequest) -> Result<VoidGrantResponse> {
    let metric = engine.catalog.get(&request.metric).await?;
    let user = UserId::parse("user_id", request.user_id)?;
    let key = Key::parse("idempotency_key", request.idempotency_key)?;
    let own = AccountKey::new(&AccountId::new(metric.id, &user), &key);
    let audit = Audit::new(admin, "meter grant", format!("{} {user} {key}", metric.name)).about(&user);
    let describe = move |taken: &Option<Units>| audit.clone().change(Some(json!({"remaining": taken})), None);
    let taken = engine.ledger.run(Audited::new(VoidGrant(own.clone()), describe)).await?;
    let taken = taken.ok_or_else(|| Code::NotFound.because(format!("this user has no grant {:?}", key.as_ref())))?;
    let grant = states(engine, &own.account, vec![own.clone()]).await?.pop();
    Ok(VoidGrantResponse { voided: true, taken_back: taken.into(), grant })
}

/// Those that packages have given an account so far.
async fn of_cycles(engine: &Engine, AccountId { metric, user }: &AccountId) -> Result<Vec<Grant>> {
    let Some(row) = profiles::find(engine.sql.reader(), user).await? else {
        return Ok(Vec::new());
    };
    let profile = row.profile(&engine.catalog.fresh().await?.packages)?;
    let so_far = Window { start: 0, end: profile.present(engine.clock.now()) + 1 };
    Ok(profile.timeline().map(|timeline| timeline.grants(*metric, so_far)).unwrap_or_default())
}

async fn states(engine: &Engine, account: &AccountId, keys: Vec<AccountKey>) -> Result<Vec<proto::Grant>> {
    if keys.is_empty() {
        return Ok(Vec::new());
    }
    let states = engine.ledger.run(ReadGrants { account: account.clone(), keys }).await?;
    Ok(states.iter().map(|state| message(&account.user, state, engine.clock.now())).collect())
}

fn message(user: &UserId, state @ GrantState { grant, spent, reserved }: &GrantState, now: Micros) -> proto::Grant {
    let status = match state.status(now) {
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
        spent: spent.rounded_up().into(),
        remaining: state.remaining(now).rounded_down().into(),
        reserved_units: reserved.rounded_up().into(),
        status: status.into(),
        priority: grant.options.priority.into(),
        effective_at: timestamp(grant.effective_at()),
        expires_at: grant.options.expires_at.and_then(timestamp),
        description: grant.options.description.clone(),
        created_at: timestamp(grant.created_at),
    }
}
