//! Checks beside the peers'.

use std::time::Duration;

use snug_testkit::{Postgres, RedisServers};

use super::{IN_FLIGHT, ON_REDIS, Rival, SUBJECTS, Throttle, user};
use crate::grpc::Caller;
use crate::load::{Host, Sample, Until};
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
        let four = || Throttle::on(Snug::split(RedisServers::cluster(0), Postgres::start()).called_with(token));
        let metered = four();
        // A key has one length.
        let bypassed = matches!(token, Token::Short).then(|| four().with_bypass());
        let sides = |until: &dyn Fn(Duration) -> Until| {
            in_short_turns([
                (ON_REDIS, &|time| rival.rest_checks(SUBJECTS, until(time))),
                ("four processes", &|time| metered.rest_checks(until(time))),
                ("with a bypass", &|time| bypassed.as_ref().map_or(Sample::NONE, |it| it.rest_checks(until(time)))),
                ("one process", &|time| one.rest_checks(until(time))),
            ])
        };
        let works = [
            ("REST check, four processes, cluster", 1.0),
            ("REST check, four processes, cluster, a bypass", 1.3),
            ("REST check, one process", 1.5),
        ];
        let rows = |ours: [Sample; 3]| works.into_iter().zip(ours).filter(|(_, ours)| !ours.rate.is_nan());
        let [theirs, ours @ ..] = sides(&Until::Time);
        for ((work, target), ours) in rows(ours) {
            report.add(&token.row(work), "/s", ours.rate, (ON_REDIS, theirs.rate), AtLeast(target));
        }
        if rival.host().is_some() {
            let [theirs, ours @ ..] = sides(&|time| Until::Paced(time, theirs.rate / 2.0));
            rows(ours).for_each(|((work, _), ours)| add_times(report, &token.row(work), ours, theirs));
        }
    }
}

/// At half of the rival's top rate.
fn add_times(report: &mut Report, work: &str, ours: Sample, theirs: Sample) {
    report.add(&format!("{work}: open loop, median"), " µs", ours.p50, (ON_REDIS, theirs.p50), AtMost(1.0));
    report.add(&format!("{work}: open loop, p99"), " µs", ours.p99, (ON_REDIS, theirs.p99), AtMost(1.0));
}

fn paced_grpc(report: &mut Report, token: Token, ours: &Throttle, rival: &Rival, top_rate: f64) {
    if rival.host().is_some() {
        let [theirs, ours] = in_short_turns([
            (ON_REDIS, &|time| rival.checks(IN_FLIGHT, SUBJECTS, Until::Paced(time, top_rate / 2.0))),
            ("Check", &|time| ours.checks(IN_FLIGHT, SUBJECTS, Until::Paced(time, top_rate / 2.0))),
        ]);
        add_times(report, &token.row("gRPC `Check`"), ours, theirs);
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
            report.add("`BatchCheck` of 100, decisions", "/s", batches.rate, (ON_REDIS, theirs.rate), AtLeast(15.0));
            paced_grpc(report, Token::Short, &ours, &rival, theirs.rate);
        }
    }
    let theirs = (ON_REDIS, rival.host().map_or(f64::NAN, Host::anonymous_mib));
    report.add("Anonymous resident memory after those", " MiB", ours.snug.host.anonymous_mib(), theirs, AtMost(1.5));

    let (ours, rival) = both_on_redis(Token::Long);
    let [theirs, checks] = in_turns([
        (ON_REDIS, &|time| rival.checks(IN_FLIGHT, SUBJECTS, time)),
        ("Check", &|time| ours.checks(IN_FLIGHT, SUBJECTS, time)),
    ]);
    report.add(&Token::Long.row("gRPC `Check`"), "/s", checks.rate, (ON_REDIS, theirs.rate), AtLeast(4.0));
    paced_grpc(report, Token::Long, &ours, &rival, theirs.rate);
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
