//! Holding units, and settling them.

use snug_api::principal::Principal;
use snug_api::{Code, Error, Headroom, Result, text};
use snug_base::time::{Micros, SECOND};
use snug_proto::meter::{
    CommitRequest, CommitResponse, ReservationStatus, ReserveRequest, ReserveResponse, ReservedEvent,
};

use super::access::{acting_for, author};
use super::convert::{SUSPENDED, blocked_by};
use super::ingest;
use super::refusals::Refused;
use crate::engine::{Engine, MAX_RESERVATION_SECONDS};
use crate::ledger::actions::{Commit, Committed, EventUsage, Reserve, Reserved, Spent, Wanted};
use crate::ledger::{Reservation, ReservationKey, Shortfall, Status};
use crate::store::tables::reservations;
use crate::values::dimensions::Dimensions;
use crate::values::metric::Metric;
use crate::values::names::{AccountId, Author, Key, ReservationId, UserId};
use crate::values::units::Units;

pub async fn reserve(engine: &Engine, caller: &Principal, request: ReserveRequest) -> Result<ReserveResponse> {
    let metric = request.metric.clone();
    let action = action(engine, caller, request).await?;
    let user = action.account.user.clone();
    let reserved = engine.ledger.run(action).await?;
    count_if_refused(engine, &user, &metric, &reserved);
    match reserved {
        Reserved::Done(id, made) => Ok(hold_message(&id, &made)),
        Reserved::Replayed { id, first, differs } => {
            Ok(ReserveResponse { replayed: true, differs, ..hold_message(&id, &first) })
        }
        Reserved::Suspended { .. } => Err(suspended()),
        Reserved::OverQuota { asked, shortfall } => Err(exceeded(shortfall, &format!("reserving {asked}"), "")),
    }
}

pub(super) fn count_if_refused(engine: &Engine, user: &UserId, metric: &str, reserved: &Reserved) {
    match *reserved {
        Reserved::Suspended { asked } => Refused { user, metric, asked }.suspended(engine),
        Reserved::OverQuota { asked, ref shortfall } => {
            Refused { user, metric, asked }.over_budget(engine, shortfall.blocker.clone());
        }
        Reserved::Done(..) | Reserved::Replayed { .. } => {}
    }
}

pub(super) async fn action(engine: &Engine, caller: &Principal, request: ReserveRequest) -> Result<Reserve> {
    let user = acting_for(caller, request.user_id)?;
    let metric = engine.catalog.get(&request.metric).await?;
    let author = author(caller, &metric)?;
    if !metric.definition.adds_up() {
        return Err(Error::invalid("only a metric that sums or counts has units to reserve"));
    }
    let key = Key::optional(request.idempotency_key)?;
    let wanted = if request.events.is_empty() {
        Wanted::Units(Units::parse("units", &request.units)?, Dimensions::new(request.dimensions)?)
    } else if request.units.is_empty() && request.dimensions.is_empty() {
        Wanted::Events(usages(engine, caller, &metric, request.events).await?)
    } else {
        return Err(Error::invalid("give events, or units and dimensions, but not both"));
    };
    let ttl = request.ttl_seconds.unwrap_or(engine.config.reservation_ttl_seconds.into());
    let ttl = Micros::from(text::number("ttl_seconds", ttl, 1..=MAX_RESERVATION_SECONDS)?) * SECOND;
    let id = ReservationId::random(user.customer(), engine.clock.now());
    Ok(Reserve { account: AccountId { metric: metric.id, user }, id, author, key, wanted, ttl, note: String::new() })
}

pub(super) fn hold_message(id: &ReservationId, reservation: &Reservation) -> ReserveResponse {
    let status = match reservation.status {
        Status::Open => ReservationStatus::Reserved,
        Status::Committed => ReservationStatus::Committed,
        Status::Expired => ReservationStatus::Expired,
    };
    ReserveResponse {
        reservation_id: id.to_string(),
        reserved_units: reservation.units.into(),
        status: status.into(),
        expires_at: snug_proto::timestamp(reservation.expires_at),
        ..ReserveResponse::default()
    }
}

pub async fn commit(engine: &Engine, caller: &Principal, request: CommitRequest) -> Result<CommitResponse> {
    let metric = engine.catalog.get(&request.metric).await?;
    let author = author(caller, &metric)?;
    let key = Key::optional(request.idempotency_key)?.map(|key| key.of(author));
    let id = ReservationId::parse("reservation_id", request.reservation_id)?;
    if request.record_usage && metric.measure().is_some() {
        return Err(Error::invalid("a budget takes no record_usage; commit events on its sources instead"));
    }
    let units = || Units::parse("actual_units", &request.actual_units);
    let spent = match (request.events.is_empty(), request.record_usage) {
        (false, _) if request.actual_units.is_empty() && request.dimensions.is_empty() => {
            Spent::Events(usages(engine, caller, &metric, request.events).await?)
        }
        (false, _) => return Err(Error::invalid("give events, or actual_units and dimensions, but not both")),
        (true, true) => Spent::Recorded(units()?, Dimensions::new(request.dimensions)?),
        (true, false) if request.dimensions.is_empty() => Spent::Plain(units()?),
        (true, false) => {
            return Err(Error::invalid(
                "dimensions are for the event that record_usage makes, so they need record_usage",
            ));
        }
    };

    let by_user = (author == Author::User).then(|| UserId::trusted(caller.id.as_str()));
    let customer = match by_user.as_ref().map(UserId::customer).or(id.customer()) {
        Some(customer) => customer,
        None => reservations::customer(engine.sql.reader(), &id).await?.unwrap_or_default(),
    };
    let action = Commit {
        reservation: ReservationKey { customer, metric: metric.id, id: id.clone() },
        by_user,
        spent,
        key,
        allow_overage: request.allow_overage,
        nonce: uuid::Uuid::new_v4().as_u128(),
    };
    let closed = |reason: &str, message| Error { reason: Some(reason.to_owned()), ..Error::invalid(message) };
    let outcome = engine.ledger.run(action).await?;
    let replayed = matches!(outcome, Committed::Replayed(_));
    match outcome {
        Committed::Done(answer) | Committed::Replayed(answer) => Ok(CommitResponse {
            reservation_id: id.to_string(),
            committed_units: answer.committed.into(),
            released_units: answer.released.into(),
            status: ReservationStatus::Committed.into(),
            event_key: answer.event.as_ref().map(String::from).unwrap_or_default(),
            replayed,
        }),
        Committed::NoSuchReservation => {
            Err(Code::ReservationNotFound.because(format!("you have no reservation {:?} for this metric", id.as_ref())))
        }
        Committed::NotTheUsers => {
            Err(Code::Forbidden
                .because("a delegate made this reservation, so its commit needs the meter:delegate scope"))
        }
        Committed::Settled => Err(closed("already_committed", "reservation already committed")),
        Committed::Expired => Err(closed("expired", "reservation expired")),
        Committed::OverQuota { user, asked, shortfall } => {
            Refused { user: &user, metric: &metric.name, asked }.over_budget(engine, shortfall.blocker.clone());
            Err(exceeded(shortfall, &format!("committing {asked}"), "; the reservation stays open"))
        }
    }
}

/// The events in which a reservation on `own` is held or settled.
async fn usages(
    engine: &Engine,
    caller: &Principal,
    own: &Metric,
    events: Vec<ReservedEvent>,
) -> Result<Vec<EventUsage>> {
    let catalog = engine.catalog.having(events.iter().map(|event| event.metric.as_str())).await?;
    let usage = |event: ReservedEvent| {
        let sources = own.definition.sources.iter().flat_map(|sources| &sources.metrics);
        if !sources.chain([&own.name]).any(|name| *name == event.metric) {
            return Err(Error::invalid(format!(
                "metric must be {:?} or one of its sources, not {:?}",
                own.name, event.metric
            )));
        }
        let metric = catalog.named(&event.metric)?;
        author(caller, metric)?;
        Ok(EventUsage {
            metric: metric.id,
            units: ingest::units(&event.units, metric.definition.aggregation)?,
            dimensions: Dimensions::new(event.dimensions)?,
            key: Key::optional(event.idempotency_key)?,
        })
    };
    let numbered = |(index, event)| usage(event).map_err(|error| error.within(format_args!("events[{index}]")));
    events.into_iter().enumerate().map(numbered).collect()
}

fn exceeded(Shortfall { hard_limit, remaining, window, blocker }: Shortfall, doing: &str, after: &str) -> Error {
    let whose = blocker.as_ref().map(|blocker| format!(" of {:?} under {:?}", blocker.user.as_ref(), blocker.metric));
    let message = format!("{doing} exceeds hard limit {hard_limit}{}{after}", whose.unwrap_or_default());
    let end = window.bounds().and_then(|window| jiff::Timestamp::from_microsecond(window.end).ok());
    let headroom = Headroom {
        remaining: remaining.into(),
        window_end: end.map(|end| end.to_string()),
        blocked_by: blocker.map(blocked_by),
    };
    Error { headroom: Some(Box::new(headroom)), ..Code::QuotaExceeded.because(message) }
}

fn suspended() -> Error {
    let headroom = Some(Box::new(Headroom { remaining: Units::ZERO.into(), window_end: None, blocked_by: None }));
    Error { reason: Some(SUSPENDED.into()), headroom, ..Code::QuotaExceeded.because("this customer is suspended") }
}
