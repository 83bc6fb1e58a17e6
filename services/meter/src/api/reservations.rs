//! Holding units, and settling them.

use snug_proto::meter::{CommitRequest, CommitResponse, ReservationStatus, ReserveRequest, ReserveResponse};
use snug_runtime::auth::Principal;
use snug_runtime::time::{Micros, SECOND};
use snug_runtime::{Code, Error, Headroom, Result, text};

use super::access::{acting_for, author};
use crate::engine::{Engine, MAX_RESERVATION_SECONDS, Order};
use crate::ledger::actions::{Commit, Committed, Reserve, Reserved, Usage};
use crate::ledger::{Shortfall, Status};
use crate::store::tables::reservations::Reference;
use crate::values::dimensions::Dimensions;
use crate::values::names::{Author, Key, ReservationId, UserId};
use crate::values::units::Units;

pub async fn reserve(engine: &Engine, caller: &Principal, request: ReserveRequest) -> Result<ReserveResponse> {
    let user = acting_for(caller, request.user_id)?;
    let metric = engine.catalog.get(&request.metric).await?;
    let author = author(caller, &metric)?;
    if !metric.definition.adds_up() {
        return Err(Error::invalid("only a metric that sums or counts has units to reserve"));
    }
    let key = Key::optional(request.idempotency_key)?;
    let units = Units::parse("units", &request.units)?;
    let ttl = request.ttl_seconds.unwrap_or(engine.config.reservation_ttl_seconds.into());
    let ttl = Micros::from(text::number("ttl_seconds", ttl, 1..=MAX_RESERVATION_SECONDS)?) * SECOND;
    let id = ReservationId::random();
    let action = Reserve { id: id.clone(), author, key, units, ttl };
    let reservation = match engine.ledger.run(Order { metric, user, action }).await? {
        Reserved::Done(reservation) => reservation,
        Reserved::OverQuota(shortfall) => {
            return Err(exceeded(shortfall, format!("reserving {units} exceeds hard limit {}", shortfall.hard_limit)));
        }
    };
    let status = match reservation.status {
        Status::Open => ReservationStatus::Reserved,
        Status::Committed => ReservationStatus::Committed,
        Status::Expired => ReservationStatus::Expired,
    };
    Ok(ReserveResponse {
        reservation_id: reservation.id.to_string(),
        reserved_units: reservation.units.into(),
        status: status.into(),
        expires_at: snug_proto::timestamp(reservation.expires_at),
        replayed: reservation.id != id,
        differs: reservation.units != units,
    })
}

pub async fn commit(engine: &Engine, caller: &Principal, request: CommitRequest) -> Result<CommitResponse> {
    let metric = engine.catalog.get(&request.metric).await?;
    let author = author(caller, &metric)?;
    let key = Key::optional(request.idempotency_key)?.map(|key| key.of(author));
    let id = ReservationId::parse("reservation_id", request.reservation_id)?;
    let units = Units::parse("actual_units", &request.actual_units)?;
    if !request.record_usage && !request.dimensions.is_empty() {
        return Err(Error::invalid("dimensions are for the event that record_usage makes, so they need record_usage"));
    }
    let dimensions = Dimensions::new(request.dimensions)?;
    let record = request.record_usage.then(|| Usage { dimensions, spare_key: id.spare_event_key() });

    let mut holder = None;
    if author == Author::Delegate {
        holder = engine.holders.run(Reference { metric: metric.id, id: id.clone() }).await?;
    }
    let user = holder.unwrap_or_else(|| UserId::trusted(caller.id.clone()));
    let action = Commit { id: id.clone(), units, key, record, allow_overage: request.allow_overage };
    let closed = |reason: &str, message| Error { reason: Some(reason.to_owned()), ..Error::invalid(message) };
    let outcome = engine.ledger.run(Order { metric, user, action }).await?;
    let replayed = matches!(outcome, Committed::Replayed(_));
    match outcome {
        Committed::Done(settlement) | Committed::Replayed(settlement) => Ok(CommitResponse {
            reservation_id: id.to_string(),
            committed_units: settlement.committed.into(),
            released_units: settlement.released.into(),
            status: ReservationStatus::Committed.into(),
            event_key: settlement.event.as_ref().map(String::from).unwrap_or_default(),
            replayed,
        }),
        Committed::NoSuchReservation => {
            Err(Code::ReservationNotFound.because(format!("you have no reservation {:?} for this metric", id.as_ref())))
        }
        Committed::Settled => Err(closed("already_committed", "reservation already committed")),
        Committed::Expired => Err(closed("expired", "reservation expired")),
        Committed::OverQuota(shortfall) => {
            let hard_limit = shortfall.hard_limit;
            Err(exceeded(
                shortfall,
                format!("committing {units} exceeds hard limit {hard_limit}; the reservation stays open"),
            ))
        }
    }
}

fn exceeded(shortfall: Shortfall, message: String) -> Error {
    let end = shortfall.window.bounds().and_then(|window| jiff::Timestamp::from_microsecond(window.end).ok());
    let headroom = Headroom { remaining: shortfall.remaining.into(), window_end: end.map(|end| end.to_string()) };
    Error { headroom: Some(Box::new(headroom)), ..Code::QuotaExceeded.because(message) }
}
