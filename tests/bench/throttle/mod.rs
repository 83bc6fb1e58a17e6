//! Throttle's benchmarks, and the loads that they share.

pub mod client;
pub mod growth;
pub mod kinds;
pub mod rates;
pub mod shapes;

use std::cell::Cell;
use std::time::Duration;

use snug_proto::envoy::rate_limit_descriptor::Entry;
use snug_proto::envoy::{RateLimitDescriptor, RateLimitRequest, RateLimitResponse};
use snug_proto::throttle::{BatchCheckRequest, BatchCheckResponse, CheckRequest, CheckResponse};
use snug_testkit::RedisServers;

use crate::grpc::Caller;
use crate::load::{Host, Sample, Until};
use crate::peer::Peer;
use crate::setup::{Snug, Token};

const IN_FLIGHT: usize = 256;
const SUBJECTS: u64 = 10_000;
const ON_REDIS: &str = "Limitador `redis`";

/// Has the plan `bench`, which allows every check.
struct Throttle {
    snug: Snug,
    sent: Cell<u64>,
}

/// Every subject in turn, in an order that no cache can follow.
fn user(number: u64, subjects: u64) -> u64 {
    number * 7919 % subjects
}

impl Throttle {
    fn on(snug: Snug) -> Self {
        Self::with_plan(snug, "--max 1000000000 --window 3600")
    }

    fn with_plan(snug: Snug, options: &str) -> Self {
        snug.cli(&format!("throttle create-plan --id bench {options}"));
        Self { snug, sent: Cell::new(0) }
    }

    fn on_redis() -> Self {
        Self::on_one_redis(Token::Short)
    }

    fn on_one_redis(token: Token) -> Self {
        Self::on(Snug::start(Some(RedisServers::single()), None).called_with(token))
    }

    /// As the README's key has.
    fn with_bypass(mut self) -> Self {
        let key = self.snug.cli("key create --name bench --access use");
        assert_eq!(key["bypass"], true);
        self.snug.host.token = key["secret"].as_str().unwrap().to_owned();
        self
    }

    fn subject(&self, number: u64, subjects: u64) -> String {
        self.sent.update(|sent| sent + 1);
        format!("user:{}", user(number, subjects))
    }

    fn request(&self, number: u64, subjects: u64) -> CheckRequest {
        CheckRequest { plan_id: "bench".into(), subject: self.subject(number, subjects), ..Default::default() }
    }

    fn checks(&self, in_flight: usize, subjects: u64, until: impl Into<Until>) -> Sample {
        self.snug.host.load_grpc(in_flight, until, async |caller, n| check(caller, self.request(n, subjects)).await)
    }

    fn keyed_checks(&self, duration: Duration) -> Sample {
        self.snug.host.load_grpc(IN_FLIGHT, duration, async |caller, number| {
            let idempotency_key = uuid::Uuid::new_v4().to_string();
            check(caller, CheckRequest { idempotency_key, ..self.request(number, SUBJECTS) }).await;
        })
    }

    fn envoy_checks(&self, subjects: u64, duration: Duration) -> Sample {
        self.snug.host.load_grpc(IN_FLIGHT, duration, async |caller, number| {
            self.sent.update(|sent| sent + 1);
            assert!(envoy_allows(caller, "bench", user(number, subjects)).await);
        })
    }

    /// Of 100 checks each. The rate is of decisions.
    fn batches(&self, subjects: u64, until: impl Into<Until>) -> Sample {
        let sample = self.snug.host.load_grpc(16, until, async |caller, number| {
            let checks = (0..100).map(|n| self.request(number * 100 + n, subjects)).collect();
            let batch = BatchCheckRequest { checks, ..Default::default() };
            let reply: BatchCheckResponse = caller.call("/snug.throttle.v1.ThrottleService/BatchCheck", &batch).await;
            assert!(reply.allowed && reply.results.len() == 100);
        });
        sample.per_item(100)
    }

    fn rest_checks(&self, until: impl Into<Until>) -> Sample {
        let body = |number| format!(r#"{{"subject":"{}"}}"#, self.subject(number, SUBJECTS));
        self.snug.host.load_rest("/api/v1/throttle/plans/bench/check", until, body)
    }
}

/// The run fails unless every check was counted, and the platform limiter never failed open.
impl Drop for Throttle {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            assert_eq!(self.snug.cli("throttle stats --plan bench")["total_allowed"], self.sent.get());
            assert_eq!(self.snug.servers[0].metric("snug_rate_limit_errors_total"), 0.0);
        }
    }
}

async fn check(caller: &mut Caller, request: CheckRequest) {
    let decision: CheckResponse = caller.call("/snug.throttle.v1.ThrottleService/Check", &request).await;
    assert!(decision.allowed && decision.remaining < decision.limit && !decision.replayed, "{decision:?}");
}

async fn envoy_allows(caller: &mut Caller, domain: &str, user: u64) -> bool {
    let entries = vec![Entry { key: "user".into(), value: user.to_string().into() }];
    let descriptors = vec![RateLimitDescriptor { entries, ..Default::default() }];
    let request = RateLimitRequest { domain: domain.into(), descriptors, hits_addend: 1 };
    let reply: RateLimitResponse =
        caller.call("/envoy.service.ratelimit.v3.RateLimitService/ShouldRateLimit", &request).await;
    assert!(!reply.response_headers_to_add.is_empty(), "{reply:?}");
    reply.overall_code == 1
}

/// Limitador with the Redis that it is on, and the loads for it. Without its binary they measure nothing.
struct Rival {
    peer: Option<Peer>,
    redis: Option<RedisServers>,
}

impl Rival {
    fn start(redis: Option<RedisServers>, ours: &Throttle) -> Self {
        Self { peer: Peer::limitador(redis.as_ref(), &ours.snug.host.token), redis }
    }

    fn host(&self) -> Option<&Host> {
        self.peer.as_ref().map(|peer| &peer.host)
    }

    fn checks(&self, in_flight: usize, subjects: u64, until: impl Into<Until>) -> Sample {
        let check = async |caller: &mut Caller, n| assert!(envoy_allows(caller, "bench", user(n, subjects)).await);
        self.host().map_or(Sample::NONE, |host| host.load_grpc(in_flight, until, check))
    }

    fn rest_checks(&self, subjects: u64, until: impl Into<Until>) -> Sample {
        let body = |number| {
            let values = format!(r#"{{"user":"{}"}}"#, user(number, subjects));
            format!(r#"{{"namespace":"bench","values":{values},"delta":1,"response_headers":"DraftVersion03"}}"#)
        };
        self.host().map_or(Sample::NONE, |host| host.load_rest("/check_and_report", until, body))
    }
}
