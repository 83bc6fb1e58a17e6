//! A running Snug, with an admin's token.

use serde_json::Value;
use snug_testkit::{Deployment, Postgres, RedisServers, Server};

use crate::load::Host;

pub const BINARY: &str = env!("CARGO_BIN_EXE_snug");

pub struct Snug {
    pub host: Host,
    /// The first has the gateway.
    pub servers: Vec<Server>,
    pub deployment: Deployment,
}

impl Snug {
    pub fn start(redis: Option<RedisServers>, postgres: Option<Postgres>) -> Self {
        Self::with(redis, postgres, |deployment| vec![deployment.serve(&[], &[])])
    }

    /// Each part in a process of its own.
    pub fn split(redis: RedisServers, postgres: Postgres) -> Self {
        Self::with(Some(redis), Some(postgres), |deployment| {
            let services = ["throttle", "platform-limiter", "meter"].map(|part| deployment.serve(&[part], &[]));
            let urls = services.each_ref().map(Server::grpc_url);
            let names = ["SNUG_THROTTLE_URL", "SNUG_PLATFORM_LIMITER_URL", "SNUG_METER_URL"];
            let env: Vec<_> = names.into_iter().zip(urls.iter().map(String::as_str)).collect();
            [deployment.serve(&["gateway"], &env)].into_iter().chain(services).collect()
        })
    }

    pub fn with(
        redis: Option<RedisServers>,
        postgres: Option<Postgres>,
        serve: fn(&Deployment) -> Vec<Server>,
    ) -> Self {
        Self::on(Deployment::new(BINARY, redis, postgres), serve)
    }

    pub fn on(deployment: Deployment, serve: fn(&Deployment) -> Vec<Server>) -> Self {
        let minted = deployment.command(&[]).args(["token", "--sub", "bench", "--admin"]).output().unwrap();
        let servers = serve(&deployment);
        let host = Host {
            http: servers[0].http,
            grpc: servers.iter().map(|server| server.grpc).collect(),
            processes: servers.iter().map(|server| server.process.id()).collect(),
            token: String::from_utf8(minted.stdout).unwrap().trim().to_owned(),
        };
        Self { host, servers, deployment }
    }

    /// Runs a CLI verb, and returns its answer.
    pub fn cli(&self, line: &str) -> Value {
        let url = format!("http://127.0.0.1:{}", self.host.http);
        let mut command = self.deployment.command(&[("SNUG_API_URL", &url), ("SNUG_API_TOKEN", &self.host.token)]);
        let output = command.args(line.split_whitespace()).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        serde_json::from_slice(&output.stdout).unwrap()
    }
}
