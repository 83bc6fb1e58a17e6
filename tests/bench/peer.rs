//! The peers to compare with, from the binaries in `LIMITADOR_BIN` and `THROTTLECRAB_BIN`. They ignore the token, which
//! is sent so that both sides get the same bytes.
//!
//! The manual's figures are of Limitador's commit 2981b2b.

use std::process::Command;

use snug_testkit::{Process, RedisServers, free_port, is_listening, scratch_dir};
use tempfile::TempDir;

use crate::load::Host;

/// The same limits as Snug's plans of these names.
const LIMITS: &str = "
- { id: bench, namespace: bench, max_value: 1000000000, seconds: 3600, conditions: [], variables: [\"descriptors[0]['user']\"] }
- { id: scarce, namespace: scarce, max_value: 1000, seconds: 86400, conditions: [], variables: [\"descriptors[0]['user']\"] }
";

pub const LIMITADOR: &str = "LIMITADOR_BIN";
pub const THROTTLECRAB: &str = "THROTTLECRAB_BIN";

pub struct Peer {
    pub host: Host,
    _process: Process,
    _dirs: Vec<TempDir>,
}

impl Peer {
    /// On its `redis` storage, or else `memory`. `None` if there is no binary.
    pub fn limitador(redis: Option<&RedisServers>, token: &str) -> Option<Self> {
        // The log is not beside the limits, whose directory it watches.
        let mut command = Command::new(std::env::var_os(LIMITADOR)?);
        let [limits, logs] = [scratch_dir(), scratch_dir()];
        let http = free_port();
        let grpc = free_port();
        let file = limits.path().join("limits.yaml");
        std::fs::write(&file, LIMITS).unwrap();
        let storage = redis.map_or("memory".into(), |redis| format!("redis redis://127.0.0.1:{}", redis.nodes[0].0));
        let options = format!("-b 127.0.0.1 -p {grpc} -B 127.0.0.1 -P {http} -H DRAFT_VERSION_03");
        command.args(options.split(' ')).arg(file).args(storage.split(' '));
        let mut process = Process::start(command, logs.path().join("limitador.log"));
        process.wait_until(|| is_listening(http) && is_listening(grpc));
        let host = Host { http, grpc: vec![grpc], processes: vec![process.id()], token: token.into() };
        Some(Self { host, _process: process, _dirs: vec![limits, logs] })
    }

    /// It keeps its limits in memory. `None` if there is no binary.
    pub fn throttlecrab(token: &str) -> Option<Self> {
        let mut command = Command::new(std::env::var_os(THROTTLECRAB)?);
        let logs = scratch_dir();
        let grpc = free_port();
        command.args(format!("--grpc --grpc-host 127.0.0.1 --grpc-port {grpc}").split(' '));
        let mut process = Process::start(command, logs.path().join("throttlecrab.log"));
        process.wait_until(|| is_listening(grpc));
        let host = Host { http: 0, grpc: vec![grpc], processes: vec![process.id()], token: token.into() };
        Some(Self { host, _process: process, _dirs: vec![logs] })
    }
}

/// The fields of `throttlecrab.ThrottleRequest`.
#[derive(prost::Message)]
pub struct CrabRequest {
    #[prost(string, tag = "1")]
    pub key: String,
    #[prost(int32, tag = "2")]
    pub burst: i32,
    #[prost(int32, tag = "3")]
    pub count: i32,
    #[prost(int32, tag = "4")]
    pub seconds: i32,
    #[prost(int32, tag = "5")]
    pub cost: i32,
}

#[derive(prost::Message)]
pub struct CrabResponse {
    #[prost(bool, tag = "1")]
    pub allowed: bool,
}
