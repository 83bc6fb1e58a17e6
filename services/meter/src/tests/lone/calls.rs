//! Makes a history's calls, and puts their answers into the model's words.

use std::sync::Arc;

use snug_proto::meter::*;
use snug_runtime::auth::Principal;
use snug_runtime::{Error, Result};

use super::history::{Act, Setup, TIER_LIMIT, USERS};
use super::model::{ALERT_PERCENT, Call, text};
use crate::api;
use crate::engine::Engine;
use crate::tests::{admin, rfc3339};

pub struct Replica<'a> {
    pub engine: &'a Arc<Engine>,
    pub metric: &'a str,
}

#[derive(Default)]
pub struct Answer {
    pub words: String,
    pub reservation_id: String,
}

impl From<String> for Answer {
    fn from(words: String) -> Self {
        Self { words, ..Self::default() }
    }
}

fn mask(paths: &[&str]) -> Option<prost_types::FieldMask> {
    Some(prost_types::FieldMask { paths: paths.iter().map(|&path| path.into()).collect() })
}

impl Replica<'_> {
    fn message(&self, setup: &Setup) -> Option<Metric> {
        let quota = Quota {
            enabled: Some(setup.enabled),
            window: setup.window.into(),
            soft_limit: setup.soft.as_ref().map(text).unwrap_or_default(),
            hard_limit: setup.hard.as_ref().map(text).unwrap_or_default(),
            timezone: setup.zone.name.into(),
            tiers: [("pro".into(), Tier { hard_limit: TIER_LIMIT.to_string(), ..Tier::default() })].into(),
            alert_percents: vec![ALERT_PERCENT.into()],
            rearm_alerts: setup.rearm_alerts,
            alert_on_reserve: setup.alert_on_reserve,
            member: None,
        };
        let price = setup.price.as_ref().map(|price| Price {
            per_unit: text(&price.per_unit),
            currency: price.currency.into(),
            ..Price::default()
        });
        Some(Metric {
            name: self.metric.into(),
            dimensions: vec!["model".into()],
            quota: Some(quota),
            price,
            ..Metric::default()
        })
    }

    pub async fn create(&self, setup: &Setup) -> Result<()> {
        api::metrics::create(self.engine, &admin(), CreateMetricRequest { metric: self.message(setup) }).await.map(drop)
    }

    pub async fn change(&self, setup: &Setup) -> Result<()> {
        let update_mask = mask(&["quota", "price"]);
        let request = UpdateMetricRequest { name: self.metric.into(), metric: self.message(setup), update_mask };
        api::metrics::update(self.engine, &admin(), request).await.map(drop)
    }

    pub async fn delete(&self) -> Result<()> {
        let request = DeleteMetricRequest { name: self.metric.into(), force: true };
        api::metrics::delete(self.engine, &admin(), request).await.map(drop)
    }

    pub async fn erase(&self, user: usize) -> Result<()> {
        api::users::erase(self.engine, &admin(), EraseRequest { user_id: USERS[user].into() }).await.map(drop)
    }

    pub async fn make(&self, user: usize, call: &Call) -> Answer {
        let refusal = |error: Error| match (error.reason, error.headroom) {
            (Some(reason), _) => reason,
            (_, Some(headroom)) => format!("{} {}", error.code.name(), headroom.remaining),
            _ => error.code.name().to_owned(),
        };
        self.answer(USERS[user].into(), call).await.unwrap_or_else(|error| refusal(error).into())
    }

    async fn answer(&self, user_id: String, Call { act, target }: &Call) -> Result<Answer> {
        let engine = self.engine;
        let now = engine.clock.now();
        let metric = self.metric.to_owned();
        let own = Principal::named(&user_id);
        match act {
            Act::Ingest { key, units, age, model, overage, backfill } => {
                let event = Event {
                    metric,
                    user_id,
                    units: text(units),
                    idempotency_key: key.to_string(),
                    timestamp: rfc3339(now - age),
                    dimensions: [("model".into(), (*model).into())].into(),
                    allow_overage: *overage,
                    ..Event::default()
                };
                let request = IngestRequest { events: vec![event], backfill: *backfill, ..Default::default() };
                let result = api::ingest::ingest(engine, &admin(), request).await?.results.remove(0);
                Ok(format!("{:?} {}", result.status(), result.differs).into())
            }
            Act::Void(_) => {
                let request = VoidRequest { metric, user_id, idempotency_key: target.clone() };
                Ok(api::ingest::void(engine, &admin(), request).await?.units.into())
            }
            Act::Reserve { key, units, hours, by_delegate } => {
                let idempotency_key = key.to_string();
                let ttl_seconds = Some(hours * 3600);
                let request = ReserveRequest {
                    metric,
                    user_id,
                    units: text(units),
                    ttl_seconds,
                    idempotency_key,
                    ..Default::default()
                };
                let held =
                    api::reservations::reserve(engine, &if *by_delegate { admin() } else { own }, request).await?;
                let words = format!("{} {}", held.reservation_id, held.reserved_units);
                Ok(Answer { words, reservation_id: held.reservation_id })
            }
            // By the user, since a delegate's would first wait for its holder, and so lose its place in the batch.
            Act::Commit { key, units, record, overage, .. } => {
                let request = CommitRequest {
                    metric,
                    reservation_id: target.clone(),
                    actual_units: text(units),
                    record_usage: *record,
                    allow_overage: *overage,
                    idempotency_key: key.map(|key| key.to_string()).unwrap_or_default(),
                    ..Default::default()
                };
                let settled = api::reservations::commit(engine, &own, request).await?;
                Ok(format!("{} {}", settled.committed_units, settled.released_units).into())
            }
            Act::Grant { key, units } => {
                let request = CreateGrantRequest {
                    metric,
                    user_id,
                    units: text(units),
                    idempotency_key: key.to_string(),
                    ..Default::default()
                };
                Ok(api::grants::create(engine, &admin(), request).await?.total_granted.into())
            }
            Act::Anchor(age) => {
                let billing_anchor = age.and_then(|age| snug_proto::timestamp(now - age));
                self.update_user(user_id, User { billing_anchor, ..User::default() }, &["billing_anchor"]).await
            }
            Act::Terms { on_tier, hard } => {
                let hard_limit = hard.as_ref().map(text).unwrap_or_default();
                let user = User { tier: on_tier.then(|| "pro".into()), hard_limit, ..User::default() };
                self.update_user(user_id, user, &["tier", "hard_limit"]).await
            }
        }
    }

    async fn update_user(&self, user_id: String, user: User, fields: &[&str]) -> Result<Answer> {
        let request =
            UpdateUserRequest { metric: self.metric.into(), user_id, user: Some(user), update_mask: mask(fields) };
        api::users::update(self.engine, &admin(), request).await.map(|_| "set".to_owned().into())
    }
}
