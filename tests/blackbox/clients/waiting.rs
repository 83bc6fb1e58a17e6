//! The Rust client's waiting in line.

use std::io::Write;
use std::net::TcpStream;
use std::time::Instant;

use futures_util::future::join_all;
use snug_client::RateLimitLayer;
use snug_client::proto::throttle::{RefundRequest, ReleaseRequest};

use super::hosts::hello;
use super::*;
use crate::throttle::{FOR_EVER, limit};

const PATIENCE: Duration = Duration::from_secs(30);
const BRIEF: Duration = Duration::from_millis(10);

/// It holds one token.
fn bucket(per_minute: i64) -> Value {
    limit("token_bucket", per_minute, json!({"window_seconds": 60, "burst": 1}))
}

fn one_slot(lease_seconds: i64) -> Value {
    limit("concurrency", 1, json!({"name": "parallel", "window_seconds": lease_seconds}))
}

/// A plan of which `a` has spent one, and holds no slot.
fn emptied(me: &User, limits: &[Value]) -> String {
    let plan = me.plan_of(limits);
    wait(wait(client(me).check(&plan, "a").slot(Duration::ZERO)).unwrap().release());
    plan
}

fn total(me: &User, plan: &str, of: &str) -> i64 {
    me.throttle("stats", plan, json!({})).data()[format!("total_{of}")].as_i64().unwrap()
}

#[test]
fn callers_go_in_order_at_the_plans_rate_with_one_check_each() {
    let me = EMBEDDED.user();
    let (snug, plan) = (client(&me), me.plan_of(&[bucket(1200)]));
    let started = Instant::now();
    let call = |_| async {
        let decision = snug.check(&plan, "a").wait(PATIENCE).await.unwrap();
        assert!(decision.allowed && decision.wait_ms == Some(decision.waited.as_millis() as i64));
        started.elapsed()
    };
    let turns = wait(join_all((0..20).map(call)));
    assert!(turns.is_sorted(), "{turns:?}");
    assert!(turns.iter().zip(0..).all(|(turn, number)| turn.as_millis() + 2 >= number * 50), "{turns:?}");
    assert_eq!(total(&me, &plan, "checks"), 20);
}

#[test]
fn each_check_of_a_batch_has_its_own_wait() {
    let me = EMBEDDED.user();
    let (snug, plan) = (client(&me), emptied(&me, &[bucket(30)]));
    let asked = [("b", BRIEF), ("a", BRIEF), ("a", PATIENCE), ("a", BRIEF)];
    let decisions = wait(join_all(asked.map(|(subject, limit)| snug.check(&plan, subject).wait(limit).into_future())));
    let allowed: Vec<_> = decisions.into_iter().map(|decision| decision.unwrap().allowed).collect();
    assert_eq!(allowed, [true, false, true, false]);
}

#[test]
fn a_remembered_denial_answers_only_those_that_cannot_wait_long_enough() {
    let me = EMBEDDED.user();
    // Shorter than the wait, which it must not cover.
    let snug = build(builder(&me).check_timeout(Duration::from_secs(2)));
    let plan = emptied(&me, &[bucket(20)]);
    assert!(!wait(snug.check(&plan, "a")).unwrap().allowed);
    assert!(!wait(snug.check(&plan, "a").wait(BRIEF)).unwrap().allowed);
    assert_eq!(total(&me, &plan, "checks"), 2);
    let slot = wait(snug.check(&plan, "a").slot(PATIENCE)).unwrap();
    assert!(slot.decision.wait_ms > Some(0) && slot.decision.wait_ms == Some(slot.decision.waited.as_millis() as i64));
    wait(slot.release());
    assert_eq!(["checks", "refunded"].map(|of| total(&me, &plan, of)), [3, 0]);
}

#[test]
fn a_check_whose_turn_is_too_late_is_denied_at_once_but_a_slot_waits_for_a_refund() {
    let me = EMBEDDED.user();
    let plan = me.plan(1, FOR_EVER, json!({}));
    let consume_token = wait(client(&me).check(&plan, "a").wait(Duration::MAX)).unwrap().consume_token.clone();
    let denial = wait(client(&me).check(&plan, "a").wait(PATIENCE)).unwrap();
    assert!(!denial.allowed && denial.waited.is_zero());
    let waiting = RUNTIME.spawn(client(&me).check(&plan, "a").slot(PATIENCE));
    until(10, "it has asked", || total(&me, &plan, "checks") > 2);
    let refund = RefundRequest { plan_id: plan.clone(), subject: "a".into(), consume_token, ..Default::default() };
    wait(client(&me).throttle().refund(refund)).unwrap();
    assert!(!wait(waiting).unwrap().unwrap().decision.waited.is_zero());
}

#[test]
fn a_window_is_asked_again_but_not_with_a_key() {
    let me = EMBEDDED.user();
    let (snug, plan) = (client(&me), emptied(&me, &[limit("sliding_window", 1, json!({"window_seconds": 2}))]));
    assert!(!wait(snug.check(&plan, "a").idempotency_key("once").wait(PATIENCE)).unwrap().allowed);
    let decision = wait(snug.check(&plan, "a").wait(PATIENCE)).unwrap();
    assert!(decision.allowed && decision.wait_ms == Some(0) && !decision.waited.is_zero());
    assert!(total(&me, &plan, "checks") <= 6);
}

#[test]
fn a_long_wait_joins_the_line_once_that_is_in_reach() {
    let me = EMBEDDED.user();
    let plan = emptied(&me, &[limit("token_bucket", 1, json!({"window_seconds": 61}))]);
    let waiting = RUNTIME.spawn(client(&me).check(&plan, "a").wait(Duration::from_secs(120)).into_future());
    until(10, "it is in line", || total(&me, &plan, "allowed") == 2);
    waiting.abort();
    assert!(total(&me, &plan, "checks") <= 4);
}

#[test]
fn a_slot_is_renewed_in_line_and_then_left_to_the_checks_caller() {
    let me = EMBEDDED.user();
    let (snug, plan) = (client(&me), emptied(&me, &[bucket(15), one_slot(3)]));
    let consume_token = wait(snug.check(&plan, "a").wait(PATIENCE)).unwrap().consume_token.clone();
    let release = ReleaseRequest { plan_id: plan, subject: "a".into(), consume_token, ..Default::default() };
    assert!(wait(snug.throttle().release(release)).unwrap().into_inner().released);
}

#[test]
fn a_check_that_is_dropped_gives_back_its_place_and_its_slot() {
    let me = EMBEDDED.user();
    let (snug, plan) = (client(&me), emptied(&me, &[bucket(2), one_slot(600)]));
    let waiting = RUNTIME.spawn(snug.check(&plan, "a").wait(Duration::from_secs(60)).into_future());
    until(10, "it is in line", || total(&me, &plan, "allowed") == 2);
    waiting.abort();
    until(10, "it is refunded", || total(&me, &plan, "refunded") == 1);
    let next = wait(snug.check(&plan, "a")).unwrap();
    assert!(next.retry_after_ms <= 30_000 && next.limits[1].remaining == 1);
}

#[test]
fn the_layer_refuses_a_turn_that_is_too_late_and_gives_back_the_place_of_a_caller_that_leaves() {
    let me = EMBEDDED.user();
    let plan = emptied(&me, &[bucket(2)]);
    let layer = RateLimitLayer::new(client(&me), &plan, |request| request.uri.query().map(str::to_owned));
    let caller = hello(layer.max_wait(Duration::from_secs(45)));
    let mut leaving = TcpStream::connect(("127.0.0.1", caller.http)).unwrap();
    leaving.write_all(b"GET /?a HTTP/1.1\r\nhost: app\r\n\r\n").unwrap();
    until(10, "it is in line", || total(&me, &plan, "allowed") == 2);
    assert_eq!(caller.get("/?a").status, 429);
    drop(leaving);
    until(10, "it is refunded", || total(&me, &plan, "refunded") == 1);
}
