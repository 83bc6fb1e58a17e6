//! A running Snug, with an admin's token.

use serde_json::Value;
use snug_testkit::{Deployment, Postgres, RedisServers, Server, until};

use crate::load::Host;

pub const BINARY: &str = env!("CARGO_BIN_EXE_snug");

pub const RELEASE: &str = "the release";

/// The last release's binary.
pub fn released() -> Option<String> {
    let binary = std::env::var("RELEASED_BINARY").ok();
    if binary.is_none() {
        eprintln!("      RELEASED_BINARY is not set, so this is left out.");
    }
    binary
}

#[derive(Clone, Copy)]
pub enum Token {
    Short,
    /// About 1 kB, as an identity provider's is.
    Long,
}

impl Token {
    pub const BOTH: [Self; 2] = [Self::Short, Self::Long];

    /// The name of a row that is measured with this token.
    pub fn row(self, work: &str) -> String {
        match self {
            Self::Short => work.to_owned(),
            Self::Long => format!("{work}, 1 kB token"),
        }
    }

    pub fn mint(self, deployment: &Deployment) -> String {
        let mut command = deployment.command(&[]);
        command.args(["token", "--sub", "bench", "--admin"]);
        if let Self::Long = self {
            command.args((0..16).map(|_| format!("--scope={}", uuid::Uuid::new_v4())));
        }
        String::from_utf8(command.output().unwrap().stdout).unwrap().trim().to_owned()
    }
}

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
        let token = Token::Short.mint(&deployment);
        let servers = serve(&deployment);
        Self { host: host_of(&servers, token), servers, deployment }
    }

    /// Stops it, and starts today's binary on the same stores, in one process.
    pub fn upgrade(&mut self) {
        for server in &mut self.servers {
            assert!(server.process.stop("TERM").success());
        }
        self.deployment.binary = BINARY.into();
        self.servers = vec![self.deployment.spawn(&[], &[])];
        let server = &self.servers[0];
        until(3600, "the upgrade ends", || server.process.log().contains("upgraded the meter tables"));
        self.servers[0].wait_until_ready();
        self.host = host_of(&self.servers, self.host.token.clone());
    }

    /// Starts it in one process, after it has been stopped.
    pub fn serve_again(&mut self, env: &[(&str, &str)]) {
        self.servers = vec![self.deployment.serve(&[], env)];
        self.host = host_of(&self.servers, self.host.token.clone());
    }

    pub fn called_with(mut self, token: Token) -> Self {
        self.host.token = token.mint(&self.deployment);
        self
    }

    /// Runs a CLI verb, and returns its answer.
    pub fn cli(&self, line: &str) -> Value {
        self.cli_as(line)
    }

    /// For an amount, which a `Value` would round.
    pub fn cli_as<T: serde::de::DeserializeOwned>(&self, line: &str) -> T {
        let url = format!("http://127.0.0.1:{}", self.host.http);
        let mut command = self.deployment.command(&[("SNUG_API_URL", &url), ("SNUG_API_TOKEN", &self.host.token)]);
        let output = command.args(shlex::split(line).unwrap()).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        serde_json::from_slice(&output.stdout).unwrap()
    }
}

fn host_of(servers: &[Server], token: String) -> Host {
    Host {
        http: servers[0].http,
        grpc: servers.iter().map(|server| server.grpc).collect(),
        processes: servers.iter().map(|server| server.process.id()).collect(),
        token,
    }
}
