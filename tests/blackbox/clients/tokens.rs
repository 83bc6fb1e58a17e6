//! The Rust client's token function.

use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use futures_util::future::join_all;
use snug_client::proto::throttle::ListPlansRequest;
use snug_client::{Error, RateLimitLayer, Usage};

use super::hosts::hello;
use super::usage::balance;
use super::*;
use crate::throttle::FOR_EVER;

/// A client whose function gives these in turn, and a count of how often it was asked.
fn given(me: &User, tokens: Vec<Result<String, &'static str>>) -> (Snug, Arc<AtomicUsize>) {
    let (tokens, asked) = (Arc::new(Mutex::new(tokens.into_iter())), Arc::new(AtomicUsize::new(0)));
    let count = asked.clone();
    let ask = async move || {
        count.fetch_add(1, SeqCst);
        tokens.lock().unwrap().next().unwrap_or(Err("the issuer is down"))
    };
    (build(builder(me).token_fn(ask)), asked)
}

fn lapsed(me: &User) -> Result<String, &'static str> {
    Ok(sign(&json!({"sub": me.sub, "exp": now() - 3600}), SECRET))
}

#[test]
fn a_token_that_has_lapsed_is_renewed_once_for_any_kind_of_call() {
    let me = EMBEDDED.user();
    let (plan, metric) = (me.plan(1000, FOR_EVER, json!({})), me.metric(json!({})));
    let renewing = || given(&me, vec![lapsed(&me), Ok(me.token.clone())]);

    let (snug, asked) = renewing();
    let decisions = wait(join_all((0..500).map(|_| snug.check(&plan, "a").into_future())));
    assert!(decisions.into_iter().all(|decision| !decision.unwrap().degraded));
    assert!(asked.load(SeqCst) == 2 && me.remaining(&plan, "a") == 500);

    let (snug, _) = renewing();
    snug.record(Usage::new(&metric, 7));
    wait(snug.flush()).unwrap();
    assert_eq!(balance(&me, &metric), ["7", "0"]);

    assert_eq!(wait(renewing().0.throttle().list_plans(ListPlansRequest::default())).unwrap().get_ref().total, 1);
}

#[test]
fn a_token_that_cannot_be_had_is_an_error_for_a_check_and_an_outage_for_events() {
    let me = EMBEDDED.user();
    let (plan, metric) = (me.plan(10, FOR_EVER, json!({})), me.metric(json!({})));
    let (snug, asked) = given(&me, vec![lapsed(&me), lapsed(&me)]);
    assert!(matches!(wait(snug.check(&plan, "a")), Err(Error::Refused { code, .. }) if code == "unauthorized"));
    assert_eq!(asked.load(SeqCst), 2);
    assert!(matches!(wait(snug.check(&plan, "a")), Err(Error::Token(why)) if why == "the issuer is down"));
    assert_eq!(hello(RateLimitLayer::by_address(snug, &plan)).get("/").status, 503);

    let (snug, _) = given(&me, vec![Err("down"), Ok(String::new()), Err("down"), Ok(me.token.clone())]);
    snug.record(Usage::new(&metric, 7));
    wait(snug.flush()).unwrap();
    assert_eq!(balance(&me, &metric), ["7", "0"]);
}

#[test]
fn a_slow_token_function_degrades_no_check() {
    let me = EMBEDDED.user();
    let (plan, token, limit) = (me.plan(10, FOR_EVER, json!({})), me.token.clone(), Duration::from_secs(2));
    let slow = async move || {
        tokio::time::sleep(limit + Duration::from_millis(500)).await;
        Ok::<_, Error>(token)
    };
    assert!(!wait(build(builder(&me).token_fn(slow).check_timeout(limit)).check(&plan, "a")).unwrap().degraded);
}
