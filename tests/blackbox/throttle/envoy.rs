use snug_proto::envoy::rate_limit_service_client::RateLimitServiceClient;
use snug_proto::envoy::{RateLimitDescriptor, RateLimitRequest, RateLimitResponse, rate_limit_descriptor::Entry};

use super::*;
use crate::support::grpc::RUNTIME;

impl User {
    /// As Envoy asks.
    pub fn envoy(
        &self,
        domain: &str,
        descriptors: Vec<RateLimitDescriptor>,
        hits_addend: u32,
    ) -> Result<RateLimitResponse, tonic::Code> {
        let request = self.asks(RateLimitRequest { domain: domain.into(), descriptors, hits_addend });
        let mut client = RateLimitServiceClient::new(self.channel());
        RUNTIME
            .block_on(client.should_rate_limit(request))
            .map(tonic::Response::into_inner)
            .map_err(|status| status.code())
    }
}

#[test]
fn a_client_built_from_envoys_own_definitions_is_understood() {
    for me in [EMBEDDED.user(), CLUSTER.user()] {
        let plan = me.plan(10, 86_400, json!({"headers_mode": "standard"}));
        let other = me.plan(5, FOR_EVER, json!({}));
        let ask = |domain: &str, hits, descriptors| {
            let request = json!({"domain": domain, "hits_addend": hits, "descriptors": descriptors}).to_string();
            python("tests/peers/envoy_client.py", &[&format!("127.0.0.1:{}", me.grpc), &me.token, &request])
        };
        let user = json!({"entries": [{"key": "user", "value": "a b,*"}, {"key": "ip", "value": "1"}]});
        let elsewhere = json!({"entries": [{"key": "plan", "value": other}, {"key": "k", "value": "v".repeat(900)}], "hits_addend": 2});
        let first = json!({"code": "OK", "limit_remaining": 7, "duration_until_reset": "25920s", "current_limit": {"requests_per_unit": 10, "unit": "DAY"}});
        ask(&plan, 3, json!([user, elsewhere]))
            .prints(json!({"overall_code": "OK", "statuses": [first, {"limit_remaining": 3}]}));
        assert_eq!(me.remaining(&plan, "user:a%20b%2C%2A,ip:1"), 7);

        let look = merged(user.clone(), json!({"hits_addend": 0}));
        let headers = json!([{"key": "ratelimit-limit", "value": "10"}, {"value": "7"}, {}, {"key": "retry-after"}]);
        let statuses = json!([{"code": "OK", "limit_remaining": 7}, {"code": "OVER_LIMIT"}]);
        ask(&plan, 4_000_000_000_u32, json!([look, user]))
            .prints(json!({"overall_code": "OVER_LIMIT", "statuses": statuses, "response_headers_to_add": headers}));
        ask("missing", 0, json!([user])).prints(json!({"error": "NOT_FOUND"}));
    }
    assert!(EMBEDDED.server.metric("snug_rpc_failures_total{code=\"NotFound\",method=\"RateLimitService/") >= 1.0);
}

#[test]
fn too_many_descriptors_or_entries_are_over_the_limit_and_no_error() {
    let me = EMBEDDED.user();
    let domain = me.plan(10, FOR_EVER, json!({}));
    let crowded = RateLimitDescriptor { entries: vec![Entry::default(); 101], ..Default::default() };
    for descriptors in [vec![RateLimitDescriptor::default(); 1001], vec![crowded]] {
        let reply = me.envoy(&domain, descriptors, 0).unwrap();
        assert_eq!((reply.overall_code().as_str_name(), reply.statuses.len()), ("OVER_LIMIT", 0));
    }
}

#[test]
fn a_value_that_is_not_utf8_is_limited_and_negative_hits_spend_nothing() {
    let me = EMBEDDED.user();
    let domain = me.plan(10, FOR_EVER, json!({}));
    let entries = vec![Entry { key: "user".into(), value: b"\xff\0".into() }];
    let descriptors = [false, true].map(|is_negative_hits| RateLimitDescriptor {
        entries: entries.clone(),
        hits_addend: Some(4),
        is_negative_hits,
    });
    me.envoy(&domain, descriptors.into(), 0).unwrap();
    assert_eq!(me.remaining(&domain, "user:%FF%00"), 6);
}

#[test]
fn envoy_needs_a_free_slot_and_takes_none_and_a_forced_descriptor_always_passes() {
    let me = CLUSTER.user();
    let domain =
        me.plan_of(&[limit("sliding_window", 10, json!({})), limit("concurrency", 1, json!({"name": "slots"}))]);
    let ask = |hits: u64, keys: &[&str]| {
        let entries = keys.iter().map(|&key| Entry { key: key.into(), value: "1".into() }).collect();
        let descriptors = vec![RateLimitDescriptor { entries, hits_addend: Some(hits), ..Default::default() }];
        me.envoy(&domain, descriptors, 0).unwrap().overall_code().as_str_name()
    };
    assert_eq!([ask(2, &["user"]), ask(2, &["user"])], ["OK", "OK"]);
    me.spend(&domain, json!({})).has(json!({"allowed": true, "limits": [{"remaining": 5}, {"remaining": 0}]}));
    assert_eq!(ask(1, &["user"]), "OVER_LIMIT");
    assert_eq!([0, u64::MAX].map(|hits| ask(hits, &["snug_force", "user"])), ["OK", "OK"]);
    me.throttle("peek", &domain, json!({"subject": "user:1"})).has(json!({"limits": [{"remaining": 0}, {}]}));
}
