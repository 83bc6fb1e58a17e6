//! Throttle's benchmarks.

use std::time::Duration;

use snug_proto::throttle::{CheckRequest, CheckResponse};
use snug_testkit::RedisServers;
use tonic_health::pb::{HealthCheckRequest, HealthCheckResponse};

use crate::compare::{Report, Target, in_turns};
use crate::load::{Grpc, Sample};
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
