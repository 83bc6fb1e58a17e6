//! Waiting in line.

use std::time::{Duration, Instant};

use super::*;

everywhere!(
    a_check_is_given_a_turn_if_it_can_wait_for_one,
    a_refund_gives_a_place_back_and_a_retry_takes_no_other,
    only_buckets_are_waited_for,
    all_or_nothing_has_one_turn,
    a_shadow_plan_makes_no_one_wait,
);

fn ask(me: &User, plan: &str, max_wait_ms: i64) -> Answer {
    me.spend(plan, json!({"max_wait_ms": max_wait_ms}))
}

/// In whole periods of 25 seconds, since time passes between checks.
fn periods(decision: &Value) -> u64 {
    decision["wait_ms"].as_u64().unwrap().div_ceil(25_000)
}

fn a_check_is_given_a_turn_if_it_can_wait_for_one(me: &User) {
    let plan = me.plan(1, 25, json!({}));
    ask(me, &plan, 60_000).has(json!({"allowed": true, "wait_ms": 0}));
    ask(me, &plan, 1000).has(json!({"allowed": false, "wait_ms": null}));
    assert_eq!([(); 2].map(|()| periods(&ask(me, &plan, 60_000).data())), [1, 2]);
    ask(me, &plan, 50_000).has(json!({"allowed": false, "remaining": 0}));
    me.spend(&plan, json!({"force": true, "max_wait_ms": 60_000})).has(json!({"allowed": true, "wait_ms": 0}));
    me.throttle("stats", &plan, json!({})).has(json!({"total_allowed": 4, "total_denied": 2}));
    [-1, 60_001].into_iter().for_each(|wait| ask(me, &plan, wait).fails(400, "invalid_value", "max_wait_ms"));
}

fn a_refund_gives_a_place_back_and_a_retry_takes_no_other(me: &User) {
    let plan = me.plan(1, 25, json!({}));
    me.spend(&plan, json!({})).has(json!({"wait_ms": 0}));
    let keyed = || me.spend(&plan, json!({"max_wait_ms": 60_000, "idempotency_key": "k"})).data();
    let place = keyed();
    assert_eq!((periods(&place), &keyed()["wait_ms"]), (1, &place["wait_ms"]));
    me.settle("refund", &plan, &place, json!({})).has(json!({"refunded": true}));
    assert_eq!(periods(&ask(me, &plan, 60_000).data()), 1);
}

fn only_buckets_are_waited_for(me: &User) {
    for algorithm in ["fixed_window", "sliding_window", "concurrency"] {
        let plan = me.plan_of(&[limits(1, 25), limit(algorithm, 2, json!({"name": "other"}))]);
        assert_eq!([(); 2].map(|()| periods(&ask(me, &plan, 60_000).data())), [0, 1]);
        let blocking = json!([{"blocking": false}, {"blocking": true}]);
        ask(me, &plan, 60_000).has(json!({"allowed": false, "limits": blocking}));
    }
    let too_much = me.spend(&me.plan(1, 1, json!({})), json!({"cost": 2, "max_wait_ms": 60_000}));
    too_much.has(json!({"allowed": false, "exceeds_capacity": true}));
}

fn all_or_nothing_has_one_turn(me: &User) {
    let plans = [me.plan_of(&[limit("fixed_window", 9, json!({}))]), me.plan(1, 25, json!({}))];
    let both = |max_wait_ms: i64| {
        let checks = plans.each_ref().map(|plan| json!({"plan_id": plan, "subject": "a", "max_wait_ms": max_wait_ms}));
        me.throttle("batch", "", json!({"checks": checks, "all_or_nothing": true})).data()
    };
    assert_eq!([both(0), both(1000)].map(|answer| answer["allowed"].clone()), [true, false]);
    let results = both(30_000)["results"].take();
    assert_eq!([0, 1].map(|place| periods(&results[place])), [1, 1]);
    assert_eq!(me.remaining(&plans[0], "a"), 7);
}

fn a_shadow_plan_makes_no_one_wait(me: &User) {
    let plan = me.plan(1, 25, json!({"shadow": true}));
    for would_deny in [None, None, Some(true)] {
        ask(me, &plan, 25_000).has(json!({"allowed": true, "wait_ms": 0, "would_deny": would_deny}));
    }
}

/// A consume token starts with its expiry in microseconds, which is a fixed time after its turn.
fn turn_of(decision: &Value) -> i64 {
    let digits = decision["consume_token"].as_str().unwrap().replace('-', "");
    i64::from_str_radix(&[&digits[..12], &digits[13..14]].concat(), 16).unwrap()
}

#[test]
fn two_hundred_waiters_on_two_replicas_go_in_order_at_the_plans_rate_with_one_call_each() {
    let twin = CLUSTER.deployment.serve(&[], &[]);
    let me = CLUSTER.user().over_grpc();
    let replicas = [me.at(&twin), me];
    let plan = replicas[1].plan_of(&[merged(limits(4, 1), json!({"burst": 1}))]);
    until(5, "the twin has the plan", || replicas[0].throttle("get", &plan, json!({})).is_ok());
    replicas[1].spend(&plan, json!({"cost": 30, "force": true})).data();

    // Each thread asks for 13 in a row, on the two replicas in turn.
    let mut turns = in_parallel(200, |n| turn_of(&ask(&replicas[n % 2], &plan, 60_000).data()));
    assert!(turns.chunks(13).all(<[_]>::is_sorted), "{turns:?}");
    turns.sort_unstable();
    assert!(turns.windows(2).all(|pair| (pair[1] - pair[0] - 250_000).abs() <= 1), "{turns:?}");
    replicas[0].throttle("stats", &plan, json!({})).has(json!({"total_allowed": 201, "total_denied": 0}));
}

#[test]
fn the_command_line_returns_at_the_checks_turn() {
    let me = EMBEDDED.user();
    let plan = me.plan(1, 1, json!({}));
    let started = Instant::now();
    let ran = EMBEDDED.cli(&me, &format!("throttle check --plan {plan} --subject a --max-wait-ms 5000 --repeat 2"));
    assert!(ran.stdout.matches(r#""allowed":true"#).count() == 2, "{ran:?}");
    assert!(started.elapsed() >= Duration::from_secs(1));
    let line = format!("throttle batch-check 'plan={plan} subject=a max_wait_ms=5000'");
    EMBEDDED.cli(&me, &line).prints(json!({"allowed": true}));
}
