//! Load on the Rust client, or on its runtime, never opens the gate.

use std::net::SocketAddr;

use axum::body::Body;
use axum::extract::{ConnectInfo, Request};
use futures_util::future::join_all;
use futures_util::{FutureExt, join};
use snug_client::{Decision, RateLimitLayer};
use tower::ServiceExt;

use super::hosts::greeter;
use super::wire::Wire;
use super::*;
use crate::throttle::FOR_EVER;

/// How many were allowed, and how many degraded.
fn counts(outcomes: Vec<snug_client::Result<Decision>>) -> [usize; 2] {
    let count = |holds: fn(&Decision) -> bool| outcomes.iter().filter(|one| holds(one.as_ref().unwrap())).count();
    [count(|decision| decision.allowed), count(|decision| decision.degraded)]
}

#[test]
fn time_in_the_queue_degrades_no_check() {
    let me = EMBEDDED.user();
    let plan = me.plan(10, FOR_EVER, json!({}));
    // Four calls of 100 at a time, each of 250 ms at least, take twice the limit over these.
    let (wired, _) = Wire::start(&me, Duration::from_millis(250));
    let snug = build(builder(&wired).check_timeout(Duration::from_secs(3)));
    let checks = (0..9600).map(|number| snug.check(&plan, number).cost(if number < 10 { 1 } else { 11 }).into_future());
    assert_eq!(counts(wait(join_all(checks))), [10, 0]);
}

#[test]
fn time_for_which_the_runtime_is_blocked_degrades_no_check() {
    let me = EMBEDDED.user();
    let plan = me.plan(10, FOR_EVER, json!({}));
    let limit = Duration::from_secs(2);
    let (outcomes, ()) = one_thread().block_on(async {
        let snug = builder(&me).check_timeout(limit).build().unwrap();
        let block = async {
            tokio::task::yield_now().await;
            std::thread::sleep(limit + Duration::from_millis(100));
        };
        join!(join_all((0..1000).map(|_| snug.check(&plan, "a").into_future())), block)
    });
    assert_eq!(counts(outcomes), [10, 0]);
}

#[test]
fn a_full_queue_is_a_denial_and_a_503() {
    let me = EMBEDDED.user();
    let plan = me.plan(10, FOR_EVER, json!({}));
    // Nothing is sent until this task yields. The first check goes alone, and takes no place in the queue.
    one_thread().block_on(tokio::task::unconstrained(async {
        let snug = builder(&me).build().unwrap();
        let mut waiting: Vec<_> = (0..=10_000).map(|_| snug.check(&plan, "a").into_future()).collect();
        assert!(waiting.iter_mut().all(|check| check.now_or_never().is_none()));

        let decision = snug.check(&plan, "b").await.unwrap();
        assert!(!decision.allowed && decision.overloaded && !decision.degraded);
        let request = Request::builder().extension(ConnectInfo(SocketAddr::from(([203, 0, 113, 7], 1))));
        let app = greeter(RateLimitLayer::by_address(snug, &plan));
        let reply = app.oneshot(request.body(Body::empty()).unwrap()).await.unwrap();
        assert!(reply.status() == 503 && reply.headers()["retry-after"] == "1");
        assert_eq!(counts(join_all(waiting).await), [10, 0]);
    }));
}

#[test]
fn a_call_that_times_out_answers_all_that_wait() {
    let deployment = embedded();
    let mut server = deployment.serve(&[], &[]);
    let me = User::new(&server);
    let plan = me.plan(10, FOR_EVER, json!({}));
    let (wired, wire) = Wire::start(&me, Duration::ZERO);
    server.process.signal("STOP");
    let outcomes = one_thread().block_on(async {
        let snug = builder(&wired).check_timeout(Duration::from_millis(250)).build().unwrap();
        join_all((0..5000).map(|number| snug.check(&plan, number).into_future())).await
    });
    assert_eq!(counts(outcomes), [5000, 5000]);
    assert!(wire.tries() <= 401, "only the first calls were made");
}
