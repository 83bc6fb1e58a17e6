//! The platform limiter's behaviour, and its client.

mod admin;
mod faults;
mod metering;
mod proxies;
mod rules;

use snug_proto::platform_limiter::platform_limiter_service_client::PlatformLimiterServiceClient;
use snug_proto::platform_limiter::{self as proto, *};

use crate::support::grpc::{answer, message};
use crate::support::{User, *};
use crate::throttle::{FOR_EVER, PLANS, limits};

const ME: &str = "/api/v1/rate-limits/me";
const AUTHORIZE: &str = "/api/v1/rate-limits/authorize";

impl User {
    /// Calls an admin route, such as `("PUT", "tiers", "gold")`.
    pub fn administer(&self, method: &str, things: &str, id: &str, fields: Value) -> Answer {
        if !self.uses_grpc {
            let member = if id.is_empty() { String::new() } else { format!("/{id}") };
            return self.rest(method, &format!("/admin/rate-limits/{things}{member}"), fields);
        }
        let mut client = PlatformLimiterServiceClient::new(self.channel());
        let id = id.to_owned();
        macro_rules! collection {
            ($field:ident by $key:ident: $create:ident $Create:ident, $list:ident $List:ident, $get:ident $Get:ident,
             $update:ident $Update:ident, $delete:ident $Delete:ident) => {
                match method {
                    "POST" => answer(client.$create(self.asks($Create { $field: message(fields) }))),
                    "GET" if id.is_empty() => answer(client.$list(self.asks(message::<$List>(fields)))),
                    "GET" => answer(client.$get(self.asks($Get { $key: id }))),
                    "PUT" => answer(client.$update(self.asks($Update { $key: id, $field: message(fields) }))),
                    _ => answer(client.$delete(self.asks($Delete { $key: id }))),
                }
            };
        }
        match things {
            "tiers" => collection!(tier by name: create_tier CreateTierRequest, list_tiers ListTiersRequest,
                get_tier GetTierRequest, update_tier UpdateTierRequest, delete_tier DeleteTierRequest),
            "modules" => {
                collection!(rule by module: create_module CreateModuleRequest, list_modules ListModulesRequest,
                get_module GetModuleRequest, update_module UpdateModuleRequest, delete_module DeleteModuleRequest)
            }
            "endpoints" => collection!(rule by id: create_endpoint CreateEndpointRequest,
                list_endpoints ListEndpointsRequest, get_endpoint GetEndpointRequest,
                update_endpoint UpdateEndpointRequest, delete_endpoint DeleteEndpointRequest),
            _ => collection!(user by principal_id: create_user CreateUserRequest, list_users ListUsersRequest,
                get_user GetUserRequest, update_user UpdateUserRequest, delete_user DeleteUserRequest),
        }
    }

    /// Has an admin create a rule that allows `max` requests, and does not refill.
    fn add_rule(&self, things: &str, max: i64, fields: Value) -> Value {
        self.other("rate-limit:admin").administer("POST", things, "", merged(limits(max, FOR_EVER), fields)).data()
    }

    /// Puts this principal on a new tier, and returns its name.
    pub fn assign(&self, max: i64, fields: Value) -> String {
        let tier = unique("tier");
        self.add_rule("tiers", max, json!({"name": tier}));
        let user = merged(json!({"principal_id": self.sub, "tier": tier}), fields);
        self.other("rate-limit:admin").administer("POST", "users", "", user).data();
        tier
    }

    fn authorize(&self, path: &str) -> Answer {
        self.request("GET", AUTHORIZE).header("x-forwarded-uri", path).into()
    }

    /// How many of `count` requests pass.
    fn passes(&self, path: &str, count: usize) -> usize {
        (0..count).filter(|_| self.is_admitted("GET", path, false)).count()
    }

    fn is_admitted(&self, method: &str, path: &str, preflight: bool) -> bool {
        if self.uses_grpc {
            let request = proto::AdmitRequest { client: None, path: path.into(), method: method.into(), preflight };
            let mut client = PlatformLimiterServiceClient::new(self.channel());
            return answer(client.admit(self.asks(request))).data()["allowed"] == true;
        }
        let request =
            self.request("GET", AUTHORIZE).header("x-forwarded-uri", path).header("x-forwarded-method", method);
        let answer =
            Answer::from(if preflight { request.header("access-control-request-method", "PUT") } else { request });
        assert!(matches!(answer.status, 200 | 429), "{answer:?}");
        answer.is_ok()
    }

    /// Asks an admin's question about another principal.
    fn resolve(&self, fields: Value) -> Answer {
        if !self.uses_grpc {
            return self.administer("GET", "resolve", "", fields);
        }
        answer(PlatformLimiterServiceClient::new(self.channel()).resolve(self.asks(message::<ResolveRequest>(fields))))
    }

    pub fn budget(&self, endpoint: &str) -> Value {
        self.budget_for("", endpoint)
    }

    fn budget_for(&self, method: &str, endpoint: &str) -> Value {
        if !self.uses_grpc {
            return self.rest("GET", ME, json!({"endpoint": endpoint, "method": method})).body;
        }
        let request = self.asks(GetBudgetRequest { client: None, endpoint: endpoint.into(), method: method.into() });
        answer(PlatformLimiterServiceClient::new(self.channel()).get_budget(request)).data()
    }
}
