//! Each kind of limit beside a token bucket, and what activity costs.

use std::time::Duration;

use snug_testkit::{Deployment, RedisServers, until};

use super::{IN_FLIGHT, SUBJECTS, Throttle};
use crate::load::{Sample, Until};
use crate::report::Report;
use crate::report::Target::{AtLeast, AtMost};
use crate::setup::{RELEASE, Snug, released};
use crate::turns::in_short_turns;

const PLAIN: &str = "a token bucket";
/// An LLM API's, with room for every check.
const FOUR_LIMITS: &str = "--limit-name tokens --max 90000 --window 60 \
    --extra-limit 'name=rpm algorithm=sliding_window counts=calls max=60 window=5' \
    --extra-limit 'name=daily algorithm=fixed_window max=2000000 window=86400 timezone=Europe/Paris' \
    --extra-limit 'name=parallel algorithm=concurrency max=8 window=1'";

fn on_redis(options: &str) -> Throttle {
    Throttle::with_plan(Snug::start(Some(RedisServers::single()), None), options)
}

fn checks(side: &Throttle, time: Duration) -> Sample {
    side.checks(IN_FLIGHT, SUBJECTS, time)
}

pub fn rates(report: &mut Report) {
    let plain = Throttle::on_redis();
    let fixed = on_redis("--algorithm fixed_window --max 1000000000 --window 3600");
    // Long enough to hold all of a subject's checks for the whole run, which come to most of the 100.
    let sliding = on_redis("--algorithm sliding_window --max 100 --window 45");
    let four = on_redis(FOUR_LIMITS);
    let [plain, fixed, sliding, four] = in_short_turns([
        (PLAIN, &|time| checks(&plain, time)),
        ("fixed window", &|time| checks(&fixed, time)),
        ("sliding window", &|time| checks(&sliding, time)),
        ("four limits", &|time| checks(&four, time)),
    ]);
    report.add("`Check`, fixed window", "/s", fixed.rate, (PLAIN, plain.rate), AtLeast(0.9));
    report.add("`Check`, sliding window of 100", "/s", sliding.rate, (PLAIN, plain.rate), AtLeast(0.6));
    report.add("`Check`, four limits", "/s", four.rate, (PLAIN, plain.rate), AtLeast(0.4));
}

pub fn beside_the_release(report: &mut Report) {
    let Some(binary) = released() else { return };
    let deployment = Deployment::new(&binary, Some(RedisServers::single()), None);
    let old = Throttle::on(Snug::on(deployment, |deployment| vec![deployment.serve(&[], &[])]));
    let new = Throttle::on_redis();
    let [old, new] = in_short_turns([(RELEASE, &|time| checks(&old, time)), ("today's", &|time| checks(&new, time))]);
    report.add("`Check`, token bucket, with activity", "/s", new.rate, (RELEASE, old.rate), AtLeast(0.95));
}

pub fn activity_memory(report: &mut Report) {
    let [few, many] = [SUBJECTS, 1_000_000].map(|subjects| {
        let side = Throttle::on_redis();
        side.batches(subjects, Until::Calls(10_000));
        let in_series = || {
            let activity = side.snug.cli("throttle activity --plan bench");
            activity["series"].as_array().unwrap().iter().map(|minute| minute["allowed"].as_u64().unwrap()).sum::<u64>()
        };
        until(10, "activity has every check", || in_series() == side.sent.get());
        let port = side.snug.deployment.redis.as_ref().unwrap().nodes[0].0;
        let records = RedisServers::ask(port, &["keys", "snug:{??}:????????????????:r*"]);
        let bytes = |key| RedisServers::ask(port, &["strlen", key]).parse::<f64>().unwrap();
        (records.lines().map(bytes).fold(0.0, f64::max), side.snug.host.resident_mib())
    });
    report.add(
        "An hour's activity in Redis, 1,000,000 subjects",
        " B",
        many.0,
        ("10,000 subjects", few.0),
        AtMost(1.25),
    );
    report.add("… Snug's resident memory", " MiB", many.1, ("10,000 subjects", few.1), AtMost(1.25));
}
