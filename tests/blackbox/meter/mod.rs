//! The meter's behaviour, and its client.

mod alarms;
mod bills;
mod budgets;
mod citus;
mod cli;
mod cli_billing;
mod cli_customers;
mod cli_packages;
mod cloud_events;
mod credits;
mod edges;
mod events;
mod files;
mod growth;
mod lists;
mod neighbours;
mod periods;
mod price_lists;
mod prices;
mod replicas;
mod retention;
mod sources;
mod statements;
mod teams;
mod trust;
mod usage;
pub mod webhook;

use snug_proto::meter::meter_service_client::MeterServiceClient;
use snug_proto::meter::*;

use crate::support::grpc::{answer, mask, message, take_key};
use crate::support::{User, *};

fn commit(me: &User, metric: &str, held: &Value, fields: Value) -> Answer {
    me.meter("commit", metric, merged(json!({"reservation_id": held["reservation_id"]}), fields))
}

impl User {
    /// Has an admin create a metric, and returns its name.
    pub fn metric(&self, fields: Value) -> String {
        let metric = merged(json!({"name": unique("m.units")}), fields);
        self.other("meter:admin").meter("create", "", metric).data()["name"].as_str().unwrap().to_owned()
    }

    /// Sends events, of which a number stands for that many units, and returns their statuses.
    #[track_caller]
    pub fn ingest(&self, metric: &str, events: Value) -> String {
        let event = |event: &Value| {
            let fields = if event.is_object() { event.clone() } else { json!({"units": event}) };
            merged(json!({"metric": metric, "idempotency_key": unique("key")}), fields)
        };
        let reply = self
            .meter("ingest", "", json!({"events": events.as_array().unwrap().iter().map(event).collect::<Vec<_>>()}))
            .data();
        reply["results"]
            .as_array()
            .unwrap()
            .iter()
            .map(|result| result["status"].as_str().unwrap())
            .collect::<Vec<_>>()
            .join(" ")
    }

    /// Has an admin create a budget of what these metrics cost.
    pub fn cost_budget(&self, sources: &[&str], fields: Value) -> String {
        self.metric(merged(json!({"sources": {"metrics": sources, "measure": "cost"}}), fields))
    }

    /// Has an admin make a call about this user.
    fn by_admin(&self, verb: &str, metric: &str, fields: Value) -> Answer {
        self.other("meter:admin").meter(verb, metric, merged(json!({"user_id": self.sub}), fields))
    }

    #[track_caller]
    fn has_rows(&self, metric: &str, rows: Value) {
        self.meter("reports", "", json!({"metric": metric, "from": "2020-01-01"})).has(json!({"rows": rows}));
    }

    /// Has an admin set this user's terms.
    fn set_terms(&self, metric: &str, terms: Value) -> Answer {
        self.other("meter:admin").meter(&format!("set {}", self.sub), metric, terms)
    }

    /// Has an admin change the metric.
    #[track_caller]
    fn change(&self, metric: &str, fields: Value) {
        self.other("meter:admin").meter("update", metric, fields).data();
    }

    /// A verb about one user's terms, a price or a statement is followed by a space and its id.
    pub fn meter(&self, verb: &str, metric: &str, fields: Value) -> Answer {
        let (verb, user) = verb.split_once(' ').unwrap_or((verb, ""));
        if self.uses_grpc {
            return self.meter_rpc(verb, metric.to_owned(), user.to_owned(), fields);
        }
        let (method, path) = match verb {
            "create" => ("POST", "metrics".into()),
            "list" => ("GET", "metrics".into()),
            "ingest" => ("POST", "events".into()),
            "reports" => ("GET", "reports".into()),
            "erase" => ("POST", "erase".into()),
            "resend" => ("POST", "webhooks/resend".into()),
            "close" => ("POST", "statements".into()),
            "statements" => ("GET", "statements".into()),
            "statement" => ("GET", format!("statements/{user}")),
            "charges" => ("GET", "charges".into()),
            "charge" => ("POST", "charges".into()),
            "price" => ("POST", format!("metrics/{metric}/prices")),
            "unprice" => ("DELETE", format!("metrics/{metric}/prices/{user}")),
            "granted" => ("GET", format!("metrics/{metric}/grants")),
            "patch" => ("PATCH", format!("metrics/{metric}/users/{user}")),
            "get" => ("GET", format!("metrics/{metric}")),
            "update" => ("PATCH", format!("metrics/{metric}")),
            "delete" => ("DELETE", format!("metrics/{metric}")),
            "set" => ("PUT", format!("metrics/{metric}/users/{user}")),
            "terms" => ("GET", format!("metrics/{metric}/users/{user}")),
            "unset" => ("DELETE", format!("metrics/{metric}/users/{user}")),
            "usage" | "top" | "alarms" | "events" | "users" | "prices" => ("GET", format!("metrics/{metric}/{verb}")),
            _ => ("POST", format!("metrics/{metric}/{verb}")),
        };
        self.rest(method, &format!("/api/v1/meter/{path}"), fields)
    }

    fn meter_rpc(&self, verb: &str, metric: String, user_id: String, mut fields: Value) -> Answer {
        let mut client = MeterServiceClient::new(self.channel());
        macro_rules! of_metric {
            ($rpc:ident, $Request:ident) => {
                answer(client.$rpc(self.asks($Request { metric, ..message(fields) })))
            };
        }
        match verb {
            "create" => answer(client.create_metric(self.asks(CreateMetricRequest { metric: message(fields) }))),
            "list" => answer(client.list_metrics(self.asks(message::<ListMetricsRequest>(fields)))),
            "ingest" => answer(client.ingest(self.asks(message::<IngestRequest>(fields)))),
            "reports" => answer(client.get_report(self.asks(message::<GetReportRequest>(fields)))),
            "get" => answer(client.get_metric(self.asks(GetMetricRequest { name: metric }))),
            "update" => answer(client.update_metric(self.asks(UpdateMetricRequest {
                name: metric,
                update_mask: mask(&fields),
                metric: message(fields),
            }))),
            "delete" => {
                answer(client.delete_metric(self.asks(DeleteMetricRequest { name: metric, ..message(fields) })))
            }
            "set" => answer(client.set_user(self.asks(SetUserRequest { metric, user_id, user: message(fields) }))),
            "patch" => {
                let update_mask = mask(&fields);
                answer(client.update_user(self.asks(UpdateUserRequest {
                    metric,
                    user_id,
                    update_mask,
                    user: message(fields),
                })))
            }
            "erase" => answer(client.erase(self.asks(message::<EraseRequest>(fields)))),
            "terms" => answer(client.get_user(self.asks(GetUserRequest { metric, user_id }))),
            "unset" => answer(client.delete_user(self.asks(DeleteUserRequest { metric, user_id }))),
            "reserve" => {
                let idempotency_key = take_key(&mut fields);
                answer(client.reserve(self.asks(ReserveRequest { metric, idempotency_key, ..message(fields) })))
            }
            "users" => of_metric!(list_users, ListUsersRequest),
            "usage" => of_metric!(get_usage, GetUsageRequest),
            "top" => of_metric!(get_top, GetTopRequest),
            "alarms" => of_metric!(list_alarms, ListAlarmsRequest),
            "check" => of_metric!(check, CheckRequest),
            "commit" => {
                let idempotency_key = take_key(&mut fields);
                answer(client.commit(self.asks(CommitRequest { metric, idempotency_key, ..message(fields) })))
            }
            "events" => of_metric!(list_events, ListEventsRequest),
            "grants" => of_metric!(create_grant, CreateGrantRequest),
            "granted" => of_metric!(list_grants, ListGrantsRequest),
            "grants/void" => of_metric!(void_grant, VoidGrantRequest),
            "price" => answer(client.create_price(self.asks(CreatePriceRequest { metric, price: message(fields) }))),
            "prices" => of_metric!(list_prices, ListPricesRequest),
            "unprice" => answer(client.delete_price(self.asks(DeletePriceRequest { metric, id: user_id }))),
            "close" => answer(client.close_statements(self.asks(message::<CloseStatementsRequest>(fields)))),
            "statements" => answer(client.list_statements(self.asks(message::<ListStatementsRequest>(fields)))),
            "statement" => answer(client.get_statement(self.asks(GetStatementRequest { id: user_id }))),
            "charge" => answer(client.create_charge(self.asks(message::<CreateChargeRequest>(fields)))),
            "charges" => answer(client.list_charges(self.asks(message::<ListChargesRequest>(fields)))),
            "void" => of_metric!(void, VoidRequest),
            _ => panic!("no verb {verb}"),
        }
    }
}
