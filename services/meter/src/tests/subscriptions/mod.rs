//! Subscriptions on real stores, with a clock that the tests move. A token costs $1, and feeds the wallet `spend`.

mod model;
mod random;
mod rows;

use std::collections::BTreeMap;

use bigdecimal::{BigDecimal, Zero};
use serde_json::{Value, json};
use snug_api::Result;
use snug_base::time::Micros;
use snug_proto::meter as proto;

use super::{Replicas, admin, message, rfc3339};
use crate::api;
use crate::engine::{Engine, cycles};
use crate::values::names::Key;

/// Calls go to one replica, and the other closes cycles.
struct Shop(Replicas);

fn decimal(text: &str) -> BigDecimal {
    text.parse().unwrap()
}

fn micros(time: Option<prost_types::Timestamp>) -> Micros {
    snug_api::zone::instant("", time).unwrap().unwrap()
}

/// A statement's amounts by kind, without those that come to 0.
fn by_kind(statement: &proto::Statement) -> BTreeMap<String, BigDecimal> {
    let mut sums = BTreeMap::<_, BigDecimal>::new();
    for line in &statement.lines {
        *sums.entry(line.kind().as_str_name()["LINE_KIND_".len()..].to_lowercase()).or_default() +=
            decimal(&line.amount);
    }
    assert_eq!(sums.values().sum::<BigDecimal>(), decimal(&statement.total));
    sums.into_iter().filter(|(_, sum)| !sum.is_zero()).collect()
}

impl Shop {
    fn open(replicas: Replicas) -> Self {
        let shop = Self(replicas);
        shop.metric(json!({"name": "tokens", "nested": true, "price": {"per_unit": 1}}));
        let quota = json!({"window": "billing_cycle", "hard_limit": 0, "tiers": {"pro": {"hard_limit": 50}}});
        let sources = json!({"metrics": ["tokens"], "measure": "cost"});
        shop.metric(json!({"name": "spend", "nested": true, "wallet": true, "sources": sources, "quota": quota}));
        shop
    }

    fn engine(&self) -> &Engine {
        &self.0.engines[0]
    }

    fn run<T>(&self, call: impl Future<Output = T>) -> T {
        self.0.runtime.block_on(call)
    }

    fn now(&self) -> Micros {
        self.0.context.clock.now()
    }

    fn go_to(&self, at: Micros) {
        self.0.context.clock.advance(at - self.now());
    }

    fn metric(&self, metric: Value) {
        self.run(api::metrics::create(self.engine(), &admin(), message(json!({"metric": metric})))).unwrap();
    }

    fn package(&self, package: Value) {
        self.run(api::packages::create(self.engine(), &admin(), message(json!({"package": package})))).unwrap();
    }

    fn edit_package(&self, id: &str, changes: Value) {
        let update_mask =
            Some(prost_types::FieldMask { paths: changes.as_object().unwrap().keys().cloned().collect() });
        let request = proto::UpdatePackageRequest { id: id.into(), package: Some(message(changes)), update_mask };
        self.run(api::packages::update(self.engine(), &admin(), request)).unwrap();
    }

    fn migrate(&self, id: &str) {
        self.run(api::packages::migrate(self.engine(), &admin(), message(json!({"id": id})))).unwrap();
    }

    /// With no `package` it is a cancellation.
    fn change(&self, id: &str, fields: Value) -> Result<proto::Customer> {
        let (engine, admin, id) = (self.engine(), &admin(), id.to_owned());
        let customer = if fields["package"].is_null() {
            let request = proto::CancelSubscriptionRequest { id, ..message(fields) };
            self.run(api::customers::cancel(engine, admin, request))?.customer
        } else {
            self.run(api::customers::subscribe(engine, admin, proto::SubscribeRequest { id, ..message(fields) }))?
                .customer
        };
        Ok(customer.unwrap())
    }

    /// Returns its key, if it is accepted.
    fn use_tokens(&self, customer: &str, units: u32, at: Micros, allow_overage: bool) -> Option<String> {
        let key = Key::random().to_string();
        let event = json!({"metric": "tokens", "user_id": format!("{customer}/ada"), "units": units,
            "timestamp": rfc3339(at), "idempotency_key": key, "allow_overage": allow_overage});
        let reply =
            self.run(api::ingest::ingest(self.engine(), &admin(), message(json!({"events": [event]})))).unwrap();
        assert_eq!(reply.results[0].msg, "");
        (reply.accepted == 1).then_some(key)
    }

    fn void(&self, customer: &str, key: String) {
        let (metric, user_id) = ("tokens".into(), format!("{customer}/ada"));
        self.run(api::ingest::void(
            self.engine(),
            &admin(),
            proto::VoidRequest { metric, user_id, idempotency_key: key },
        ))
        .unwrap();
    }

    fn grant(&self, customer: &str, units: u32) {
        let grant = json!({"user_id": customer, "units": units, "idempotency_key": "prepaid"});
        let request = proto::CreateGrantRequest { metric: "spend".into(), ..message(grant) };
        self.run(api::grants::create(self.engine(), &admin(), request)).unwrap();
    }

    /// What packages have given, oldest first.
    fn credits(&self, customer: &str) -> Vec<BigDecimal> {
        let request =
            proto::ListGrantsRequest { metric: "spend".into(), user_id: customer.into(), ..Default::default() };
        let mut grants = self.run(api::grants::list(self.engine(), &admin(), request)).unwrap().grants;
        grants.retain(|grant| grant.idempotency_key != "prepaid");
        grants.sort_by_key(|grant| micros(grant.effective_at));
        grants.iter().map(|grant| decimal(&grant.units)).collect()
    }

    fn check(&self, customer: &str) -> proto::CheckResponse {
        let request = proto::CheckRequest { metric: "spend".into(), user_id: customer.into(), ..Default::default() };
        self.run(api::check::check(self.engine(), &admin(), request)).unwrap()
    }

    fn close_due(&self) {
        self.run(self.0.engines[1].catalog.fresh()).unwrap();
        self.run(cycles::close_due(self.0.engines[1].clone())).unwrap();
    }

    /// Oldest first.
    fn statements(&self, customer: &str) -> Vec<proto::Statement> {
        let (mut all, mut cursor) = (Vec::new(), Some(String::new()));
        while let Some(after) = cursor {
            let request = message(json!({"user_id": customer, "page_size": 100, "cursor": after}));
            let page = self.run(api::statements::list(self.engine(), &admin(), request)).unwrap();
            all.extend(page.statements);
            cursor = page.next_cursor;
        }
        all.sort_by_key(|statement| statement.number);
        assert!(all.iter().map(|statement| statement.number()).eq(1..=all.len() as i64), "numbers have no gaps");
        all
    }
}
