//! Limitador, the peer to compare with, from the binary in `LIMITADOR_BIN`.

use std::process::Command;

use snug_testkit::{Process, RedisServers, free_port, is_listening, scratch_dir};
use tempfile::TempDir;

use crate::load::Grpc;

/// The same limit as Snug's plan `bench`.
const LIMITS: &str = "
- id: bench
  namespace: bench
  max_value: 1000000000
  seconds: 3600
  conditions: []
  variables: [\"descriptors[0]['user']\"]
";

pub struct Peer {
    pub process: Process,
    pub http: u16,
    grpc: u16,
    _stores: (Option<RedisServers>, TempDir),
}

impl Peer {
    /// On its `redis` storage, or else `memory`. `None` if there is no binary.
    pub fn start(redis: Option<RedisServers>) -> Option<Self> {
        let Some(binary) = std::env::var_os("LIMITADOR_BIN") else {
            eprintln!("      skipped: LIMITADOR_BIN is not set");
            return None;
        };
        let (dir, http, grpc, mut command) = (scratch_dir(), free_port(), free_port(), Command::new(binary));
        std::fs::write(dir.path().join("limits.yaml"), LIMITS).unwrap();
        let storage =
            redis.as_ref().map_or("memory".into(), |redis| format!("redis redis://127.0.0.1:{}", redis.nodes[0].0));
        let options = format!("-b 127.0.0.1 -p {grpc} -B 127.0.0.1 -P {http} -H DRAFT_VERSION_03");
        command.args(options.split(' ')).arg(dir.path().join("limits.yaml")).args(storage.split(' '));
        // Not beside the limits, whose directory it watches.
        let logs = redis.as_ref().map_or(&dir, |redis| &redis.dir);
        let mut process = Process::start(command, logs.path().join("limitador.log"));
        process.wait_until(|| is_listening(http) && is_listening(grpc));
        Some(Self { process, http, grpc, _stores: (redis, dir) })
    }

    /// It ignores the token, which is sent so that both sides get the same bytes.
    pub fn grpc<'a>(&self, token: &'a str, in_flight: usize) -> Grpc<'a> {
        Grpc { port: self.grpc, process: self.process.id(), token, in_flight }
    }
}
