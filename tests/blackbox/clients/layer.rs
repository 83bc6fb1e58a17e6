//! The Rust client's layer, in real axum and tonic servers.

use std::convert::Infallible;

use axum::body::Body;
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::routing::get;
use axum::{Extension, Router};
use futures_util::{StreamExt, stream};
use snug_client::{Decision, RateLimitLayer, Slot, Usage, by_address};
use tokio::net::TcpListener;
use tokio::sync::Notify;
use tonic::transport::server::TcpIncoming;
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_client::HealthClient;

use super::hosts::{hello, serve};
use super::usage::balance;
use super::*;
use crate::throttle::{FOR_EVER, limit};

/// Limits by the query, and lets a request with none through.
fn by_query(snug: Snug, plan: &str) -> RateLimitLayer {
    RateLimitLayer::new(snug, plan, |request| request.uri.query().map(str::to_owned))
}

#[test]
fn an_axum_app_is_limited_and_each_reply_has_the_plans_headers() {
    let me = EMBEDDED.user();
    let caller = hello(by_query(client(&me), &me.plan(5, FOR_EVER, json!({}))).cost(|_| 2));
    let replies = ["/?a*", "/missing?a*", "/?a*", "/?b", "/"].map(|path| caller.get(path));
    let seen = replies.each_ref().map(|reply| (reply.status, reply.header("ratelimit-remaining")));
    assert_eq!(seen, [(200, Some("3")), (404, Some("1")), (429, Some("1")), (200, Some("3")), (200, None)]);
    assert_eq!(replies[0].header("content-length"), Some("5"));
    assert!(replies[2].body["error"] == "rate_limited" && replies[2].header("retry-after").is_some());
}

#[test]
fn an_outage_is_open_or_closed_as_chosen_and_a_mistake_is_a_500() {
    let me = EMBEDDED.user();
    let absent = User { grpc: snug_testkit::free_port(), ..me.clone() };
    let clients = [client(&absent), build(builder(&absent).fail_closed()), client(&me)];
    assert_eq!(clients.map(|snug| hello(by_query(snug, "missing")).get("/?a").status), [200, 503, 500]);
}

#[test]
fn a_stream_that_the_caller_drops_frees_its_slot_and_is_billed() {
    let me = EMBEDDED.user();
    let plan = me.plan_of(&[limit("concurrency", 1, json!({"window_seconds": 600}))]);
    let metric = me.metric(json!({}));
    let snug = client(&me);
    let layer = by_query(snug.clone(), &plan);
    let billed = metric.clone();
    let endless = async move || {
        let mut hold = snug.reserve(&billed, 100).await.unwrap();
        let words = stream::iter(["one ", "two "]).chain(stream::pending()).map(move |word| {
            hold.add(Usage::new(&billed, 1));
            Ok::<_, Infallible>(word)
        });
        Body::from_stream(words)
    };
    let caller = serve(Router::new().route("/", get(endless)).layer(layer));

    let mut streaming = caller.request("GET", "/?a").send().unwrap();
    std::io::Read::read_exact(&mut streaming, &mut [0; 8]).unwrap();
    assert_eq!(caller.get("/?a").status, 429);
    assert_eq!(balance(&me, &metric), ["0", "100"]);
    drop(streaming);
    until(10, "it is settled", || me.remaining(&plan, "a") == 1 && balance(&me, &metric) == ["2", "0"]);
}

#[test]
fn a_handler_can_keep_its_slot_past_its_response_as_a_websocket_does() {
    let me = EMBEDDED.user();
    let plan = me.plan_of(&[limit("concurrency", 1, json!({"window_seconds": 600}))]);
    let closed = Arc::new(Notify::new());
    let closing = closed.clone();
    let upgrade = async move |Extension(slot): Extension<Slot>| {
        tokio::spawn(async move {
            closing.notified().await;
            drop(slot);
        });
        (StatusCode::SWITCHING_PROTOCOLS, [("connection", "upgrade"), ("upgrade", "websocket")])
    };
    let caller = serve(Router::new().route("/", get(upgrade)).layer(by_query(client(&me), &plan)));
    let handshake = || {
        let request = caller.request("GET", "/?a").header("connection", "upgrade").header("upgrade", "websocket");
        request.send().unwrap().status().as_u16()
    };
    assert_eq!([handshake(), handshake()], [101, 429]);
    assert_eq!(me.remaining(&plan, "a"), 0);
    closed.notify_one();
    until(10, "it is released", || me.remaining(&plan, "a") == 1);
    assert_eq!(handshake(), 101);
}

#[test]
fn a_subject_is_text_an_integer_a_uuid_or_the_address_and_may_come_from_an_async_function() {
    let me = EMBEDDED.user();
    let plan = me.plan(10, FOR_EVER, json!({}));
    let (snug, uuid) = (client(&me), uuid::Uuid::new_v4());
    let looked_up = async |request: Parts| {
        tokio::task::yield_now().await;
        request.uri.query().map_or_else(|| by_address(&request), |name| Ok(format!("user:{name}")))
    };
    let looked_up = RateLimitLayer::new_async(snug.clone(), &plan, looked_up).cost_async(async |_| 3);
    let layers = [
        (RateLimitLayer::new(snug.clone(), &plan, |request| request.headers.get("x-user").cloned()), "/", "ada", 9),
        (RateLimitLayer::new(snug.clone(), &plan, |_| 42_u64), "/", "42", 9),
        (RateLimitLayer::new(snug.clone(), &plan, move |_| Some(uuid)), "/", &uuid.to_string(), 9),
        (looked_up.clone(), "/?grace", "user:grace", 7),
        (looked_up, "/", "127.0.0.1", 7),
    ];
    for (layer, path, subject, remaining) in layers {
        assert_eq!(Answer::from(hello(layer).request("GET", path).header("x-user", "ada")).text, "hello");
        assert_eq!(me.remaining(&plan, subject), remaining, "{subject}");
    }
    assert_eq!([wait(snug.check(&plan, 42)), wait(snug.check(&plan, uuid))].map(|one| one.unwrap().remaining), [8, 8]);
}

#[test]
fn each_shared_subject_is_the_one_that_is_charged() {
    let me = EMBEDDED.user();
    let plan = me.plan(10, FOR_EVER, json!({}));
    let snug = client(&me);
    for case in shared_cases("subjects") {
        let text = case["text"].as_str().unwrap().to_owned();
        let caller = hello(RateLimitLayer::new(snug.clone(), &plan, move |_| text.clone()));
        let request = caller.request(if case["preflight"] == true { "OPTIONS" } else { "GET" }, "/");
        request.header("origin", "null").header("access-control-request-method", "PUT").send().unwrap();
        assert_eq!(me.remaining(&plan, case["subject"].as_str().unwrap()), 9, "{case}");
    }
}

#[test]
fn a_subject_that_fails_or_a_cost_that_is_no_cost_is_a_500_that_tells_nothing() {
    let me = EMBEDDED.user();
    let plan = me.plan(10, FOR_EVER, json!({}));
    let costing = |cost: f64| by_query(client(&me), &plan).fractional_cost(move |_| cost);
    let failing = RateLimitLayer::new(client(&me), &plan, |_| Err::<u64, _>("a secret"));
    for layer in [costing(-0.5), costing(f64::NAN), failing] {
        let reply = hello(layer).get("/?a");
        assert!(
            reply.status == 500 && reply.body["error"] == "internal" && !reply.text.contains("secret"),
            "{reply:?}"
        );
    }
    assert_eq!(me.remaining(&plan, "a"), 10);
}

#[test]
fn a_handler_has_a_decision_even_if_there_was_no_check() {
    let me = EMBEDDED.user();
    let cost = |request: &Parts| request.uri.query().unwrap().parse().unwrap();
    let layer = by_query(client(&me), &me.plan(10, FOR_EVER, json!({}))).cost(cost);
    let tell = async |Extension(decision): Extension<Decision>| format!("{} {}", decision.allowed, decision.remaining);
    let caller = serve(Router::new().route("/", get(tell)).layer(layer));
    assert_eq!(["/?4", "/?0", "/"].map(|path| caller.get(path).text), ["true 6", "true 0", "true 0"]);
}

#[test]
fn two_limiters_never_mix_their_dialects() {
    let me = EMBEDDED.user();
    let layer = |max, mode| by_query(client(&me), &me.plan(max, FOR_EVER, json!({"headers_mode": mode})));
    let app = Router::new().route("/", get(async || "hello")).layer(layer(10, "legacy")).layer(layer(2, "standard"));
    let reply = serve(app).get("/?a");
    assert_eq!([reply.header("ratelimit-remaining"), reply.header("x-ratelimit-remaining")], [Some("1"), None]);
}

#[test]
fn a_tonic_server_is_limited_by_address_in_grpcs_own_words() {
    let me = EMBEDDED.user();
    let plan = me.plan(1, FOR_EVER, json!({}));
    let layer = RateLimitLayer::by_address(client(&me), &plan);
    let listener = wait(TcpListener::bind("127.0.0.1:0")).unwrap();
    let caller = User { grpc: listener.local_addr().unwrap().port(), ..me.clone() };
    let server =
        tonic::transport::Server::builder().layer(layer).add_service(tonic_health::server::health_reporter().1);
    RUNTIME.spawn(server.serve_with_incoming(TcpIncoming::from(listener)));

    let mut health = HealthClient::new(caller.channel());
    let allowed = wait(health.check(HealthCheckRequest::default())).unwrap();
    assert_eq!(allowed.metadata().get("ratelimit-remaining").unwrap(), "0");
    let denied = wait(health.check(HealthCheckRequest::default())).unwrap_err();
    assert!(denied.code() == tonic::Code::ResourceExhausted && denied.metadata().contains_key("retry-after"));
    assert_eq!(me.remaining(&plan, "127.0.0.1"), 0);
}
