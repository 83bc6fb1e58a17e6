//! Recording events, and voiding one.

use std::collections::BTreeMap;
use std::sync::Arc;

use snug_proto::meter::{
    self as proto, EventResult, EventStatus, IngestRequest, IngestResponse, VoidRequest, VoidResponse,
};
use snug_runtime::auth::{Principal, Scope};
use snug_runtime::time::{DAY_SECONDS, Micros, SECOND};
use snug_runtime::{Code, Error, Result, telemetry, text};

use super::access::acting_for;
use crate::engine::{Engine, Order};
use crate::ledger::actions::{Ingest, Ingested, Void, Voided};
use crate::values::calendar::{self, bucket_of};
use crate::values::dimensions::Dimensions;
use crate::values::event::Event;
use crate::values::metric::{Aggregation, Metric};
use crate::values::names::Key;
use crate::values::units::Units;

const MAX_LEAD: Micros = 5 * 60 * SECOND;

pub async fn ingest(engine: &Engine, caller: &Principal, request: IngestRequest) -> Result<IngestResponse> {
    text::batch("events", request.events.len())?;
    if request.backfill {
        caller.require(Scope::MeterAdmin)?;
    }
    let max_age_days = (!request.backfill).then_some(engine.config.max_event_age_days);
    let mut reader = Reader { engine, caller, now: engine.clock.now(), max_age_days, last_metric: None };
    let mut orders = Vec::with_capacity(request.events.len());
    let mut results = Vec::with_capacity(request.events.len());
    for event in request.events {
        let mut result = EventResult { idempotency_key: event.idempotency_key.clone(), ..EventResult::default() };
        match reader.order(event).await {
            Ok(order) => orders.push(order),
            Err(error) => reject(&mut result, error)?,
        }
        results.push(result);
    }

    let outcomes = engine.ledger.run_all(orders).await?;
    let undecided = results.iter_mut().filter(|result| result.status() == EventStatus::Unspecified);
    for (result, outcome) in undecided.zip(outcomes) {
        match outcome {
            Ok(outcome) => describe(engine, result, outcome),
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

fn describe(engine: &Engine, result: &mut EventResult, outcome: Ingested) {
    match outcome {
        Ingested::Accepted { at } => {
            result.set_status(EventStatus::Accepted);
            result.bucket = snug_proto::timestamp(bucket_of(at));
            engine.decisions.count(true);
        }
        Ingested::Duplicate { at } => {
            result.set_status(EventStatus::Duplicate);
            result.bucket = snug_proto::timestamp(bucket_of(at));
        }
        Ingested::OverQuota => {
            result.set_status(EventStatus::RejectedQuota);
            engine.decisions.count(false);
        }
    }
}

/// Reads one call's events.
struct Reader<'a> {
    engine: &'a Engine,
    caller: &'a Principal,
    now: Micros,
    /// `None` for a backfill.
    max_age_days: Option<u32>,
    /// That of the event before, which is usually the next one's too.
    last_metric: Option<Arc<Metric>>,
}

impl Reader<'_> {
    async fn order(&mut self, message: proto::Event) -> Result<Order<Ingest>> {
        let user = acting_for(self.caller, message.user_id)?;
        let metric = match self.last_metric.as_ref().filter(|metric| metric.name == message.metric) {
            Some(metric) => metric.clone(),
            None => self.last_metric.insert(self.engine.catalog.get(&message.metric).await?).clone(),
        };
        let event = Event {
            key: Key::parse("idempotency_key", message.idempotency_key)?,
            units: units(&message.units, metric.definition.aggregation)?,
            at: self.time(&message.timestamp)?,
            dimensions: dimensions(message.dimensions, &metric)?,
            allow_overage: message.allow_overage,
        };
        Ok(Order { metric, user, action: Ingest { event } })
    }

    fn time(&self, text: &str) -> Result<Micros> {
        if text.is_empty() {
            return Ok(self.now);
        }
        let wrong = |why: &str| Err(Error::invalid(format!("timestamp {text} {why}")));
        match (calendar::instant(text), self.max_age_days) {
            (None, _) => wrong("is neither RFC 3339 with an offset nor Unix seconds"),
            (Some(at), _) if at > self.now + MAX_LEAD => {
                wrong("is over 5 minutes ahead (a Unix time must be in seconds)")
            }
            (Some(..0), _) => wrong("is before 1970"),
            (Some(at), Some(days)) if at < self.now - Micros::from(days) * Micros::from(DAY_SECONDS) * SECOND => {
                wrong(&format!("is over {days} days old, which needs backfill and the meter:admin scope"))
            }
            (Some(at), _) => Ok(at),
        }
    }
}

fn units(text: &str, aggregation: Aggregation) -> Result<Units> {
    match aggregation {
        Aggregation::Count | Aggregation::UniqueCount => Units::optional("units", text).map(|_| Units::whole(1)),
        Aggregation::Sum | Aggregation::Max | Aggregation::Latest => Units::parse("units", text),
    }
}

pub(super) fn dimensions(values: BTreeMap<String, String>, metric: &Metric) -> Result<Dimensions> {
    if let Some(name) = values.keys().find(|name| !metric.definition.has_dimension(name)) {
        return Err(Error::invalid(format!("the metric {:?} has no dimension {name:?}", metric.name)));
    }
    let dimensions = Dimensions::new(values)?;
    match metric.definition.counted_dimension().filter(|name| !dimensions.has(name)) {
        Some(name) => Err(Error::invalid(format!("the dimension {name:?} is required, since its values are counted"))),
        None => Ok(dimensions),
    }
}

pub async fn void(engine: &Engine, admin: &Principal, request: VoidRequest) -> Result<VoidResponse> {
    let metric = engine.catalog.get(&request.metric).await?;
    let user = acting_for(admin, request.user_id)?;
    let key = Key::parse("idempotency_key", request.idempotency_key)?;
    let id = format!("{} {user} {key}", metric.name);
    match engine.ledger.run(Order { metric, user, action: Void { key: key.clone() } }).await? {
        Voided::Done { units } => {
            telemetry::audit(admin, "meter event", &id, Some(units), None);
            Ok(VoidResponse { voided: true, units: units.into() })
        }
        Voided::NoSuchEvent => Err(Code::NotFound.because(format!("this user has no event {:?}", key.as_ref()))),
    }
}
