//! Throttle's benchmarks.

use std::time::Duration;

use snug_proto::envoy::rate_limit_descriptor::Entry;
use snug_proto::envoy::{RateLimitDescriptor, RateLimitRequest, RateLimitResponse};
use snug_proto::throttle::{BatchCheckRequest, BatchCheckResponse, CheckRequest, CheckResponse};
use snug_testkit::RedisServers;
use tonic_health::pb::{HealthCheckRequest, HealthCheckResponse};

use crate::compare::{Report, Side, Target, in_turns};
use crate::load::{Grpc, Sample};
use crate::peer::Peer;
use crate::rest;
use crate::setup::Snug;

/// Has the plan `bench`, which allows every check.
fn with_plan(redis: Option<RedisServers>) -> Snug {
    let snug = Snug::start(redis, None);
    snug.cli("throttle create-plan --id bench --max 1000000000 --window 3600");
    snug
}

fn request(number: u64, subjects: u64) -> CheckRequest {
    CheckRequest { plan_id: "bench".into(), subject: format!("user:{}", number % subjects), ..Default::default() }
}

fn checks(server: Grpc<'_>, subjects: u64, duration: Duration) -> Sample {
    server.load(duration, async |caller, number| {
        let decision: CheckResponse =
            caller.call("/snug.throttle.v1.ThrottleService/Check", &request(number, subjects)).await;
        assert!(decision.allowed && decision.remaining < decision.limit, "{decision:?}");
    })
}

pub fn check_beside_health(report: &mut Report) {
    let snug = with_plan(Some(RedisServers::single()));
    let health = |duration| {
        snug.grpc(256).load(duration, async |caller, _| {
            let health: HealthCheckResponse =
                caller.call("/grpc.health.v1.Health/Check", &HealthCheckRequest::default()).await;
            assert_eq!(health.status, 1);
        })
    };
    let samples =
        in_turns(&[("Check", &|duration| checks(snug.grpc(256), 10_000, duration)), ("Health/Check", &health)]);
    let beside = ("its own `Health/Check`", samples[1].rate);
    report.compare("gRPC `Check` on Redis, 10,000 subjects", "/s", samples[0].rate, beside, Target::AtLeast(0.3));
}

fn envoy_checks(server: Grpc<'_>, subjects: u64, duration: Duration) -> Sample {
    server.load(duration, async |caller, number| {
        let entries = vec![Entry { key: "user".into(), value: (number % subjects).to_string().into() }];
        let descriptors = vec![RateLimitDescriptor { entries, ..Default::default() }];
        let request = RateLimitRequest { domain: "bench".into(), descriptors, hits_addend: 1 };
        let reply: RateLimitResponse =
            caller.call("/envoy.service.ratelimit.v3.RateLimitService/ShouldRateLimit", &request).await;
        assert!(reply.overall_code == 1 && !reply.response_headers_to_add.is_empty(), "{reply:?}");
    })
}

/// The rate is of decisions.
fn batches(server: Grpc<'_>, duration: Duration) -> Sample {
    let sample = server.load(duration, async |caller, number| {
        let batch = BatchCheckRequest {
            checks: (0..100).map(|n| request(number * 100 + n, 10_000)).collect(),
            ..Default::default()
        };
        let reply: BatchCheckResponse = caller.call("/snug.throttle.v1.ThrottleService/BatchCheck", &batch).await;
        assert!(reply.allowed && reply.results.len() == 100);
    });
    sample.per_item(100)
}

pub fn beside_the_peer_on_redis(report: &mut Report) {
    let Some(peer) = Peer::start(Some(RedisServers::single())) else { return };
    let (snug, name) = (with_plan(Some(RedisServers::single())), "Limitador `redis`");
    for (subjects, whom) in [(1, "one subject"), (10_000, "10,000 subjects")] {
        let sides: [Side<'_>; 4] = [
            (name, &|duration| envoy_checks(peer.grpc(&snug.token, 256), subjects, duration)),
            ("Check", &|duration| checks(snug.grpc(256), subjects, duration)),
            ("Envoy's protocol", &|duration| envoy_checks(snug.grpc(256), subjects, duration)),
            ("BatchCheck", &|duration| batches(snug.grpc(16), duration)),
        ];
        let samples = in_turns(&sides[..if subjects == 1 { 3 } else { 4 }]);
        let (theirs, ours) = (samples[0], samples[1]);
        report.compare(&format!("gRPC `Check`, {whom}"), "/s", ours.rate, (name, theirs.rate), Target::AtLeast(3.0));
        report.compare("… server CPU for each", " µs", ours.cpu, (name, theirs.cpu), Target::AtMost(0.5));
        report.compare("… p99", " µs", ours.p99, (name, theirs.p99), Target::AtMost(1.0));
        report.compare("… through Envoy's protocol", "/s", samples[2].rate, (name, theirs.rate), Target::AtLeast(3.0));
        if let Some(batches) = samples.get(3) {
            report.compare(
                "… in a `BatchCheck` of 100",
                "/s",
                batches.rate,
                (name, theirs.rate),
                Target::AtLeast(10.0),
            );
        }
    }

    let our_body = |number| format!(r#"{{"subject":"user:{}"}}"#, number % 10_000);
    let their_body = |number| {
        format!(
            r#"{{"namespace":"bench","values":{{"user":"{}"}},"delta":1,"response_headers":"DraftVersion03"}}"#,
            number % 10_000
        )
    };
    let (ours, theirs) = ((snug.server.http, snug.server.process.id()), (peer.http, peer.process.id()));
    let samples = in_turns(&[
        ("one Check at a time", &|duration| checks(snug.grpc(1), 10_000, duration)),
        (name, &|duration| envoy_checks(peer.grpc(&snug.token, 1), 10_000, duration)),
        ("REST", &|duration| rest::load(ours, "/api/v1/throttle/plans/bench/check", &snug.token, duration, our_body)),
        (name, &|duration| rest::load(theirs, "/check_and_report", &snug.token, duration, their_body)),
    ]);
    assert_eq!(snug.server.metric("snug_rate_limit_errors_total"), 0.0, "the platform limiter failed open");
    report.compare(
        "One gRPC call in flight, median",
        " µs",
        samples[0].p50,
        (name, samples[1].p50),
        Target::AtMost(0.75),
    );
    report.compare(
        "REST check, platform limiter on",
        "/s",
        samples[2].rate,
        (name, samples[3].rate),
        Target::AtLeast(1.0),
    );
}

pub fn beside_the_peer_in_memory(report: &mut Report) {
    let Some(peer) = Peer::start(None) else { return };
    let (snug, name) = (with_plan(None), "Limitador `memory`");
    let samples = in_turns(&[
        ("Check", &|duration| checks(snug.grpc(256), 10_000, duration)),
        (name, &|duration| envoy_checks(peer.grpc(&snug.token, 256), 10_000, duration)),
    ]);
    report.compare(
        "gRPC `Check`, in-process buckets",
        "/s",
        samples[0].rate,
        (name, samples[1].rate),
        Target::AtLeast(1.0),
    );
}
