//! When REST connections end: never under a request that is on its way.

#![cfg(target_os = "linux")]

use std::io::{BufRead, BufReader, ErrorKind, Read};
use std::net::TcpStream;
use std::sync::Barrier;

use snug_testkit::{is_listening, ops_get};

use super::*;

struct Connection {
    stream: BufReader<TcpStream>,
    token: String,
}

#[derive(Debug, PartialEq)]
enum Reply {
    KeepsAlive,
    Closes,
}

impl Connection {
    fn open(server: &Server) -> Self {
        let stream = BufReader::new(TcpStream::connect(("127.0.0.1", server.http)).unwrap());
        Self { stream, token: User::new(server).token }
    }

    fn used(server: &Server) -> Self {
        let mut connection = Self::open(server);
        assert_eq!(connection.ask(), Reply::KeepsAlive);
        connection
    }

    fn send(&mut self, text: &str) {
        self.stream.get_mut().write_all(text.as_bytes()).unwrap();
    }

    #[track_caller]
    fn ask(&mut self) -> Reply {
        self.send(&format!("GET {PLANS} HTTP/1.1\r\nauthorization: Bearer {}\r\n\r\n", self.token));
        let head: Vec<_> = (&mut self.stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
        assert!(head.first().is_some_and(|status| status.contains(" 200 ")), "the request was lost: {head:?}");
        let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
        self.stream.read_exact(&mut vec![0; length.parse().unwrap()]).unwrap();
        if head.iter().any(|line| line == "connection: close") { Reply::Closes } else { Reply::KeepsAlive }
    }

    fn is_closed(&self) -> bool {
        let stream = self.stream.get_ref();
        stream.set_nonblocking(true).unwrap();
        let is_open = stream.peek(&mut [0]).is_err_and(|error| error.kind() == ErrorKind::WouldBlock);
        stream.set_nonblocking(false).unwrap();
        !is_open
    }
}

/// A server whose clock is moved.
struct Timed {
    server: Server,
    deployment: Deployment,
    seconds: u64,
}

impl Timed {
    fn start(env: &[(&str, &str)]) -> Self {
        let deployment = embedded();
        let file = deployment.dir.path().join("clock");
        std::fs::write(&file, "+0").unwrap();
        let library = faketime_library();
        let faked = [
            ("LD_PRELOAD", &*library),
            ("FAKETIME_TIMESTAMP_FILE", file.to_str().unwrap()),
            ("FAKETIME_NO_CACHE", "1"),
        ];
        Self { server: deployment.serve(&[], &[&faked, env].concat()), deployment, seconds: 0 }
    }

    fn pass(&mut self, seconds: u64) {
        self.seconds += seconds;
        let [next, file] = ["next", "clock"].map(|name| self.deployment.dir.path().join(name));
        std::fs::write(&next, format!("+{}", self.seconds)).and_then(|()| std::fs::rename(next, file)).unwrap();
        // This wakes it, to find the timers that are due.
        ops_get(self.server.ops, "/healthz");
    }

    fn seconds_until_closed(&mut self, connection: &Connection) -> u64 {
        let start = self.seconds;
        until(60, "the connection is closed", || {
            self.pass(10);
            connection.is_closed()
        });
        self.seconds - start
    }
}

#[test]
fn an_old_connection_is_renewed_by_a_reply_and_outlasts_the_balancers_idle_limits() {
    let mut timed = Timed::start(&[]);
    let mut connections = [(); 2].map(|()| Connection::used(&timed.server));
    // AWS's limit and then Cloudflare's, which is longer than Google's. Each has timers fire before the request is sent.
    for (connection, (seconds, reply)) in connections.iter_mut().zip([(60, Reply::KeepsAlive), (840, Reply::Closes)]) {
        let silent = Connection::open(&timed.server);
        Connection::used(&timed.server);
        timed.pass(seconds);
        until(10, "a connection that never asks is closed", || silent.is_closed());
        assert_eq!(connection.ask(), reply);
    }
    until(10, "the old connection is closed", || connections[1].is_closed());
}

#[test]
fn idling_has_its_setting_and_headers_have_30_seconds_whatever_that_is() {
    let mut timed = Timed::start(&[("SNUG_HTTP_IDLE_SECONDS", "400")]);
    let idle = Connection::used(&timed.server);
    let seconds = timed.seconds_until_closed(&idle);
    assert!((350..700).contains(&seconds), "{seconds}");

    let mut slow = Connection::used(&timed.server);
    timed.pass(10);
    slow.send("GET / HT");
    let seconds = timed.seconds_until_closed(&slow);
    assert!((20..300).contains(&seconds), "{seconds}");
}

#[test]
fn busy_connections_lose_no_request_in_a_rollout() {
    // A slow clock, so that a busy test machine is not taken for an idle client.
    let library = faketime_library();
    for delay in ["0", "600"] {
        let deployment = embedded();
        let env = [("LD_PRELOAD", &*library), ("FAKETIME", "+0 x0.1"), ("SNUG_SHUTDOWN_DELAY_SECONDS", delay)];
        let mut server = deployment.serve(&[], &env);
        let mut pausing = Connection::used(&server);
        let busy = [(); 4].map(|()| Connection::used(&server));
        let started = Barrier::new(busy.len() + 1);
        std::thread::scope(|scope| {
            for mut connection in busy {
                let started = &started;
                scope.spawn(move || {
                    started.wait();
                    assert!((0..100_000).any(|_| connection.ask() == Reply::Closes));
                });
            }
            started.wait();
            server.process.signal("TERM");
        });
        if delay == "0" {
            until(10, "the listener closes", || !is_listening(server.http));
        }
        assert_eq!(pausing.ask(), Reply::Closes);
    }
}

#[test]
fn an_idle_connection_does_not_hold_up_a_shutdown() {
    let deployment = embedded();
    let mut server = deployment.serve(&[], &[]);
    let idle = Connection::used(&server);
    assert!(server.process.stop("TERM").success() && idle.is_closed());
    assert!(!server.process.log().contains("did not finish"));
}
