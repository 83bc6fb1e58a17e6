//! The Rust client, and API keys.

use std::time::Duration;

use snug_client::Snug;
use snug_client::proto::throttle::CheckRequest;

use super::{IN_FLIGHT, SUBJECTS, Throttle};
use crate::load::{Sample, Until};
use crate::report::Report;
use crate::report::Target::{AtLeast, AtMost};
use crate::turns::in_short_turns;

const UNARY: &str = "a unary call for each";

fn callers(side: &Throttle, count: usize, time: Duration, check: impl AsyncFn(&Snug, String)) -> Sample {
    let host = &side.snug.host;
    let connect = async {
        let builder = Snug::builder().url(side.snug.servers[0].grpc_url()).token(&host.token);
        vec![builder.check_timeout(Duration::from_secs(10)).build().unwrap(); count]
    };
    host.load(Until::Time(time), connect, async |snug, number| check(snug, side.subject(number, SUBJECTS)).await)
}

async fn coalesced(snug: &Snug, subject: String) {
    let decision = snug.check("bench", subject).await.unwrap();
    assert!(decision.allowed && !decision.degraded);
}

/// The same request, through the generated client.
async fn unary(snug: &Snug, subject: String) {
    let request = CheckRequest { plan_id: "bench".into(), subject, ..Default::default() };
    assert!(snug.throttle().check(request).await.unwrap().get_ref().allowed);
}

pub fn coalescing(report: &mut Report) {
    let side = Throttle::on_redis();
    let compare = |count| {
        in_short_turns([
            (UNARY, &|time| callers(&side, count, time, unary)),
            ("the client", &|time| callers(&side, count, time, coalesced)),
        ])
    };
    let [theirs, ours] = compare(IN_FLIGHT);
    report.add("The Rust client's `check`, 256 callers", "/s", ours.rate, (UNARY, theirs.rate), AtLeast(2.5));
    let [theirs, ours] = compare(1);
    report.add("… one caller, median", " µs", ours.p50, (UNARY, theirs.p50), AtMost(1.1));
}

pub fn with_a_key(report: &mut Report) {
    let with_jwt = Throttle::on_redis();
    let with_key = Throttle::on_redis().with_bypass();
    let [jwt, key] = in_short_turns([
        ("a JWT", &|time| with_jwt.checks(IN_FLIGHT, SUBJECTS, time)),
        ("an API key", &|time| with_key.checks(IN_FLIGHT, SUBJECTS, time)),
    ]);
    report.add("`Check` with an API key", "/s", key.rate, ("a JWT", jwt.rate), AtLeast(0.95));
}
