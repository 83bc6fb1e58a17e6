//! Checks beside the peers'.

use snug_testkit::{Postgres, RedisServers};

use super::{IN_FLIGHT, ON_REDIS, Rival, SUBJECTS, Throttle, user};
use crate::grpc::Caller;
use crate::load::{Host, Sample};
use crate::peer::{CrabRequest, CrabResponse, Peer};
use crate::report::Report;
use crate::report::Target::{AtLeast, AtMost};
use crate::setup::{Snug, Token};
use crate::turns::{in_short_turns, in_turns};

fn both_on_redis(token: Token) -> (Throttle, Rival) {
    let ours = Throttle::on_one_redis(token);
    let rival = Rival::start(Some(RedisServers::single()), &ours);
    (ours, rival)
}

pub fn rest(report: &mut Report) {
    for token in Token::BOTH {
        let (one, rival) = both_on_redis(token);
        let four_on = |redis| Throttle::on(Snug::split(redis, Postgres::start()).called_with(token));
        let deployed = four_on(RedisServers::cluster(0));
        let four = four_on(RedisServers::single());
        let [theirs, deployed, four, one] = in_short_turns([
            (ON_REDIS, &|time| rival.rest_checks(SUBJECTS, time)),
            ("four processes, a cluster", &|time| deployed.rest_checks(time)),
            ("four processes, one Redis", &|time| four.rest_checks(time)),
            ("one process", &|time| one.rest_checks(time)),
        ]);
        let theirs = (ON_REDIS, theirs.rate);
        report.add(&token.row("REST check, four processes, cluster"), "/s", deployed.rate, theirs, AtLeast(0.8));
        report.add(&token.row("REST check, one process"), "/s", one.rate, theirs, AtLeast(1.0));
        let work = token.row("REST check, four processes, one Redis");
        report.add(&work, "/s", four.rate, ("one process", one.rate), AtLeast(0.65));
    }
}

pub fn grpc(report: &mut Report) {
    let (ours, rival) = both_on_redis(Token::Short);
    for (subjects, whom, target) in [(1, "one subject", 3.0), (SUBJECTS, "10,000 subjects", 4.0)] {
        let [theirs, checks, envoy, batches] = in_turns([
            (ON_REDIS, &|time| rival.checks(IN_FLIGHT, subjects, time)),
            ("Check", &|time| ours.checks(IN_FLIGHT, subjects, time)),
            ("Envoy's protocol", &|time| ours.envoy_checks(subjects, time)),
            ("BatchCheck", &|time| if subjects > 1 { ours.batches(subjects, time) } else { Sample::NONE }),
        ]);
        report.add(&format!("gRPC `Check`, {whom}"), "/s", checks.rate, (ON_REDIS, theirs.rate), AtLeast(target));
        report.add("… server CPU for each", " µs", checks.cpu, (ON_REDIS, theirs.cpu), AtMost(0.5));
        report.add("… p99", " ms", checks.p99 / 1e3, (ON_REDIS, theirs.p99 / 1e3), AtMost(1.0));
        report.add(&format!("Envoy's protocol, {whom}"), "/s", envoy.rate, (ON_REDIS, theirs.rate), AtLeast(3.0));
        if subjects > 1 {
            report.add("`BatchCheck` of 100, decisions", "/s", batches.rate, (ON_REDIS, theirs.rate), AtLeast(10.0));
        }
    }
    let theirs = (ON_REDIS, rival.host().map_or(f64::NAN, Host::resident_mib));
    report.add("Resident memory after those", " MiB", ours.snug.host.resident_mib(), theirs, AtMost(1.5));

    let (ours, rival) = both_on_redis(Token::Long);
    let [theirs, ours] = in_turns([
        (ON_REDIS, &|time| rival.checks(IN_FLIGHT, SUBJECTS, time)),
        ("Check", &|time| ours.checks(IN_FLIGHT, SUBJECTS, time)),
    ]);
    report.add(&Token::Long.row("gRPC `Check`"), "/s", ours.rate, (ON_REDIS, theirs.rate), AtLeast(4.0));
}

pub fn one_in_flight(report: &mut Report) {
    let (ours, rival) = both_on_redis(Token::Short);
    let [theirs, ours] = in_turns([
        (ON_REDIS, &|time| rival.checks(1, SUBJECTS, time)),
        ("Check", &|time| ours.checks(1, SUBJECTS, time)),
    ]);
    report.add("One gRPC call in flight, median", " µs", ours.p50, (ON_REDIS, theirs.p50), AtMost(0.75));
}

pub fn in_process(report: &mut Report) {
    let name = "Limitador `memory`";
    for token in Token::BOTH {
        let ours = Throttle::on(Snug::start(None, None).called_with(token));
        let rival = Rival::start(None, &ours);
        let crab = Peer::throttlecrab(&ours.snug.host.token);
        let [theirs, crab, ours] = in_short_turns([
            (name, &|time| rival.checks(IN_FLIGHT, SUBJECTS, time)),
            ("throttlecrab", &|time| {
                crab.as_ref().map_or(Sample::NONE, |it| it.host.load_grpc(IN_FLIGHT, time, crab_check))
            }),
            ("Check", &|time| ours.checks(IN_FLIGHT, SUBJECTS, time)),
        ]);
        let work = token.row("gRPC `Check`, in-process buckets");
        report.add(&work, "/s", ours.rate, (name, theirs.rate), AtLeast(1.0));
        report.add(&work, "/s", ours.rate, ("throttlecrab", crab.rate), AtLeast(1.0));
    }
}

async fn crab_check(caller: &mut Caller, number: u64) {
    let key = format!("user:{}", user(number, SUBJECTS));
    let request = CrabRequest { key, burst: 1_000_000_000, count: 1_000_000_000, seconds: 3600, cost: 1 };
    let reply: CrabResponse = caller.call("/throttlecrab.RateLimiter/Throttle", &request).await;
    assert!(reply.allowed);
}
