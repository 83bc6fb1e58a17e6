//! A running Snug, with an admin's token.

use serde_json::Value;
use snug_testkit::{Deployment, Postgres, RedisServers, Server};

use crate::load::Grpc;

pub struct Snug {
    pub server: Server,
    pub deployment: Deployment,
    pub token: String,
}

impl Snug {
    pub fn start(redis: Option<RedisServers>, postgres: Option<Postgres>) -> Self {
        let deployment = Deployment::new(env!("CARGO_BIN_EXE_snug"), redis, postgres);
        let minted = deployment.command(&[]).args(["token", "--sub", "bench", "--admin"]).output().unwrap();
        Self {
            server: deployment.serve(&[], &[]),
            deployment,
            token: String::from_utf8(minted.stdout).unwrap().trim().to_owned(),
        }
    }

    /// Runs a CLI verb, and returns its answer.
    pub fn cli(&self, line: &str) -> Value {
        let url = format!("http://127.0.0.1:{}", self.server.http);
        let mut command = self.deployment.command(&[("SNUG_API_URL", &url), ("SNUG_API_TOKEN", &self.token)]);
        let output = command.args(line.split_whitespace()).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        serde_json::from_slice(&output.stdout).unwrap()
    }

    pub fn grpc(&self, in_flight: usize) -> Grpc<'_> {
        Grpc { port: self.server.grpc, process: self.server.process.id(), token: &self.token, in_flight }
    }
}
