//! Makes a history's calls, and notes in the model what they acknowledge.

use std::cell::RefCell;

use bigdecimal::BigDecimal;
use serde_json::{Value, json};
use snug_proto::meter as proto;
use snug_runtime::time::Micros;
use snug_runtime::{Code, Result};

use super::history::{Act, Closing, Hundredths, Metric, ROOTS, Usage};
use super::model::{Event, Grant, Hold, IMAGE, LARGE_TOKEN, Model, Price, SMALL_TOKEN};
use crate::api;
use crate::engine::Engine;
use crate::tests::{HOUR, admin, message, rfc3339};

/// One replica's view of one history.
#[derive(Clone, Copy)]
pub struct Caller<'a> {
    pub engine: &'a Engine,
    /// Keeps this history's metrics and users apart from others'.
    pub prefix: &'a str,
    pub model: &'a RefCell<Model>,
}

fn text(amount: Hundredths) -> String {
    BigDecimal::new(amount.into(), 2).to_plain_string()
}

fn large_model(price: Hundredths) -> Value {
    json!([{"when": {"model": "large"}, "per_unit": text(price)}])
}

pub fn dimensions(usage: Usage) -> Value {
    if usage.large { json!({"model": "large"}) } else { json!({}) }
}

impl Caller<'_> {
    pub fn name(self, metric: Metric) -> String {
        format!("{}{metric:?}", self.prefix).to_lowercase()
    }

    pub fn id(self, user: &str) -> String {
        format!("{}{user}", self.prefix)
    }

    pub fn now(self) -> Micros {
        self.engine.clock.now()
    }

    pub async fn create_metrics(self) -> Result<()> {
        let quota = |metric: Metric, window| {
            let [root, member] = ["root", "a/member"].map(|user| text(metric.allowance(user)));
            json!({"window": window, "hard_limit": root, "member": {"hard_limit": member}})
        };
        let [tokens, images] = [Metric::Tokens, Metric::Images].map(|metric| self.name(metric));
        let cost = json!({"metrics": [tokens, images], "measure": "cost"});
        let all = [
            (
                Metric::Tokens,
                json!({"dimensions": ["model"], "price": {"per_unit": text(SMALL_TOKEN), "rules": large_model(LARGE_TOKEN)}}),
            ),
            (Metric::Images, json!({"quota": quota(Metric::Images, "day"), "price": {"per_unit": text(IMAGE)}})),
            (Metric::Spend, json!({"quota": quota(Metric::Spend, "month"), "sources": cost, "wallet": true})),
            (
                Metric::Daily,
                json!({"quota": quota(Metric::Daily, "day"), "sources": {"metrics": [tokens], "measure": "units"}}),
            ),
        ];
        for (metric, fields) in all {
            let metric = Some(proto::Metric { name: self.name(metric), nested: true, ..message(fields) });
            api::metrics::create(self.engine, &admin(), proto::CreateMetricRequest { metric }).await?;
            self.engine.clock.advance(1);
        }
        Ok(())
    }

    pub async fn delete_metrics(self) -> Result<()> {
        for metric in [Metric::Daily, Metric::Spend, Metric::Images, Metric::Tokens] {
            api::metrics::delete(
                self.engine,
                &admin(),
                proto::DeleteMetricRequest { name: self.name(metric), force: true },
            )
            .await?;
        }
        Ok(())
    }

    pub async fn set_price(self, root: Option<&'static str>, price: Hundredths) -> Result<()> {
        let from = self.now() + 1;
        let otherwise = root.is_none().then(|| text(SMALL_TOKEN));
        let user_id = root.map(|root| self.id(root));
        let fields = json!({"user_id": user_id, "effective_from": rfc3339(from), "per_unit": otherwise, "rules": large_model(price)});
        let request = proto::CreatePriceRequest { metric: self.name(Metric::Tokens), price: message(fields) };
        api::prices::create(self.engine, &admin(), request).await?;
        self.model.borrow_mut().prices.push(Price { root, from, price });
        Ok(())
    }

    pub async fn close(self, closing: Closing, from: Micros, to: Micros) -> Result<()> {
        let users = match closing {
            Closing::ForAll => vec![None],
            Closing::OneByOne => ROOTS.map(|root| Some(self.id(root))).into(),
        };
        for user in users {
            let period =
                json!({"from": rfc3339(from), "to": rfc3339(to), "all_users": user.is_none(), "user_id": user});
            api::statements::close(self.engine, &admin(), message(period)).await?;
        }
        Ok(())
    }

    /// `key` is one that no other act has. Any error but a refusal by a limit fails the history.
    pub async fn make(self, act: &Act, key: String) -> Result<()> {
        let outcome = match *act {
            Act::Ingest { user, key, usage, age } => self.ingest(user, key.to_string(), usage, age).await.map(drop),
            Act::Void(which) => self.void(which).await,
            Act::Reserve { user, ref events, hours } => self.reserve(user, events, hours).await,
            Act::Commit { which, percent } => self.commit(which, percent).await,
            Act::Grant { root, metric, amount, delay, life, priority } => {
                let start = self.now() + delay;
                let terms = json!({"effective_at": rfc3339(start), "expires_at": life.map(|life| rfc3339(start + life)), "priority": priority});
                self.grant(Grant { root, metric, key, amount }, message(terms)).await
            }
            Act::VoidGrant(which) => self.void_grant(which).await,
            Act::Charge { root, amount } => self.charge(root, amount, key).await,
        };
        outcome.or_else(|error| if error.code == Code::QuotaExceeded { Ok(()) } else { Err(error) })
    }

    /// Returns whether it was accepted.
    pub async fn ingest(self, user: &'static str, key: String, usage: Usage, age: Micros) -> Result<bool> {
        let at = self.now() - age;
        let event = proto::Event {
            user_id: self.id(user),
            idempotency_key: key.clone(),
            timestamp: rfc3339(at),
            ..message(self.event(usage))
        };
        let request = proto::IngestRequest { events: vec![event], ..Default::default() };
        let result = api::ingest::ingest(self.engine, &admin(), request).await?.results.remove(0);
        let status = json!(result.status());
        assert_ne!(status, "rejected_invalid", "{result:?}");
        if status == "accepted" {
            self.model.borrow_mut().events.push(Event { user, key, at, usage, voided: false });
        }
        Ok(status == "accepted")
    }

    fn event(self, usage: Usage) -> Value {
        json!({"metric": self.name(usage.metric), "units": usage.units, "dimensions": dimensions(usage)})
    }

    async fn void(self, which: proptest::sample::Index) -> Result<()> {
        let (index, request) = {
            let Model { events, .. } = &*self.model.borrow();
            let Some(index) = (!events.is_empty()).then(|| which.index(events.len())) else { return Ok(()) };
            let Event { user, key, usage, .. } = &events[index];
            (
                index,
                proto::VoidRequest {
                    metric: self.name(usage.metric),
                    user_id: self.id(user),
                    idempotency_key: key.clone(),
                },
            )
        };
        api::ingest::void(self.engine, &admin(), request).await?;
        self.model.borrow_mut().events[index].voided = true;
        Ok(())
    }

    async fn reserve(self, user: &'static str, events: &[Usage], hours: i64) -> Result<()> {
        let listed: Vec<_> = events.iter().map(|&usage| self.event(usage)).collect();
        let fields = json!({"user_id": self.id(user), "events": listed, "ttl_seconds": hours * 3600});
        let request = proto::ReserveRequest { metric: self.name(Metric::Spend), ..message(fields) };
        let id = api::reservations::reserve(self.engine, &admin(), request).await?.reservation_id;
        let at = self.now();
        self.model.borrow_mut().holds.push(Hold {
            id,
            user,
            at,
            until: at + hours * HOUR,
            events: events.into(),
            settled: false,
        });
        Ok(())
    }

    async fn commit(self, which: proptest::sample::Index, percent: i64) -> Result<()> {
        let open: Vec<_> = self.model.borrow().holds.iter().filter(|hold| hold.is_open(self.now())).cloned().collect();
        let Some(Hold { id, user, at, events, .. }) = (!open.is_empty()).then(|| which.get(&open).clone()) else {
            return Ok(());
        };
        let used: Vec<_> = events.iter().map(|&usage| Usage { units: usage.units * percent / 100, ..usage }).collect();
        let listed: Vec<_> = used.iter().map(|&usage| self.event(usage)).collect();
        let request = proto::CommitRequest {
            metric: self.name(Metric::Spend),
            ..message(json!({"reservation_id": id, "events": listed}))
        };
        if let Err(error) = api::reservations::commit(self.engine, &admin(), request).await {
            let lost_the_race = error.reason.as_deref() == Some("already_committed");
            assert!(lost_the_race || percent > 100, "what was held always fits: {error}");
            return if lost_the_race { Ok(()) } else { Err(error) };
        }
        let mut model = self.model.borrow_mut();
        model.holds.iter_mut().for_each(|hold| hold.settled |= hold.id == id);
        let event = |(index, usage)| Event { user, key: format!("{id}:{index}"), at, usage, voided: false };
        model.events.extend(used.into_iter().enumerate().map(event));
        Ok(())
    }

    async fn grant(self, grant: Grant, terms: proto::CreateGrantRequest) -> Result<()> {
        let request = proto::CreateGrantRequest {
            metric: self.name(grant.metric),
            user_id: self.id(grant.root),
            units: text(grant.amount),
            idempotency_key: grant.key.clone(),
            ..terms
        };
        api::grants::create(self.engine, &admin(), request).await?;
        self.model.borrow_mut().grants.push(grant);
        Ok(())
    }

    async fn void_grant(self, which: proptest::sample::Index) -> Result<()> {
        let grants = self.model.borrow().grants.clone();
        let Some(Grant { root, metric, key, .. }) = (!grants.is_empty()).then(|| which.get(&grants).clone()) else {
            return Ok(());
        };
        let request =
            proto::VoidGrantRequest { metric: self.name(metric), user_id: self.id(root), idempotency_key: key };
        api::grants::void(self.engine, &admin(), request).await.map(drop)
    }

    async fn charge(self, root: &'static str, amount: Hundredths, key: String) -> Result<()> {
        let charge =
            json!({"user_id": self.id(root), "amount": text(amount), "description": "Support", "idempotency_key": key});
        api::charges::create(self.engine, &admin(), message(charge)).await?;
        *self.model.borrow_mut().charges.entry(root).or_default() += amount;
        Ok(())
    }
}
