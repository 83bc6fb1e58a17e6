//! The denials that the Rust client remembers.

use futures_util::future::join_all;
use snug_client::proto::throttle::RefundRequest;
use snug_client::{Check, Error};

use super::wire::Wire;
use super::*;
use crate::throttle::{FOR_EVER, limit};

fn passes(check: Check) -> bool {
    let decision = wait(check).unwrap();
    assert!(!decision.degraded);
    decision.allowed
}

#[test]
fn a_denial_answers_only_the_checks_that_it_proves_would_fail() {
    let me = EMBEDDED.user();
    let plan = me.plan(3, FOR_EVER, json!({}));
    let snug = client(&me);
    let check = |cost| snug.check(&plan, "a").cost(cost);
    assert!(passes(check(2).idempotency_key("first")) && !passes(check(2)));
    assert!(passes(check(2).idempotency_key("first")), "a replay");
    assert!(passes(check(2).action("other")) && passes(snug.check(&plan, "b").cost(2)));
    assert!(passes(check(1)) && !passes(check(1)) && passes(check(2).force()));
}

#[test]
fn a_remembered_denial_counts_down_and_outlasts_an_outage_only_until_its_reset() {
    let me = EMBEDDED.user();
    let (wired, wire) = Wire::start(&me, Duration::ZERO);
    let snug = client(&wired);
    let [long, short] = [FOR_EVER, 1].map(|window| me.plan(1, window, json!({})));
    let deny = |plan| std::iter::repeat_with(|| wait(snug.check(plan, "a")).unwrap()).find(|one| !one.allowed).unwrap();
    let [first, _] = [&long, &short].map(deny);
    wire.cut();
    until(10, "the short one is past its reset", || wait(snug.check(&short, "a")).unwrap().degraded);
    let later = wait(snug.check(&long, "a")).unwrap();
    assert!(!later.allowed && !later.degraded);
    assert!(
        later.retry_after_ms <= first.retry_after_ms - 1000 && later.reset_after_seconds < first.reset_after_seconds
    );
    assert_eq!(later.headers["ratelimit-reset"], later.reset_after_seconds.to_string());
}

#[test]
fn a_cost_that_can_never_pass_is_remembered_too_and_displaces_no_other_denial() {
    let me = EMBEDDED.user();
    let (wired, wire) = Wire::start(&me, Duration::ZERO);
    let (snug, plan) = (client(&wired), me.plan(3, FOR_EVER, json!({"max_cost": 5})));
    let check = |cost| snug.check(&plan, "a").cost(cost);
    let is_refused = |cost| matches!(wait(check(cost)), Err(Error::Refused { code, .. }) if code == "invalid_cost");
    assert!(is_refused(0) && is_refused(6) && !passes(check(4)) && passes(check(3)) && !passes(check(1)));
    wire.cut();
    assert!(!passes(check(1)));
    std::thread::sleep(Duration::from_millis(1100));
    assert!(is_refused(7) && wait(check(4)).unwrap().exceeds_capacity && !passes(check(2)));
}

#[test]
fn checks_that_come_together_after_a_denials_wait_are_each_decided() {
    let me = EMBEDDED.user();
    let plan = me.plan(20, 1, json!({}));
    let snug = client(&me);
    let many = |count| wait(join_all((0..count).map(|_| snug.check(&plan, "a").into_future())));
    while many(100).iter().all(|decision| decision.as_ref().unwrap().allowed) {}
    until(10, "it has filled again", || me.remaining(&plan, "a") == 20);
    assert!(many(20).into_iter().all(|decision| decision.unwrap().allowed));
}

#[test]
fn a_flood_of_many_at_once_costs_about_a_call_a_second() {
    let deployment = embedded();
    let server = deployment.serve(&[], &[]);
    let me = User::new(&server);
    let plan = me.plan(1, FOR_EVER, json!({}));
    let snug = client(&me);
    assert!(passes(snug.check(&plan, "a")) && !passes(snug.check(&plan, "a")));
    let calls = || server.metric("snug_rpc_duration_seconds_count{method=\"ThrottleService/");
    let (before, started) = (calls(), std::time::Instant::now());
    while started.elapsed() < Duration::from_millis(2500) {
        let checks = (0..200).map(|_| RUNTIME.spawn(snug.check(&plan, "a").into_future()));
        assert!(wait(join_all(checks)).into_iter().all(|decision| !decision.unwrap().unwrap().allowed));
        std::thread::sleep(Duration::from_millis(20));
    }
    assert!((1.0..=started.elapsed().as_secs_f64() + 1.0).contains(&(calls() - before)));
}

#[test]
fn the_clients_own_release_or_refund_forgets_a_denial() {
    let me = EMBEDDED.user();
    let snug = client(&me);
    let slots = me.plan_of(&[limit("concurrency", 1, json!({"window_seconds": 600}))]);
    let slot = wait(snug.check(&slots, "a").slot(Duration::ZERO)).unwrap();
    assert!(!passes(snug.check(&slots, "a")));
    wait(slot.release());
    assert!(passes(snug.check(&slots, "a")));

    let plan = me.plan(1, FOR_EVER, json!({}));
    let consume_token = wait(snug.check(&plan, "a")).unwrap().consume_token.clone();
    assert!(!passes(snug.check(&plan, "a")));
    let refund = RefundRequest { plan_id: plan.clone(), subject: "a".into(), consume_token, ..Default::default() };
    wait(snug.throttle().refund(refund)).unwrap();
    assert!(passes(snug.check(&plan, "a")));
}

#[test]
fn the_memory_is_bounded_and_loses_its_oldest_denial_first() {
    let deployment = embedded();
    let mut server = deployment.serve(&[], &[]);
    let me = User::new(&server);
    let plan = me.plan(1, FOR_EVER, json!({}));
    let snug = client(&me);
    let too_costly = |subject: u32| snug.check(&plan, subject).cost(2).into_future();
    wait(too_costly(0)).unwrap();
    wait(join_all((1..=10_000).map(too_costly)));
    server.process.stop("KILL");
    assert_eq!([0, 1].map(|subject| wait(too_costly(subject)).unwrap().degraded), [true, false]);
}
