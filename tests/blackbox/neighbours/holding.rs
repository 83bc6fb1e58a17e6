//! Bodies that never end, replies that are never read, and connections that do nothing.

use std::io::Write;

use prost::Message;
use snug_proto::throttle::{BatchCheckRequest, CheckRequest};

use super::raw::{Streams, status, upload};
use super::*;
use crate::throttle::PLANS;

const LARGEST: usize = 4 << 20;

/// Runs a behaviour on one process, and on a gateway that has no secret and no platform limiter.
fn whole_and_split(env: &[(&str, &str)], behaviour: fn(&Server, &User)) {
    let deployment = embedded();
    let whole = deployment.serve(&[], env);
    behaviour(&whole, &User::new(&whole));
    let url = whole.grpc_url();
    let apart = [("SNUG_THROTTLE_URL", &*url), ("SNUG_METER_URL", &url), ("RATE_LIMIT_ENABLED", "false")];
    let gateway = deployment.serve(&["gateway"], &[env, &apart, &[("SNUG_JWT_SECRET", "")]].concat());
    behaviour(&gateway, &User { grpc: whole.grpc, ..User::new(&gateway) });
}

fn under_way(server: &Server, listener: &str) -> usize {
    server.metric(&format!("snug_queue_depth{{queue=\"{listener}\"}}")) as usize
}

fn shed(server: &Server) -> usize {
    server.metric("snug_requests_shed_total") as usize
}

#[test]
fn stalled_uploads_take_one_share_of_the_bytes_whatever_their_tokens() {
    whole_and_split(&[], |server, greedy| {
        let neighbour = Neighbour::of(greedy);
        let stall = |number| upload(&greedy.with_scope(&format!("scope{number}")), EVENTS, LARGEST, 1 << 20);
        let _uploads: Vec<_> = (0..40).map(stall).collect();
        until(10, "the caller has its share", || (under_way(server, "http"), shed(server)) == (16, 24));
        neighbour.is_served();
        // Its own small bodies pass too.
        greedy.plan(1, 1, json!({}));
    });
}

#[test]
fn stalled_requests_take_one_share_of_the_permits() {
    whole_and_split(&[("SNUG_MAX_IN_FLIGHT", "32")], |server, greedy| {
        let neighbour = Neighbour::of(greedy);
        let stall = |me: &User| upload(me, PLANS, 9, 1);
        let mut uploads = Vec::new();
        for sent in 1..=40 {
            uploads.push(stall(greedy));
            until(10, "it is held or shed", || under_way(server, "http") + shed(server) == sent);
        }
        assert!((24..32).contains(&under_way(server, "http")));
        uploads.extend((0..40).map(|_| stall(&greedy.with_token(unique("made-up")))));
        assert!(uploads[40..].iter().all(|upload| [401, 503].contains(&status(upload))));
        neighbour.is_served();
    });
}

#[test]
fn a_bad_token_is_refused_before_a_large_body_is_read() {
    whole_and_split(&[], |_, me| {
        let anonymous = me.with_token(unique("made-up"));
        assert_eq!(status(&upload(&anonymous, EVENTS, LARGEST, 0)), 401);
        // A client that reads only once it has sent everything hears why.
        assert_eq!(status(&upload(&anonymous, EVENTS, LARGEST, LARGEST)), 401);
        let streams = Streams::open(&anonymous);
        let failure = |method| streams.call(method, LARGEST, b"").unwrap().failure().unwrap().0;
        assert_eq!(failure("snug.meter.v1.MeterService/GetReport"), tonic::Code::Unauthenticated);
        assert_eq!(failure("snug.platform_limiter.v1.PlatformLimiterService/Admit"), tonic::Code::OutOfRange);
    });
}

#[test]
fn a_backend_can_send_several_of_the_largest_bodies_in_any_framing() {
    whole_and_split(&[], |_, me| {
        let metric = me.other("admin").metric(json!({}));
        let send = |number: usize| {
            let events = json!({"events": [{"metric": metric, "units": 1, "idempotency_key": unique("k")}]});
            let mut body = events.to_string().into_bytes();
            body.resize(LARGEST + number / 4, b' ');
            let chunked = reqwest::blocking::Body::new(std::io::Cursor::new(body.clone()));
            Answer::from(me.request("POST", EVENTS).body(if number.is_multiple_of(2) { chunked } else { body.into() }))
        };
        let statuses: Vec<_> = in_parallel(6, send).iter().map(|answer| answer.status).collect();
        assert_eq!(statuses, [202, 202, 202, 202, 413, 413]);
    });
}

#[test]
fn stalled_streams_take_one_share() {
    let shared = Shared::start(embedded());
    let greedy = shared.user();
    let neighbour = Neighbour::of(&greedy);
    let streams = Streams::open(&greedy);
    let _calls: Vec<_> = (0..40).map(|_| streams.call("snug.meter.v1.MeterService/GetReport", LARGEST, b"")).collect();
    until(10, "the caller has its share", || (under_way(&shared.server, "grpc"), shed(&shared.server)) == (16, 24));
    neighbour.is_served();
}

#[test]
fn replies_that_are_never_read_take_one_share() {
    let shared = Shared::start(embedded());
    let greedy = shared.user();
    let neighbour = Neighbour::of(&greedy);
    // Each result quotes its id, so the reply has about 0.6 MB.
    let checks = vec![CheckRequest { plan_id: "!".repeat(600), ..Default::default() }; 1000];
    let batch = BatchCheckRequest { checks, ..Default::default() }.encode_to_vec();
    let streams = Streams::open(&greedy);
    let mut unread = Vec::new();
    let refusal = (0..150).find_map(|_| {
        unread.push(streams.call("snug.throttle.v1.ThrottleService/BatchCheck", batch.len(), &batch).unwrap());
        unread.last_mut().unwrap().failure()
    });
    assert_eq!(refusal.unwrap().0, tonic::Code::Unavailable);
    neighbour.is_served();
    drop((unread, streams));
    until(10, "the share is given back", || under_way(&shared.server, "grpc") == 0);
}

#[test]
fn connections_that_hold_the_most_to_no_purpose_make_room() {
    let shared = Shared::start(embedded());
    let me = shared.user();
    let neighbour = Neighbour::of(&me);
    let evicted =
        |listener| shared.server.metric(&format!("snug_connections_evicted_total{{listener=\"{listener}\"}}"));

    let reflect = |streams: &Streams| streams.call("grpc.reflection.v1.ServerReflection/ServerReflectionInfo", 1, b"");
    let fill = |_| {
        let streams = Streams::open(&me.with_token(String::new()));
        let calls: Vec<_> = (0..33).map_while(|_| reflect(&streams)).collect();
        (streams, calls)
    };
    let (_streams, mut calls) = fill(0);
    assert_eq!(calls.iter_mut().filter_map(|call| call.failure()).count(), 1);
    let _more: Vec<_> = (1..4).map(fill).collect();
    until(10, "a connection is closed", || evicted("grpc") > 0.0);

    let endless_head = |_| {
        let mut stream = std::net::TcpStream::connect(("127.0.0.1", me.http)).unwrap();
        stream.write_all(format!("GET /{}", "a".repeat(63 << 10)).as_bytes()).map(|()| stream)
    };
    let _connections: Vec<_> = (0..950).map(endless_head).collect();
    until(10, "some connections are closed", || evicted("http") > 0.0);
    neighbour.is_served();
}
