//! Checks beside what bounds them, and in other deployments.

use std::cell::Cell;
use std::process::Command;
use std::time::Duration;

use snug_testkit::{Postgres, RedisServers, find_program};
use tonic_health::pb::{HealthCheckRequest, HealthCheckResponse};

use super::{IN_FLIGHT, ON_REDIS, SUBJECTS, Throttle, envoy_allows};
use crate::load::{Host, Sample, Until, number_after};
use crate::peer::Peer;
use crate::report::{Report, Target};
use crate::setup::{Snug, Token};
use crate::turns::{in_short_turns, in_turns};

/// The transport alone, and Redis alone.
pub fn beside_the_floors(report: &mut Report) {
    let ours = Throttle::on_redis();
    let redis = RedisServers::single();
    let health = |time: Duration| {
        ours.snug.host.load_grpc(IN_FLIGHT, time, async |caller, _| {
            let request = HealthCheckRequest::default();
            let health: HealthCheckResponse = caller.call("/grpc.health.v1.Health/Check", &request).await;
            assert_eq!(health.status, 1);
        })
    };
    let [checks, health, batches, bare] = in_turns([
        ("Check", &|time| ours.checks(IN_FLIGHT, SUBJECTS, time)),
        ("Health/Check", &health),
        ("BatchCheck", &|time| ours.batches(SUBJECTS, time)),
        ("bare Redis", &|time| bare_redis(redis.nodes[0].0, time)),
    ]);
    report.add("gRPC `Check`", "/s", checks.rate, ("its own `Health/Check`", health.rate), Target::None);
    report.add("`BatchCheck`, decisions", "/s", batches.rate, ("bare Redis", bare.rate), Target::None);
}

/// `redis-benchmark` runs for a count, so this only comes near the time.
fn bare_redis(port: u16, time: Duration) -> Sample {
    let script = RedisServers::ask(port, &["script", "load", include_str!("plain_bucket.lua")]);
    let calls = time.as_secs() * 100_000;
    let options = format!("-p {port} -c 8 -P 32 -r {SUBJECTS} -n {calls} evalsha {script} 1 user:__rand_int__");
    let output = Command::new(find_program("redis-benchmark")).args(options.split(' ')).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    Sample { rate: number_after(str::from_utf8(&output.stdout).unwrap(), "throughput summary:"), ..Sample::NONE }
}

pub fn with_keys_and_on_a_cluster(report: &mut Report) {
    for token in Token::BOTH {
        let plain = Throttle::on_one_redis(token);
        let keyed = Throttle::on_one_redis(token);
        let cluster = Throttle::on(Snug::start(Some(RedisServers::cluster(0)), None).called_with(token));
        let [checks, keyed, cluster] = in_short_turns([
            ("Check", &|time| plain.checks(IN_FLIGHT, SUBJECTS, time)),
            ("with keys", &|time| keyed.keyed_checks(time)),
            ("on a cluster", &|time| cluster.checks(IN_FLIGHT, SUBJECTS, time)),
        ]);
        let plain = |beside| (beside, checks.rate);
        report.add(
            &token.row("`Check` with an idempotency key"),
            "/s",
            keyed.rate,
            plain("no key"),
            Target::AtLeast(0.8),
        );
        report.add(&token.row("`Check` on a cluster"), "/s", cluster.rate, plain("one Redis"), Target::AtLeast(0.85));
    }
}

pub fn two_replicas(report: &mut Report) {
    let replicas = |deployment: &snug_testkit::Deployment| (0..2).map(|_| deployment.serve(&[], &[])).collect();
    let snug = Snug::with(Some(RedisServers::single()), Some(Postgres::start()), replicas);
    snug.cli("throttle create-plan --id scarce --max 1000 --window 86400");

    let redis = RedisServers::single();
    let token = &snug.host.token;
    let peers: Vec<_> = (0..2).filter_map(|_| Peer::limitador(Some(&redis), token)).collect();
    let grpc: Vec<_> = peers.iter().map(|peer| peer.host.grpc[0]).collect();
    let theirs = Some(Host { http: 0, grpc, processes: Vec::new(), token: token.clone() });
    let theirs =
        theirs.filter(|_| !peers.is_empty()).map_or(f64::NAN, |host| admitted(&host).into_iter().fold(0.0, f64::max));
    let ours = admitted(&snug.host);
    assert_eq!(ours, [1000.0; 10]);
    let work = "Admitted of a limit of 1,000, two replicas, most of 10 runs";
    report.add(work, "", ours[0], (ON_REDIS, theirs), Target::Within(1000.0));
}

/// For each of ten subjects, how many of 3,000 calls got through.
fn admitted(host: &Host) -> [f64; 10] {
    std::array::from_fn(|user| {
        let admitted = Cell::new(0);
        host.load_grpc(IN_FLIGHT, Until::Calls(3000), async |caller, _| {
            let allowed = envoy_allows(caller, "scarce", user as u64).await;
            admitted.update(|admitted| admitted + u32::from(allowed));
        });
        admitted.get().into()
    })
}
