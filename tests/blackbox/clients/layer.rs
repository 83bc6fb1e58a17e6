//! The Rust client's layer, in real axum and tonic servers.

use std::convert::Infallible;

use axum::Router;
use axum::body::Body;
use axum::routing::get;
use futures_util::{StreamExt, stream};
use snug_client::{RateLimitLayer, Usage};
use tokio::net::TcpListener;
use tonic::transport::server::TcpIncoming;
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_client::HealthClient;

use super::usage::balance;
use super::*;
use crate::throttle::{FOR_EVER, limit};

/// Limits by the query, and lets a request with none through.
fn by_query(snug: Snug, plan: &str) -> RateLimitLayer {
    RateLimitLayer::new(snug, plan, |request| request.uri.query().map(str::to_owned))
}

/// Returns a caller of the app.
fn serve(app: Router) -> User {
    let listener = wait(TcpListener::bind("127.0.0.1:0")).unwrap();
    let http = listener.local_addr().unwrap().port();
    RUNTIME.spawn(axum::serve(listener, app).into_future());
    User { http, ..EMBEDDED.user() }
}

fn hello(layer: RateLimitLayer) -> User {
    serve(Router::new().route("/", get(async || "hello")).layer(layer))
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
fn a_tonic_server_is_limited_in_grpcs_own_words() {
    let me = EMBEDDED.user();
    let layer = RateLimitLayer::new(client(&me), &me.plan(1, FOR_EVER, json!({})), |_| Some("everyone"));
    let listener = wait(TcpListener::bind("127.0.0.1:0")).unwrap();
    let caller = User { grpc: listener.local_addr().unwrap().port(), ..me };
    let server =
        tonic::transport::Server::builder().layer(layer).add_service(tonic_health::server::health_reporter().1);
    RUNTIME.spawn(server.serve_with_incoming(TcpIncoming::from(listener)));

    let mut health = HealthClient::new(caller.channel());
    let allowed = wait(health.check(HealthCheckRequest::default())).unwrap();
    assert_eq!(allowed.metadata().get("ratelimit-remaining").unwrap(), "0");
    let denied = wait(health.check(HealthCheckRequest::default())).unwrap_err();
    assert!(denied.code() == tonic::Code::ResourceExhausted && denied.metadata().contains_key("retry-after"));
}
