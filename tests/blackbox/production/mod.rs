//! Snug as separate processes: how they are deployed, secured and observed, and how they fail.

mod billing;
mod chart;
mod collectors;
mod faults;
mod identity;
mod keep_alive;
mod keys;
mod kubernetes;
mod lease;
mod postgres;
mod postgres_url;
mod providers;
mod relay;
mod telemetry;
mod tls;

use std::io::Write;
use std::path::Path;
use std::process::Command;

use snug_testkit::find_program;

use crate::support::*;
use crate::throttle::{FOR_EVER, PLANS};

const SERVICES: [&str; 3] = ["throttle", "platform-limiter", "meter"];
const URL_SETTINGS: [&str; 3] = ["SNUG_THROTTLE_URL", "SNUG_PLATFORM_LIMITER_URL", "SNUG_METER_URL"];

/// Each service's replicas, all started at once, and a gateway in front of them.
pub fn split(deployment: &Deployment, replicas: usize, env: &[(&str, &str)]) -> ([Vec<Server>; 3], Server) {
    let mut services = SERVICES.map(|part| (0..replicas).map(|_| deployment.spawn(&[part], env)).collect::<Vec<_>>());
    services.iter_mut().flatten().for_each(Server::wait_until_ready);
    let urls = services.each_ref().map(|servers| servers.iter().map(Server::grpc_url).collect::<Vec<_>>().join(","));
    let env: Vec<_> =
        URL_SETTINGS.into_iter().zip(urls.each_ref().map(String::as_str)).chain(env.iter().copied()).collect();
    (services, deployment.serve(&["gateway"], &env))
}

pub fn openssl(dir: &Path, line: &str) -> Vec<u8> {
    let output = Command::new(find_program("openssl")).current_dir(dir).args(line.split(' ')).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    output.stdout
}

/// Makes a CA, and a certificate and key for loopback under it. Returns those three files.
fn certificates(dir: &Path) -> [String; 3] {
    let new_key = "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256";
    let extensions = "-addext subjectAltName=IP:127.0.0.1,DNS:localhost -addext basicConstraints=CA:FALSE";
    openssl(dir, &format!("{new_key} -keyout ca.key -out ca -subj /CN=ca"));
    openssl(dir, &format!("{new_key} -keyout key -out cert -subj /CN=snug -CA ca -CAkey ca.key {extensions}"));
    ["ca", "cert", "key"].map(|name| dir.join(name).display().to_string())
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
