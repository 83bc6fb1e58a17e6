//! Recording events, and voiding one.

use std::sync::Arc;

use snug_proto::meter::{
    self as proto, EventResult, EventStatus, IngestRequest, IngestResponse, VoidRequest, VoidResponse,
};
use snug_runtime::auth::{Principal, Scope};
use snug_runtime::time::Micros;
use snug_runtime::{Code, Error, Result, telemetry, text};

use crate::event::Event;
use crate::ledger::{Action, Done, Operation, Outcome};
use crate::meter::Meter;
use crate::metric::Metric;
use crate::users::acting_for;
use crate::window::bucket_of;

impl Meter {
    pub async fn ingest(&self, caller: &Principal, request: IngestRequest) -> Result<IngestResponse> {
        text::batch("events", request.events.len())?;
        if request.backfill {
            caller.require(Scope::MeterAdmin)?;
        }
        let (now, max_age_days) =
            (self.clock.now(), Some(self.config.max_event_age_days).filter(|_| !request.backfill));
        let (mut operations, mut faults, mut last) = (Vec::with_capacity(request.events.len()), Vec::new(), None);
        for event in &request.events {
            match self.operation(caller, event, &mut last, now, max_age_days).await {
                Ok(operation) => {
                    operations.push(operation);
                    faults.push(None);
                }
                Err(error) if matches!(error.code, Code::InvalidValue | Code::MetricNotFound) => {
                    faults.push(Some(error))
                }
                Err(error) => return Err(error),
            }
        }

        let mut outcomes = self.ledger.run(operations).await?.into_iter();
        let outcomes = faults.into_iter().filter_map(|fault| fault.map(Err).or_else(|| outcomes.next()));
        let results: Vec<_> =
            request.events.into_iter().zip(outcomes).map(|(event, outcome)| result(event, outcome)).collect();
        let count = |status: EventStatus| results.iter().filter(|result| result.status() == status).count() as i64;
        let decided = results
            .iter()
            .filter(|result| matches!(result.status(), EventStatus::Accepted | EventStatus::RejectedQuota));
        decided.for_each(|result| self.decisions.count(result.status() == EventStatus::Accepted));
        let (accepted, duplicates) = (count(EventStatus::Accepted), count(EventStatus::Duplicate));
        Ok(IngestResponse { accepted, duplicates, rejected: results.len() as i64 - accepted - duplicates, results })
    }

    /// `last` is the metric of the event before, which is usually this one's too.
    async fn operation(
        &self,
        caller: &Principal,
        event: &proto::Event,
        last: &mut Option<Arc<Metric>>,
        now: Micros,
        max_age_days: Option<u32>,
    ) -> Result<Operation> {
        let user = acting_for(caller, event.user_id.clone())?;
        let metric = match last.as_ref().filter(|metric| metric.name == event.metric) {
            Some(metric) => metric.clone(),
            None => last.insert(self.metrics.get(&event.metric).await?).clone(),
        };
        Ok(Operation { action: Action::Ingest(Event::new(event, &metric, now, max_age_days)?), metric, user })
    }

    pub async fn void(&self, admin: &Principal, request: VoidRequest) -> Result<VoidResponse> {
        let (metric, user) = (self.metrics.get(&request.metric).await?, acting_for(admin, request.user_id)?);
        text::name("idempotency_key", &request.idempotency_key, text::MAX_KEY_BYTES)?;
        let id = format!("{} {user} {}", metric.name, request.idempotency_key);
        let action = Action::Void { key: request.idempotency_key };
        let Done::Voided { units } = self.ledger.run_one(Operation { metric, user, action }).await? else {
            return Err(Error::internal("a void had another action's outcome"));
        };
        telemetry::audit(admin, "meter event", &id, Some(units), None);
        Ok(VoidResponse { voided: true, units: units.into() })
    }
}

fn result(event: proto::Event, outcome: Outcome) -> EventResult {
    let (status, at, msg) = match outcome {
        Ok(Done::Accepted { at }) => (EventStatus::Accepted, Some(at), String::new()),
        Ok(Done::Duplicate { at }) => (EventStatus::Duplicate, Some(at), String::new()),
        Ok(_) => (EventStatus::RejectedQuota, None, String::new()),
        Err(error) => (EventStatus::RejectedInvalid, None, error.message),
    };
    let bucket = at.map(bucket_of).and_then(snug_proto::timestamp);
    EventResult { idempotency_key: event.idempotency_key, status: status.into(), bucket, msg }
}
