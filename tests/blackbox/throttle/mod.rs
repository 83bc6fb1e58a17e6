//! Throttle's behaviour, and its client.

mod activity;
mod batches;
mod checks;
mod cli;
mod envoy;
mod envoy_file;
mod http;
mod kinds;
mod options;
mod plans;
mod several;
mod stores;
mod tiers;
mod waiting;

use snug_proto::throttle::throttle_service_client::ThrottleServiceClient;
use snug_proto::throttle::*;

use crate::support::grpc::{answer, mask, message, take_key};
use crate::support::*;

pub const PLANS: &str = "/api/v1/throttle/plans";
/// A window in which nothing refills while a test runs.
pub const FOR_EVER: i64 = 10_000_000;

pub fn limits(max: i64, window: i64) -> Value {
    json!({"max_requests": max, "window_seconds": window})
}

pub fn limit(algorithm: &str, max: i64, fields: Value) -> Value {
    merged(merged(limits(max, FOR_EVER), json!({"algorithm": algorithm})), fields)
}

impl User {
    /// Creates a plan, and returns its id.
    pub fn plan(&self, max: i64, window: i64, fields: Value) -> String {
        let plan = merged(json!({"id": unique("plan"), "limits": limits(max, window)}), fields);
        self.throttle("create", "", plan).data()["id"].as_str().unwrap().to_owned()
    }

    /// Creates a plan with these limits, and returns its id.
    pub fn plan_of(&self, limits: &[Value]) -> String {
        self.plan(1, 1, json!({"limits": limits[0], "extra_limits": limits[1..]}))
    }

    /// Refunds, releases or renews a check of `user:1`.
    pub fn settle(&self, verb: &str, plan: &str, decision: &Value, fields: Value) -> Answer {
        self.throttle(
            verb,
            plan,
            merged(json!({"subject": "user:1", "consume_token": decision["consume_token"]}), fields),
        )
    }

    /// Checks `user:1`, unless `fields` names another subject.
    pub fn spend(&self, plan: &str, fields: Value) -> Answer {
        self.throttle("check", plan, merged(json!({"subject": "user:1"}), fields))
    }

    pub fn throttle(&self, verb: &str, plan: &str, fields: Value) -> Answer {
        if self.uses_grpc {
            return self.throttle_rpc(verb, plan.to_owned(), fields);
        }
        let (method, path) = match verb {
            "batch" => return self.rest("POST", "/api/v1/throttle/check", fields),
            "override" => ("PUT", format!("/{plan}/overrides")),
            "unoverride" => ("DELETE", format!("/{plan}/overrides")),
            "create" => ("POST", String::new()),
            "list" => ("GET", String::new()),
            "get" => ("GET", format!("/{plan}")),
            "update" => ("PATCH", format!("/{plan}")),
            "delete" => ("DELETE", format!("/{plan}")),
            "peek" | "stats" | "activity" | "overrides" => ("GET", format!("/{plan}/{verb}")),
            _ => ("POST", format!("/{plan}/{verb}")),
        };
        self.rest(method, &format!("{PLANS}{path}"), fields)
    }

    fn throttle_rpc(&self, verb: &str, plan_id: String, mut fields: Value) -> Answer {
        let mut client = ThrottleServiceClient::new(self.channel());
        match verb {
            "create" => answer(client.create_plan(self.asks(CreatePlanRequest { plan: message(fields) }))),
            "list" => answer(client.list_plans(self.asks(message::<ListPlansRequest>(fields)))),
            "get" => answer(client.get_plan(self.asks(GetPlanRequest { id: plan_id }))),
            "update" => answer(client.update_plan(self.asks(UpdatePlanRequest {
                id: plan_id,
                update_mask: mask(&fields),
                plan: message(fields),
            }))),
            "delete" => answer(client.delete_plan(self.asks(DeletePlanRequest { id: plan_id }))),
            "check" => answer(client.check(self.asks(CheckRequest { plan_id, ..message(fields) }))),
            "peek" => answer(client.peek(self.asks(PeekRequest { plan_id, ..message(fields) }))),
            "refund" => answer(client.refund(self.asks(RefundRequest { plan_id, ..message(fields) }))),
            "release" => answer(client.release(self.asks(ReleaseRequest { plan_id, ..message(fields) }))),
            "renew" => answer(client.renew(self.asks(RenewRequest { plan_id, ..message(fields) }))),
            "activity" if fields.get("subject").is_some() => {
                answer(client.list_denials(self.asks(ListDenialsRequest { plan_id, ..message(fields) })))
            }
            "activity" => answer(client.get_activity(self.asks(GetActivityRequest { plan_id, ..message(fields) }))),
            "reset" => answer(client.reset(self.asks(ResetRequest { plan_id, ..message(fields) }))),
            "stats" => answer(client.get_stats(self.asks(GetStatsRequest { plan_id }))),
            "override" => {
                answer(client.set_override(self.asks(SetOverrideRequest { plan_id, entry: message(fields) })))
            }
            "overrides" => {
                answer(client.list_overrides(self.asks(ListOverridesRequest { plan_id, ..message(fields) })))
            }
            "unoverride" => {
                answer(client.delete_override(self.asks(DeleteOverrideRequest { plan_id, ..message(fields) })))
            }
            "batch" => {
                let idempotency_key = take_key(&mut fields);
                answer(client.batch_check(self.asks(BatchCheckRequest { idempotency_key, ..message(fields) })))
            }
            _ => panic!("no verb {verb}"),
        }
    }

    pub fn remaining(&self, plan: &str, subject: &str) -> Value {
        self.throttle("peek", plan, json!({"subject": subject})).data()["remaining"].clone()
    }
}
