//! Recording events, and voiding one.

use jiff::tz::TimeZone;
use serde_json::json;
use snug_api::principal::{Principal, Scope};
use snug_api::{Audit, Code, Error, Result, range, text, zone};
use snug_base::time::Micros;
use snug_proto::meter::{
    self as proto, EventResult, EventStatus, IngestRequest, IngestResponse, VoidRequest, VoidResponse,
};

use super::access::{acting_for, author};
use super::convert::{SUSPENDED, blocked_by};
use super::refusals::Refused;
use crate::engine::Engine;
use crate::ledger::actions::{Arrival, Audited, Ingest, Ingested, Void, Voided};
use crate::values::calendar::bucket_of;
use crate::values::catalog::Catalog;
use crate::values::dimensions::Dimensions;
use crate::values::event::{Event, MAX_LEAD};
use crate::values::metric::{Aggregation, Metric};
use crate::values::names::{AccountId, AccountKey, Key};
use crate::values::units::Units;

pub async fn ingest(engine: &Engine, caller: &Principal, request: IngestRequest) -> Result<IngestResponse> {
    if !(request.ignore_unknown && request.events.is_empty()) {
        text::batch("events", request.events.len())?;
    }
    let now = engine.clock.now();
    let arrival = if request.backfill {
        caller.require(Scope::MeterAdmin)?;
        Arrival::Backfill
    } else {
        Arrival::Live
    };
    let catalog = engine.catalog.having(request.events.iter().map(|event| event.metric.as_str())).await?;
    let needs_subject = request.require_subject && caller.has(Scope::MeterDelegate);
    let reader =
        Reader { caller, catalog: &catalog, now, arrival, ignore_unknown: request.ignore_unknown, needs_subject };
    let mut actions = Vec::with_capacity(request.events.len());
    let mut results = Vec::with_capacity(request.events.len());
    for event in request.events {
        let mut result = EventResult { idempotency_key: event.idempotency_key.clone(), ..EventResult::default() };
        match reader.action(event, &mut result.ignored) {
            Ok(action) => actions.push(action),
            Err(error) => reject(&mut result, error)?,
        }
        results.push(result);
    }

    let asked: Vec<_> = actions.iter().map(|action| (action.account.clone(), action.event.units)).collect();
    let outcomes = engine.ledger.run_all(actions).await?;
    let undecided = results.iter_mut().filter(|result| result.status() == EventStatus::Unspecified);
    for ((result, outcome), (AccountId { metric, user }, asked)) in undecided.zip(outcomes).zip(asked) {
        let refused = || Refused { user: &user, metric: catalog.get(metric).map_or("", |it| &it.name), asked };
        match outcome {
            Ok(outcome) => describe(engine, result, outcome, refused),
            Err(error) => reject(result, error)?,
        }
    }
    let count = |status| results.iter().filter(|result| result.status() == status).count() as i64;
    let accepted = count(EventStatus::Accepted);
    let duplicates = count(EventStatus::Duplicate);
    Ok(IngestResponse { accepted, duplicates, rejected: results.len() as i64 - accepted - duplicates, results })
}

/// A fault of one event fails no other. Any other error fails the call.
fn reject(result: &mut EventResult, error: Error) -> Result<()> {
    if !matches!(error.code, Code::InvalidValue | Code::MetricNotFound) {
        return Err(error);
    }
    result.set_status(EventStatus::RejectedInvalid);
    result.msg = error.message;
    Ok(())
}

fn describe<'a>(engine: &Engine, result: &mut EventResult, outcome: Ingested, refused: impl Fn() -> Refused<'a>) {
    match outcome {
        Ingested::Accepted { at } => {
            result.set_status(EventStatus::Accepted);
            result.bucket = snug_proto::timestamp(bucket_of(at));
            engine.decisions.count(true);
        }
        Ingested::TooOld { at } => {
            let time = zone::local(at, &TimeZone::UTC).timestamp();
            let days = engine.config.max_event_age_days;
            result.set_status(EventStatus::RejectedInvalid);
            result.msg =
                format!("timestamp {time} is over {days} days old, which needs backfill and the meter:admin scope");
        }
        Ingested::Duplicate { at, differs } => {
            result.differs = differs;
            result.set_status(EventStatus::Duplicate);
            result.bucket = snug_proto::timestamp(bucket_of(at));
        }
        Ingested::Suspended => {
            refused().suspended(engine);
            result.reason = SUSPENDED.into();
            result.set_status(EventStatus::RejectedQuota);
            engine.decisions.count(false);
        }
        Ingested::OverQuota(blocker) => {
            refused().over_budget(engine, blocker.clone());
            result.blocked_by = blocker.map(blocked_by);
            result.set_status(EventStatus::RejectedQuota);
            engine.decisions.count(false);
        }
    }
}

/// Reads one call's events.
struct Reader<'a> {
    caller: &'a Principal,
    catalog: &'a Catalog,
    now: Micros,
    arrival: Arrival,
    ignore_unknown: bool,
    needs_subject: bool,
}

impl Reader<'_> {
    fn action(&self, mut message: proto::Event, ignored: &mut Vec<String>) -> Result<Ingest> {
        if self.needs_subject && message.user_id.is_empty() {
            return Err(Error::invalid(
                "subject is required from a token with meter:delegate, to say whose usage it is",
            ));
        }
        let user = acting_for(self.caller, std::mem::take(&mut message.user_id))?;
        let metric = self.catalog.named(&message.metric)?;
        let author = author(self.caller, metric)?;
        if self.ignore_unknown {
            *ignored = set_unknown_aside(&mut message, metric)?;
        }
        let event = Event {
            key: Key::parse("idempotency_key", message.idempotency_key)?,
            units: units(&message.units, metric.definition.aggregation)?,
            at: self.time(&message.timestamp)?,
            dimensions: Dimensions::new(message.dimensions)?,
            allow_overage: message.allow_overage,
        };
        let account = AccountId { metric: metric.id, user };
        Ok(Ingest { account, author, event, arrival: self.arrival, voided: message.voided })
    }

    fn time(&self, text: &str) -> Result<Micros> {
        if text.is_empty() {
            return Ok(self.now);
        }
        let wrong = |why: &str| Err(Error::invalid(format!("timestamp {text} {why}")));
        match range::time("timestamp", text)? {
            None => wrong("is neither RFC 3339 with an offset nor Unix seconds"),
            Some(at) if at > self.now + MAX_LEAD => wrong("is over 5 minutes ahead"),
            Some(..0) => wrong("is before 1970"),
            Some(at) => Ok(at),
        }
    }
}

pub(super) fn units(text: &str, aggregation: Aggregation) -> Result<Units> {
    match aggregation {
        Aggregation::Count | Aggregation::UniqueCount => Units::optional("units", text).map(|_| Units::whole(1)),
        Aggregation::Sum | Aggregation::Max | Aggregation::Latest => Units::parse("units", text),
    }
}

/// Takes out what is not one of the metric's dimensions, and returns those names in order.
fn set_unknown_aside(message: &mut proto::Event, metric: &Metric) -> Result<Vec<String>> {
    let is_known = |name: &str| metric.definition.has_dimension(name);
    if let Some(name) = message.nested.iter().find(|name| is_known(name)) {
        return Err(Error::invalid(format!("dimension {name:?} must be text or a number")));
    }
    let mut unknown = std::mem::take(&mut message.nested);
    unknown.extend(message.dimensions.extract_if(.., |name, _| !is_known(name)).map(|(name, _)| name));
    unknown.sort();
    Ok(unknown)
}

pub async fn void(engine: &Engine, admin: &Principal, request: VoidRequest) -> Result<VoidResponse> {
    let metric = engine.catalog.get(&request.metric).await?;
    let user = acting_for(admin, request.user_id)?;
    let key = Key::parse("idempotency_key", request.idempotency_key)?;
    let audit = Audit::new(admin, "meter event", format!("{} {user} {key}", metric.name)).about(&user);
    let describe = move |voided: &Voided| match voided {
        Voided::Done { units } => audit.clone().change(Some(json!({"units": units})), None),
        Voided::NoSuchEvent(_) => audit.clone(),
    };
    let void = Void(AccountKey::new(&AccountId { metric: metric.id, user }, &key));
    match engine.ledger.run(Audited::new(void, describe)).await? {
        Voided::Done { units } => Ok(VoidResponse { voided: true, units: units.into() }),
        Voided::NoSuchEvent(horizon) => {
            let missing = format!("this user has no event {:?}", key.as_ref());
            let why = if horizon.has_sealed(0) { horizon.refusal(&metric.name, &missing).message } else { missing };
            Err(Code::NotFound.because(why))
        }
    }
}
