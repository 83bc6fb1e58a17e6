//! Checks beside Limitador's.

use snug_testkit::RedisServers;

use super::{IN_FLIGHT, ON_REDIS, Rival, SUBJECTS, Throttle};
use crate::load::{Host, Sample};
use crate::report::Report;
use crate::report::Target::{self, AtLeast, AtMost};
use crate::setup::Snug;
use crate::turns::in_turns;

fn both_on_redis() -> (Throttle, Rival) {
    let ours = Throttle::on_redis();
    let rival = Rival::start(Some(RedisServers::single()), &ours);
    (ours, rival)
}

pub fn grpc(report: &mut Report) {
    let (ours, rival) = both_on_redis();
    for (subjects, whom) in [(1, "one subject"), (SUBJECTS, "10,000 subjects")] {
        let [theirs, checks, envoy, batches] = in_turns([
            (ON_REDIS, &|time| rival.checks(IN_FLIGHT, subjects, time)),
            ("Check", &|time| ours.checks(IN_FLIGHT, subjects, time)),
            ("Envoy's protocol", &|time| ours.envoy_checks(subjects, time)),
            ("BatchCheck", &|time| if subjects > 1 { ours.batches(subjects, time) } else { Sample::NONE }),
        ]);
        report.add(&format!("gRPC `Check`, {whom}"), "/s", checks.rate, (ON_REDIS, theirs.rate), AtLeast(3.0));
        report.add("… server CPU for each", " µs", checks.cpu, (ON_REDIS, theirs.cpu), AtMost(0.5));
        report.add("… p99", " ms", checks.p99 / 1e3, (ON_REDIS, theirs.p99 / 1e3), AtMost(1.0));
        report.add(&format!("Envoy's protocol, {whom}"), "/s", envoy.rate, (ON_REDIS, theirs.rate), AtLeast(3.0));
        if subjects > 1 {
            report.add("`BatchCheck` of 100, decisions", "/s", batches.rate, (ON_REDIS, theirs.rate), AtLeast(10.0));
        }
    }
    let theirs = (ON_REDIS, rival.host().map_or(f64::NAN, Host::resident_mib));
    report.add("Resident memory after those", " MiB", ours.snug.host.resident_mib(), theirs, Target::None);
}

pub fn one_in_flight(report: &mut Report) {
    let (ours, rival) = both_on_redis();
    let [theirs, ours] = in_turns([
        (ON_REDIS, &|time| rival.checks(1, SUBJECTS, time)),
        ("Check", &|time| ours.checks(1, SUBJECTS, time)),
    ]);
    report.add("One gRPC call in flight, median", " µs", ours.p50, (ON_REDIS, theirs.p50), AtMost(0.75));
}

pub fn rest(report: &mut Report) {
    let (ours, rival) = both_on_redis();
    let [theirs, ours] =
        in_turns([(ON_REDIS, &|time| rival.rest_checks(SUBJECTS, time)), ("REST", &|time| ours.rest_checks(time))]);
    report.add("REST check, platform limiter on", "/s", ours.rate, (ON_REDIS, theirs.rate), AtLeast(1.0));
}

pub fn in_process(report: &mut Report) {
    let ours = Throttle::on(Snug::start(None, None));
    let name = "Limitador `memory`";
    let rival = Rival::start(None, &ours);
    let [theirs, ours] = in_turns([
        (name, &|time| rival.checks(IN_FLIGHT, SUBJECTS, time)),
        ("Check", &|time| ours.checks(IN_FLIGHT, SUBJECTS, time)),
    ]);
    report.add("gRPC `Check`, in-process buckets", "/s", ours.rate, (name, theirs.rate), AtLeast(1.0));
}
