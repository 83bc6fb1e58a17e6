//! Holding units, settling them, and taking back those that were left.

use std::sync::Arc;

use snug_proto::meter::{CommitRequest, CommitResponse, ReservationStatus, ReserveRequest, ReserveResponse};
use snug_runtime::auth::{Principal, Scope};
use snug_runtime::sql::in_time;
use snug_runtime::time::{Micros, SECOND};
use snug_runtime::{Code, Error, Result, text};

use crate::amount::Amount;
use crate::config::MAX_RESERVATION_SECONDS;
use crate::event;
use crate::ledger::{Action, Commit, Done, Operation};
use crate::meter::Meter;
use crate::users::acting_for;

const EXPIRED_AT_ONCE: usize = 1000;

impl Meter {
    pub async fn reserve(&self, caller: &Principal, request: ReserveRequest) -> Result<ReserveResponse> {
        let user = acting_for(caller, request.user_id)?;
        let metric = self.metrics.get(&request.metric).await?;
        if !metric.definition.adds_up() {
            return Err(Error::invalid("only a metric that sums or counts has units to reserve"));
        }
        let ttl = request.ttl_seconds.unwrap_or(self.config.reservation_ttl_seconds.into());
        let action = Action::Reserve {
            id: format!("rsv_{}", uuid::Uuid::new_v4()),
            key: text::idempotency_key(request.idempotency_key)?,
            units: Amount::parse("units", &request.units)?,
            ttl: Micros::from(text::number("ttl_seconds", ttl, 1..=MAX_RESERVATION_SECONDS)?) * SECOND,
        };
        let Done::Reserved { id, reservation } = self.ledger.run_one(Operation { metric, user, action }).await? else {
            return Err(Error::internal("a reserve had another action's outcome"));
        };
        Ok(ReserveResponse {
            reservation_id: id,
            reserved_units: reservation.units.into(),
            status: reservation.status.into(),
            expires_at: snug_proto::timestamp(reservation.expires_at),
        })
    }

    pub async fn commit(&self, caller: &Principal, request: CommitRequest) -> Result<CommitResponse> {
        let (metric, id) = (self.metrics.get(&request.metric).await?, request.reservation_id);
        text::name("reservation_id", &id, text::MAX_KEY_BYTES)?;
        let units = Amount::parse("actual_units", &request.actual_units)?;
        if !request.record_usage && !request.dimensions.is_empty() {
            return Err(Error::invalid(
                "dimensions are for the event that record_usage makes, so they need record_usage",
            ));
        }
        let record = request.record_usage.then(|| event::dimensions(&request.dimensions, &metric)).transpose()?;

        let holder =
            if caller.has(Scope::MeterDelegate) { self.holders.of(metric.id, id.clone()).await? } else { None };
        let action = Action::Commit(Commit { id: id.clone(), units, record, allow_overage: request.allow_overage });
        let user = holder.unwrap_or_else(|| caller.id.clone());
        let Done::Committed { released } = self.ledger.run_one(Operation { metric, user, action }).await? else {
            return Err(Error::internal("a commit had another action's outcome"));
        };
        let status = ReservationStatus::Committed.into();
        Ok(CommitResponse {
            reservation_id: id,
            committed_units: units.into(),
            released_units: released.into(),
            status,
        })
    }

    /// The ledger looks at each again under its lock, so replicas can all do this at once.
    pub async fn expire_overdue(self: Arc<Self>) -> Result<()> {
        loop {
            let mut operations = Vec::new();
            for (metric, user, id) in in_time(self.queries.overdue(self.clock.now(), EXPIRED_AT_ONCE)).await? {
                match in_time(self.metrics.get(&metric)).await {
                    Ok(metric) => operations.push(Operation { metric, user, action: Action::Expire { id } }),
                    Err(error) if error.code == Code::MetricNotFound => {}
                    Err(error) => return Err(error),
                }
            }
            if self.ledger.run(operations).await?.len() < EXPIRED_AT_ONCE {
                return Ok(());
            }
        }
    }
}
