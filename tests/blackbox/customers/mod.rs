//! Packages, subscriptions and what follows them. The meter's own tests have the sums.

mod admission;
mod audit;
mod cycles;
mod keys;
mod limits;
mod packages;
mod portal;
mod refusals;
mod revenue;
mod search;
mod statements;
mod subscriptions;

use crate::support::*;

/// A metric `tokens` at $1 that feeds a wallet `spend`, a package `pro`, and one customer. Each has a name of its own.
struct Shop {
    admin: User,
    backend: User,
    tokens: String,
    spend: String,
    pro: String,
    acme: String,
}

/// On the embedded stores, and on Redis Cluster with PostgreSQL.
fn shops() -> [Shop; 2] {
    [EMBEDDED.user(), CLUSTER.user()].map(|me| Shop::open(&me))
}

/// And on Citus, where that is installed.
fn shops_with_citus() -> Vec<Shop> {
    shops().into_iter().chain(has_citus().then(|| Shop::open(&CITUS.user()))).collect()
}

impl Shop {
    fn open(me: &User) -> Self {
        let (admin, backend) = (me.other("admin"), me.other("meter:customers"));
        let tokens = me.metric(json!({"nested": true, "price": {"per_unit": 1}}));
        let quota = json!({"window": "billing_cycle", "hard_limit": 0, "tiers": {"pro": {"hard_limit": 50}}});
        let spend = me.cost_budget(&[&tokens], json!({"nested": true, "wallet": true, "quota": quota}));
        let mut shop = Self { admin, backend, tokens, spend, pro: String::new(), acme: unique("acme") };
        shop.pro = shop.package(json!({"fee": 20, "tier": "pro", "credits": [{"metric": shop.spend, "units": 20}]}));
        shop
    }

    /// As an admin, under `/api/v1/meter`.
    fn call(&self, method: &str, path: &str, fields: Value) -> Answer {
        self.admin.rest(method, &format!("/api/v1/meter/{path}"), fields)
    }

    fn try_package(&self, fields: Value) -> Answer {
        self.call("POST", "packages", merged(json!({"id": unique("package")}), fields))
    }

    /// Returns its id.
    #[track_caller]
    fn package(&self, fields: Value) -> String {
        self.try_package(fields).data()["id"].as_str().unwrap().to_owned()
    }

    /// As the backend, under the customer's own path.
    fn customer(&self, method: &str, path: &str, fields: Value) -> Answer {
        self.backend.rest(method, &format!("/api/v1/meter/customers/{}{path}", self.acme), fields)
    }

    fn subscribe(&self, package: &str, fields: Value) -> Answer {
        self.customer("PUT", "/subscription", merged(json!({"package": package}), fields))
    }

    /// Returns each event's status.
    fn use_tokens(&self, events: &[Value]) -> String {
        let event = |it: &Value| merged(json!({"user_id": format!("{}/ada", self.acme)}), it.clone());
        self.backend.ingest(&self.tokens, events.iter().map(event).collect())
    }

    fn check(&self, metric: &str) -> Answer {
        self.backend.meter("check", metric, json!({"user_id": self.acme}))
    }
}
