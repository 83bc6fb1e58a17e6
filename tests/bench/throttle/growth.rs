//! What buckets cost as there come to be many.

use snug_testkit::RedisServers;

use super::{IN_FLIGHT, ON_REDIS, Rival, Throttle};
use crate::load::{Until, number_after};
use crate::report::{Report, Target};
use crate::turns::in_turns;

const FEW: u64 = 100_000;
const MANY: u64 = 1_000_000;

fn used_memory(redis: Option<&RedisServers>) -> f64 {
    number_after(&RedisServers::ask(redis.unwrap().nodes[0].0, &["info", "memory"]), "used_memory:")
}

pub fn a_million_buckets(report: &mut Report) {
    let small = Throttle::on_redis();
    let large = Throttle::on_redis();
    let rival = Rival::start(Some(RedisServers::single()), &large);
    let our_redis = large.snug.deployment.redis.as_ref();
    let their_redis = rival.redis.as_ref();
    let our_start = used_memory(our_redis);
    let their_start = used_memory(their_redis);

    eprintln!("      filling 1,000,000 buckets on each side");
    rival.rest_checks(MANY, Until::Calls(MANY));
    let theirs = rival.host().map_or(f64::NAN, |_| (used_memory(their_redis) - their_start) / MANY as f64);
    small.batches(FEW, Until::Calls(FEW / 100));
    let [filled, later] = [1, 2].map(|passes| {
        large.batches(MANY, Until::Calls(passes * MANY / 100));
        (used_memory(our_redis) - our_start) / MANY as f64
    });
    report.add("Redis memory for a bucket, at 1,000,000", " B", filled, (ON_REDIS, theirs), Target::Within(200.0));
    report.add("… after 2,000,000 more checks", " B", later, ("before them", filled), Target::Within(200.0));

    let [few, many] = in_turns([
        ("100,000 buckets", &|time| small.checks(IN_FLIGHT, FEW, time)),
        ("1,000,000 buckets", &|time| large.checks(IN_FLIGHT, MANY, time)),
    ]);
    report.add("`Check` at 1,000,000 buckets", "/s", many.rate, ("at 100,000", few.rate), Target::None);
}
