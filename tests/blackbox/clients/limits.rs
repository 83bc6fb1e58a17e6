//! The Rust client's checks and slots.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use futures_util::future::join_all;
use snug_client::{Error, subject};
use tokio::sync::Semaphore;
use tonic::transport::Endpoint;

use super::*;
use crate::throttle::{FOR_EVER, limit};

fn code<T>(outcome: snug_client::Result<T>) -> String {
    match outcome.map(drop) {
        Err(Error::Refused { code, .. }) => code,
        other => format!("{other:?}"),
    }
}

#[test]
fn a_check_has_its_figures_and_a_mistake_is_an_error() {
    let me = EMBEDDED.user();
    let plan = me.plan(10, FOR_EVER, json!({}));
    let snug = client(&me);
    let decision = wait(snug.check(&plan, "a").cost(6)).unwrap();
    assert!(decision.allowed && !decision.degraded && decision.headers["ratelimit-remaining"] == "4");
    assert!(!wait(snug.check(&plan, "a").cost(6)).unwrap().allowed);

    assert_eq!(code(wait(snug.check("missing", "a"))), "plan_not_found");
    assert_eq!(code(wait(client(&me.with_token("wrong".into())).check(&plan, "a"))), "unauthorized");
    for builder in [builder(&me).url("localhost:50051"), builder(&me).token(""), builder(&me).token("a\nb")] {
        assert!(matches!(wait(async { builder.build() }), Err(Error::Invalid(_))));
    }
}

#[test]
fn waiting_checks_share_calls_and_each_gets_its_own_answer() {
    let deployment = embedded();
    let server = deployment.serve(&[], &[]);
    let me = User::new(&server);
    let plan = me.plan(100, FOR_EVER, json!({}));
    let snug = client(&me);
    let check = |plan: &str, subject: &str| snug.check(plan, subject).into_future();
    let mut checks: Vec<_> = (0..300).map(|_| check(&plan, "a")).collect();
    checks.extend([check("missing", "a"), check(&plan, &"b".repeat(5 << 20)), check(&plan, "c")]);

    let mut outcomes = wait(join_all(checks));
    assert_eq!(outcomes.pop().unwrap().unwrap().remaining, 99);
    assert!(matches!(outcomes.pop().unwrap(), Err(Error::Invalid(_))));
    assert_eq!(code(outcomes.pop().unwrap()), "plan_not_found");
    assert_eq!(outcomes.into_iter().filter(|outcome| outcome.as_ref().unwrap().allowed).count(), 100);
    assert!(server.metric("snug_rpc_duration_seconds_count{method=\"ThrottleService/") < 20.0);
}

#[test]
fn checks_that_are_dropped_hold_up_no_others() {
    let me = EMBEDDED.user();
    let plan = me.plan(100, FOR_EVER, json!({}));
    let snug = client(&me);
    let abandoned = join_all((0..20).map(|_| snug.check(&plan, "a").into_future()));
    wait(async { futures_util::FutureExt::now_or_never(abandoned) });
    assert_eq!(wait(snug.check(&plan, "b")).unwrap().remaining, 99);
}

#[test]
fn it_degrades_while_snug_is_frozen_or_stopped_and_then_recovers() {
    let deployment = embedded();
    let mut server = deployment.serve(&[], &[]);
    let me = User::new(&server);
    let plan = me.plan(1000, FOR_EVER, json!({}));
    let hasty = || builder(&me).check_timeout(Duration::from_millis(250));
    let [open, closed] = [build(hasty()), build(hasty().fail_closed())];
    let many = |snug: &Snug| wait(join_all((0..10).map(|_| snug.check(&plan, "a").into_future())));
    let all_are = |snug: &Snug, degraded, allowed| {
        many(snug).into_iter().map(Result::unwrap).all(|one| (one.degraded, one.allowed) == (degraded, allowed))
    };
    for signal in ["STOP", "KILL"] {
        until(20, "both are served", || all_are(&open, false, true) && all_are(&closed, false, true));
        server.process.signal(signal);
        assert!(all_are(&open, true, true) && all_are(&closed, true, false));
        server.process.signal("CONT");
    }
    server.process.stop("KILL");
    server.start_again();
    until(20, "it is served again", || all_are(&open, false, true));
}

/// A first check, and after `pause` a second whose reply is lost, on a plan of 10.
fn check_and_lose_the_reply(me: &User, plan: &str, pause: Duration) -> snug_client::Decision {
    let (proxied, faults) = behind_a_proxy(me);
    let snug = client(&proxied);
    wait(snug.check(plan, "a")).unwrap();
    std::thread::sleep(pause);
    faults.swallow_replies.store(true, SeqCst);
    let checking = RUNTIME.spawn(snug.check(plan, "a").into_future());
    until(10, "it has arrived", || me.remaining(plan, "a") == 8);
    faults.swallow_replies.store(false, SeqCst);
    wait(checking).unwrap().unwrap()
}

#[test]
fn a_check_whose_reply_is_lost_is_charged_once() {
    let me = EMBEDDED.user();
    let plan = me.plan(10, FOR_EVER, json!({}));
    let decision = check_and_lose_the_reply(&me, &plan, Duration::ZERO);
    assert!(decision.degraded || decision.replayed);
    assert_eq!(me.remaining(&plan, "a"), 8);
}

#[test]
fn a_check_that_meets_a_stale_connection_is_sent_again_and_charged_once() {
    let me = EMBEDDED.user();
    let plan = me.plan(10, FOR_EVER, json!({}));
    // Longer than the client trusts a quiet connection.
    let decision = check_and_lose_the_reply(&me, &plan, Duration::from_millis(1100));
    assert!(!decision.degraded && decision.remaining == 8 && me.remaining(&plan, "a") == 8);
}

#[test]
fn a_process_that_was_frozen_while_snug_restarted_is_served_at_once() {
    let deployment = embedded();
    let mut server = deployment.serve(&[], &[]);
    let me = User::new(&server);
    let plan = me.plan(10, FOR_EVER, json!({}));
    let runtime = one_thread();
    let snug = runtime.block_on(async { builder(&me).build().unwrap() });
    let check = || runtime.block_on(snug.check(&plan, "a").into_future()).unwrap();
    check();
    server.process.stop("KILL");
    server.start_again();
    std::thread::sleep(Duration::from_millis(1100));
    assert!(!check().degraded);
}

#[test]
fn a_connection_that_opens_too_slowly_for_a_check_is_finished_and_used_by_the_next() {
    let me = EMBEDDED.user();
    let plan = me.plan(10, FOR_EVER, json!({}));
    let (handshake, opened) = (Arc::new(Semaphore::new(0)), Arc::new(AtomicUsize::new(0)));
    let (gate, count, port) = (handshake.clone(), opened.clone(), me.grpc);
    let connector = tower::service_fn(move |_| {
        let (gate, count) = (gate.clone(), count.clone());
        async move {
            gate.acquire().await.unwrap().forget();
            let stream = tokio::net::TcpStream::connect(("127.0.0.1", port)).await;
            count.fetch_add(1, SeqCst);
            stream.map(hyper_util::rt::TokioIo::new)
        }
    });
    let connect = move || Endpoint::from_static("http://127.0.0.1").connect_with_connector_lazy(connector.clone());
    let snug = build(builder(&me).channel_fn(connect).check_timeout(Duration::from_millis(250)));
    assert!(wait(snug.check(&plan, "a")).unwrap().degraded);
    handshake.add_permits(1);
    until(10, "it opens while no check waits", || opened.load(SeqCst) == 1);
    until(20, "a check is served", || !wait(snug.check(&plan, "b")).unwrap().degraded);
    assert_eq!(me.remaining(&plan, "a"), 10);
}

#[test]
fn a_slot_is_renewed_waited_for_and_released_with_its_refund() {
    let me = EMBEDDED.user();
    let slots = limit("concurrency", 1, json!({"name": "parallel", "window_seconds": 3}));
    let plan = me.plan_of(&[limit("token_bucket", 100, json!({})), slots]);
    let snug = client(&me);
    let take = |seconds| snug.check(&plan, "a").cost(10).slot(Duration::from_secs(seconds));
    let first = wait(take(0)).unwrap();
    // Longer than the slot lasts unless it is renewed.
    assert!(matches!(wait(take(4)), Err(Error::RateLimited(_))));
    let waiting = RUNTIME.spawn(take(30));
    first.refund(4);
    wait(first.release());
    let second = wait(waiting).unwrap().unwrap();
    // Its own decision may be from between the release and the refund.
    me.throttle("peek", &plan, json!({"subject": "a"})).has(json!({"limits": [{"remaining": 84}, {"remaining": 0}]}));
    second.refund(11);
    wait(second.release());
    assert_eq!(wait(take(0)).unwrap().decision.limits[0].remaining, 74);
}

#[test]
fn any_text_makes_a_valid_subject_of_its_own() {
    assert_eq!(subject("a b*é%"), "a%20b%2A%C3%A9%25");
    let me = EMBEDDED.user();
    let plan = me.plan(1, FOR_EVER, json!({}));
    let snug = client(&me);
    let long = "é".repeat(200);
    for text in ["", "%", " ", "\0\n\u{7f}", "[a]?", "/", &long, &format!("{long}!")] {
        assert!(wait(snug.check(&plan, subject(text))).unwrap().allowed, "{text:?}");
    }
}
