//! Whom the Rust client's layer takes a caller for: over TCP, on a Unix socket and behind nginx.

use std::net::SocketAddr;

use axum::extract::ConnectInfo;
use axum::http::request::Parts;
use axum::routing::get;
use axum::{Extension, Router};
use snug_client::{Error, Peer, RateLimitLayer, by_address};
use snug_testkit::{Process, find_program, free_port, is_listening, scratch_dir};
use tokio::net::UnixListener;
use tonic::transport::Endpoint;
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_client::HealthClient;

use super::hosts::{get_from_a_socket, greeter, listen, serve, serve_on_a_socket};
use super::*;
use crate::throttle::FOR_EVER;

fn texts(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().unwrap().iter().map(|text| text.as_str().unwrap())
}

fn status_for(caller: &User, forwarded_for: &str) -> u16 {
    Answer::from(caller.request("GET", "/").header("x-forwarded-for", forwarded_for)).status
}

#[test]
fn each_shared_address_is_found_and_charged() {
    let (me, dir) = (EMBEDDED.user(), scratch_dir());
    let snug = client(&me);
    for case in shared_cases("addresses") {
        let plan = me.plan(10, FOR_EVER, json!({}));
        let mut layer = RateLimitLayer::by_address(snug.clone(), &plan);
        if let Some(proxies) = case.get("trusted_proxies") {
            layer = layer.trusted_proxies(texts(proxies)).unwrap();
        }
        let mut app = Router::new().route("/", get(async |request: Parts| by_address(&request).unwrap())).layer(layer);
        if let Some(peer) = case["peer"].as_str() {
            // A Rust address has no zone.
            let peer = Peer::Ip(peer.split('%').next().unwrap().parse().unwrap());
            app = app.layer(Extension(ConnectInfo(peer)));
        }
        let lines: String = texts(&case["forwarded_for"]).map(|line| format!("x-forwarded-for: {line}\r\n")).collect();
        let reply = get_from_a_socket(&serve_on_a_socket(app, dir.path()), lines.as_bytes());
        let wanted = case["address"].as_str().unwrap();
        assert_eq!(reply.rsplit('\n').next(), Some(wanted), "{case}");
        assert_eq!(me.remaining(&plan, wanted), 9, "{case}");
    }
}

#[test]
fn bytes_that_are_no_text_do_not_hide_the_address_after_them() {
    let (me, dir) = (EMBEDDED.user(), scratch_dir());
    let plan = me.plan(10, FOR_EVER, json!({}));
    let socket = serve_on_a_socket(greeter(RateLimitLayer::by_address(client(&me), &plan)), dir.path());
    get_from_a_socket(&socket, b"x-forwarded-for: \xff, 203.0.113.7, [fe80::1%eth0]:80\r\n");
    assert_eq!(me.remaining(&plan, "203.0.113.7"), 9);
}

#[test]
fn an_app_that_does_not_know_its_peers_lets_nobody_in_and_says_why() {
    let me = EMBEDDED.user();
    let layer = RateLimitLayer::by_address(client(&me), &me.plan(10, FOR_EVER, json!({})));
    assert!(matches!(layer.clone().trusted_proxies(["10.0.0.0/33"]), Err(Error::Invalid(_))));
    let app = greeter(layer);

    let (listener, caller) = listen();
    RUNTIME.spawn(axum::serve(listener, app.clone()).into_future());
    let reply = Answer::from(caller.request("GET", "/").header("x-forwarded-for", "203.0.113.7"));
    let advice = reply.body["message"].as_str().unwrap();
    assert!(reply.status == 500 && advice.contains("into_make_service_with_connect_info::<snug_client::Peer>"));

    let (listener, caller) = listen();
    RUNTIME.spawn(axum::serve(listener, app.into_make_service_with_connect_info::<Peer>()).into_future());
    assert_eq!(caller.get("/").text, "hello");
}

#[test]
fn callers_behind_nginx_are_limited_apart_and_cannot_name_themselves() {
    let (me, dir) = (EMBEDDED.user(), scratch_dir());
    let layer = || RateLimitLayer::by_address(client(&me), &me.plan(1, FOR_EVER, json!({})));
    let over_tcp = SocketAddr::from(([127, 0, 0, 1], serve(greeter(layer())).http));
    let socket = serve_on_a_socket(greeter(layer().trusted_proxies(["unix"]).unwrap()), dir.path());
    let ports = [free_port(), free_port()];
    let upstreams = [over_tcp.to_string(), format!("unix:{}", socket.display())];
    let server = |(port, upstream)| {
        format!("server {{ listen 127.0.0.1:{port}; location / {{ proxy_pass http://{upstream}; }} }}")
    };
    let servers: String = ports.into_iter().zip(upstreams).map(server).collect();
    let paths =
        ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|name| format!("{name}_temp_path .;")).concat();
    let forwarding = "proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;";
    let http = format!("http {{ access_log off; {paths} {forwarding} {servers} }}");
    std::fs::write(dir.path().join("app.conf"), format!("daemon off; master_process off; pid pid; events {{}} {http}"))
        .unwrap();
    let mut command = Command::new(find_program("nginx"));
    command.args(["-e", "stderr", "-c", "app.conf", "-p"]).arg(dir.path());
    let mut nginx = Process::start(command, dir.path().join("nginx.log"));
    nginx.wait_until(|| ports.into_iter().all(is_listening));
    let [balancer, stranger] = ports.map(|http| User { http, ..me.clone() });

    // By default loopback is a proxy, so this test stands for a balancer in front of nginx.
    let callers = ["203.0.113.7", "198.51.100.1, 203.0.113.7", "203.0.113.8"];
    assert_eq!(callers.map(|caller| status_for(&balancer, caller)), [200, 429, 200]);
    assert_eq!(callers.map(|claim| status_for(&stranger, claim)), [200, 429, 429]);
}

#[test]
fn a_tonic_server_on_a_unix_socket_believes_its_proxy() {
    let (me, dir) = (EMBEDDED.user(), scratch_dir());
    let plan = me.plan(10, FOR_EVER, json!({}));
    let path = dir.path().join("grpc");
    let listener = wait(async { UnixListener::bind(&path) }).unwrap();
    let incoming = futures_util::stream::poll_fn(move |context| {
        listener.poll_accept(context).map(|accepted| Some(accepted.map(|(stream, _)| stream)))
    });
    let mut server = tonic::transport::Server::builder().layer(RateLimitLayer::by_address(client(&me), &plan));
    RUNTIME.spawn(server.add_service(tonic_health::server::health_reporter().1).serve_with_incoming(incoming));

    let channel = wait(Endpoint::try_from(format!("unix://{}", path.display())).unwrap().connect()).unwrap();
    let mut request = tonic::Request::new(HealthCheckRequest::default());
    request.metadata_mut().insert("x-forwarded-for", "203.0.113.7".parse().unwrap());
    wait(HealthClient::new(channel).check(request)).unwrap();
    assert_eq!(me.remaining(&plan, "203.0.113.7"), 9);
}
