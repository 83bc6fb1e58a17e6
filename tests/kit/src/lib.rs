//! Starts real servers on free loopback ports, for tests and benchmarks. A server that is missing is a failure.

#![expect(clippy::unwrap_used, reason = "only tests use this crate, and a panic is how they fail")]

mod citus;
mod postgres;
mod process;
mod redis;
mod snug;

use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

pub use citus::has_citus;
pub use postgres::Postgres;
pub use process::{Process, faketime_library, find_program};
pub use redis::RedisServers;
pub use snug::{Deployment, SECRET, Server, ops_get};

/// Environment variables.
pub type Env = Vec<(String, String)>;

/// A port below the ephemeral range, so that no client's socket can take it before the server binds.
pub fn free_port() -> u16 {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    loop {
        let port = 10_000 + ((std::process::id() % 10_000) * 997 + NEXT.fetch_add(1, Ordering::Relaxed)) % 10_000;
        if let Ok(listener) = TcpListener::bind(("127.0.0.1", port as u16)) {
            return listener.local_addr().unwrap().port();
        }
    }
}

pub fn is_listening(port: u16) -> bool {
    TcpStream::connect(("127.0.0.1", port)).is_ok()
}

/// Waits for something that another process does.
#[track_caller]
pub fn until(seconds: u64, what: &str, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(seconds);
    while !condition() {
        assert!(Instant::now() < deadline, "not within {seconds} s: {what}");
        std::thread::sleep(Duration::from_millis(25));
    }
}

/// A directory that a server running as another user can enter.
pub fn scratch_dir() -> tempfile::TempDir {
    let permissions = std::os::unix::fs::PermissionsExt::from_mode(0o755);
    tempfile::Builder::new().prefix("snug-test-").permissions(permissions).tempdir().unwrap()
}
