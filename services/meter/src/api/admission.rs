//! The meter's part of admitting a request, and of settling it.

use snug_api::principal::Principal;
use snug_api::{Error, Result, text};
use snug_base::time::ceil_seconds;
use snug_proto::meter::{
    AdmitRefusal, AdmitRequest, AdmitResponse, BlockedBy, CommitRequest, CommitResponse, ReserveRequest,
    ReserveResponse, SettleRequest, SettleResponse,
};

use super::convert::blocked_by;
use super::reservations::{self, count_if_refused, hold_message};
use crate::engine::Engine;
use crate::ledger::actions::{Admit, Admitted, Reserve, Reserved};
use crate::values::names::UserId;

const MAX_NOTE_BYTES: usize = 1024;
const MAX_FEATURE_BYTES: usize = 128;

pub async fn admit(engine: &Engine, caller: &Principal, request: AdmitRequest) -> Result<AdmitResponse> {
    let AdmitRequest { hold, feature, refused, note } = request;
    let hold = hold.unwrap_or_default();
    let (user, metric) = (UserId::parse("user_id", hold.user_id.clone())?, hold.metric.clone());
    text::optional_name("feature", &feature, MAX_FEATURE_BYTES)?;
    text::optional_name("note", &note, MAX_NOTE_BYTES)?;
    let hold =
        if metric.is_empty() { None } else { Some(Reserve { note, ..reserve(engine, caller, &user, hold).await? }) };
    let action =
        Admit { user: user.clone(), feature: Some(feature).filter(|it| !it.is_empty()), hold, is_refused: refused };
    let admitted = if action.writes() { engine.ledger.run(action).await? } else { engine.ledger.read(action).await? };

    let refusal = |refusal: AdmitRefusal| AdmitResponse { refusal: refusal.into(), ..AdmitResponse::default() };
    let reserved = match admitted {
        Admitted::Suspended { asked } => Reserved::Suspended { asked },
        Admitted::LacksFeature => return Ok(refusal(AdmitRefusal::Feature)),
        Admitted::Entitled(None) => return Ok(AdmitResponse::default()),
        Admitted::Entitled(Some(reserved)) => *reserved,
    };
    count_if_refused(engine, &user, &metric, &reserved);
    Ok(match reserved {
        Reserved::Suspended { .. } => refusal(AdmitRefusal::Suspended),
        Reserved::OverQuota { shortfall, .. } => AdmitResponse {
            blocked_by: Some(shortfall.blocker.map_or(BlockedBy { metric, user_id: user.to_string() }, blocked_by)),
            retry_after_seconds: shortfall.window.bounds().map(|it| ceil_seconds(it.end - engine.clock.now()).max(1)),
            ..refusal(AdmitRefusal::Budget)
        },
        Reserved::Done(id, made) => AdmitResponse { reservation: Some(hold_message(&id, &made)), ..Default::default() },
        Reserved::Replayed { id, first, differs } => AdmitResponse {
            reservation: Some(ReserveResponse { replayed: true, differs, ..hold_message(&id, &first) }),
            note: first.holding.note,
            ..AdmitResponse::default()
        },
    })
}

/// Refuses a hold that could not be settled as events, or would not be its customer's.
async fn reserve(engine: &Engine, caller: &Principal, user: &UserId, request: ReserveRequest) -> Result<Reserve> {
    let metric = engine.catalog.get(&request.metric).await?;
    if !user.is_root() && !metric.definition.nested {
        let why = format!(
            "the metric {:?} is not nested, so {:?} would be no part of its customer",
            metric.name,
            user.as_ref()
        );
        return Err(Error::invalid(why));
    }
    if metric.measure().is_some() && request.events.is_empty() {
        return Err(Error::invalid(format!(
            "{:?} is a budget, so give events on its sources, and not units",
            metric.name
        )));
    }
    reservations::action(engine, caller, request).await
}

pub async fn settle(engine: &Engine, caller: &Principal, request: SettleRequest) -> Result<SettleResponse> {
    let SettleRequest { metric, reservation_id, events, actual_units } = request;
    let (has_units, has_usage) = (!actual_units.is_empty(), !actual_units.is_empty() || !events.is_empty());
    if metric.is_empty() && has_usage {
        return Err(Error::invalid("this request was admitted with no metric, so it has no hold to record usage on"));
    }
    if metric.is_empty() {
        return Ok(SettleResponse { committed_units: "0".into(), replayed: false });
    }
    if has_units && engine.catalog.get(&metric).await?.measure().is_some() {
        return Err(Error::invalid(format!(
            "{metric:?} is a budget, so give events on its sources, and not actual_units"
        )));
    }
    let commit = CommitRequest {
        metric,
        idempotency_key: reservation_id.clone(),
        reservation_id,
        actual_units: if has_usage { actual_units } else { "0".into() },
        record_usage: has_units,
        allow_overage: true,
        events,
        ..CommitRequest::default()
    };
    let CommitResponse { committed_units, replayed, .. } = reservations::commit(engine, caller, commit).await?;
    Ok(SettleResponse { committed_units, replayed })
}
