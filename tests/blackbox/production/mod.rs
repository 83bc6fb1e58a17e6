//! Snug as separate processes: how they are deployed, secured and observed, and how they fail.

mod chart;
mod faults;
mod identity;
mod telemetry;
mod tls;

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::path::Path;
use std::process::Command;

use snug_testkit::find_program;

use crate::support::*;
use crate::throttle::{FOR_EVER, PLANS};

const SERVICES: [&str; 3] = ["throttle", "platform-limiter", "meter"];
const URL_SETTINGS: [&str; 3] = ["SNUG_THROTTLE_URL", "SNUG_PLATFORM_LIMITER_URL", "SNUG_METER_URL"];

/// Each service's replicas, all started at once, and a gateway in front of them.
fn split(deployment: &Deployment, replicas: usize, env: &[(&str, &str)]) -> ([Vec<Server>; 3], Server) {
    let mut services = SERVICES.map(|part| (0..replicas).map(|_| deployment.spawn(&[part], env)).collect::<Vec<_>>());
    services.iter_mut().flatten().for_each(Server::wait_until_ready);
    let urls = services.each_ref().map(|servers| servers.iter().map(Server::grpc_url).collect::<Vec<_>>().join(","));
    let env: Vec<_> =
        URL_SETTINGS.into_iter().zip(urls.each_ref().map(String::as_str)).chain(env.iter().copied()).collect();
    (services, deployment.serve(&["gateway"], &env))
}

/// Answers every HTTP request with what `answer` makes of its body, and returns its own URL.
fn http_server(answer: impl Fn(Vec<u8>) -> String + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten().map(BufReader::new) {
            let head: Vec<_> =
                stream.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
            let mut body =
                vec![0; head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok()).unwrap_or(0)];
            let reply = stream.read_exact(&mut body).map(|()| answer(body)).unwrap_or_default();
            let _ = write!(
                stream.get_mut(),
                "HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{reply}",
                reply.len()
            );
        }
    });
    url
}

fn openssl(dir: &Path, line: &str) -> Vec<u8> {
    let output = Command::new(find_program("openssl")).current_dir(dir).args(line.split(' ')).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    output.stdout
}

#[test]
fn the_python_example_is_limited_over_grpc() {
    let (root, me) = (Path::new(env!("CARGO_MANIFEST_DIR")), EMBEDDED.user());
    let mut python = Command::new(root.join("target/venv/bin/python"));
    python.arg(root.join("examples/python/client.py")).arg(format!("127.0.0.1:{}", me.grpc));
    python.env_clear().env("PYTHONPATH", root.join("target/python")).env("SNUG_API_TOKEN", me.token);
    let ran = Ran::from(python.output().expect("tests/run sets Python up"));
    assert_eq!(ran.stdout, "allowed 1\nallowed 0\ndenied 0\n", "{ran:?}");
}

#[test]
fn overload_is_shed_with_a_503_and_passes() {
    let deployment = embedded();
    let server = deployment.serve(&[], &[("SNUG_MAX_IN_FLIGHT", "1")]);
    let me = User::new(&server);
    let mut slow = std::net::TcpStream::connect(("127.0.0.1", server.http)).unwrap();
    write!(slow, "POST {PLANS} HTTP/1.1\r\nauthorization: Bearer a\r\ncontent-length: 9\r\n\r\n{{").unwrap();
    until(5, "the slow request is under way", || server.metric("snug_queue_depth{queue=\"http\"}") == 1.0);
    me.get(PLANS).fails(503, "unavailable", "overloaded");
    drop(slow);
    until(5, "requests are served again", || me.get(PLANS).is_ok());
}
