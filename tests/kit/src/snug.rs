//! `snug serve` processes on stores of their own.

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};

use tempfile::TempDir;

use crate::{Env, Postgres, Process, RedisServers, free_port, scratch_dir};

pub const SECRET: &str = "a-test-secret-of-at-least-32-bytes";

/// Stores, and the settings that every process on them gets.
pub struct Deployment {
    pub redis: Option<RedisServers>,
    pub postgres: Option<Postgres>,
    pub env: Env,
    pub dir: TempDir,
    /// What is started from now on.
    pub binary: PathBuf,
}

pub struct Server {
    pub process: Process,
    pub http: u16,
    pub grpc: u16,
    pub ops: u16,
}

impl Deployment {
    /// With neither server, the stores are embedded.
    pub fn new(binary: &str, redis: Option<RedisServers>, postgres: Option<Postgres>) -> Self {
        let dir = scratch_dir();
        let mut env = vec![
            ("SNUG_DATA_DIR".into(), dir.path().join("data").display().to_string()),
            ("SNUG_JWT_SECRET".into(), SECRET.into()),
            ("RATE_LIMIT_DEFAULT".into(), "1000000000/1".into()),
            // A busy test machine must not make the limiter fail open.
            ("RATE_LIMIT_TIMEOUT_MS".into(), "5000".into()),
        ];
        env.extend(redis.iter().flat_map(RedisServers::settings).chain(postgres.iter().flat_map(Postgres::settings)));
        Self { redis, postgres, env, dir, binary: binary.into() }
    }

    /// The binary, with these settings and none from the developer's shell.
    pub fn command(&self, env: &[(&str, &str)]) -> Command {
        let mut command = Command::new(&self.binary);
        command.env_clear().envs(self.env.iter().cloned()).envs(env.iter().copied());
        command.current_dir(&self.dir).stdin(Stdio::null());
        command
    }

    /// Runs `snug serve` with these parts, and waits until it is ready.
    pub fn serve(&self, parts: &[&str], env: &[(&str, &str)]) -> Server {
        let mut server = self.spawn(parts, env);
        server.wait_until_ready();
        server
    }

    pub fn spawn(&self, parts: &[&str], env: &[(&str, &str)]) -> Server {
        static STARTED: AtomicUsize = AtomicUsize::new(0);
        let http = free_port();
        let grpc = free_port();
        let ops = free_port();
        let mut command = self.command(&[]);
        for (name, port) in [("SNUG_HTTP_ADDR", http), ("SNUG_GRPC_ADDR", grpc), ("SNUG_OPS_ADDR", ops)] {
            command.env(name, format!("127.0.0.1:{port}"));
        }
        command.envs(env.iter().copied()).arg("serve").args(parts);
        let log = format!("snug-{}-{}.log", parts.join("-"), STARTED.fetch_add(1, Ordering::Relaxed));
        Server { process: Process::start(command, self.dir.path().join(log)), http, grpc, ops }
    }

    /// Cleans up when this process ends, for a deployment in a static, which is never dropped.
    pub fn end_at_exit(&self, server: &Server) {
        let nodes = self.redis.iter().flat_map(|redis| &redis.nodes).map(|(_, process)| process);
        let databases = || self.postgres.iter().flat_map(Postgres::nodes);
        let processes = nodes.chain(databases().map(|postgres| &postgres.process)).chain([&server.process]);
        let kills: String =
            processes.map(|process| format!("kill -{} {}; ", process.last_signal, process.id())).collect();
        let dirs = self.redis.iter().map(|redis| &redis.dir).chain(databases().map(|postgres| &postgres.dir));
        let mut watchdog = Command::new("sh");
        watchdog.args(["-c", &format!("trap '' INT; read -r _; {kills} sleep 1; rm -rf \"$@\""), "sh"]);
        watchdog.args(dirs.chain([&self.dir]).map(|dir| dir.path()));
        // Its input stays open for as long as this process lives.
        std::mem::forget(watchdog.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
    }
}

impl Server {
    pub fn wait_until_ready(&mut self) {
        let port = self.ops;
        self.process.wait_until(|| ops_get(port, "/readyz").is_some_and(|reply| reply.starts_with("HTTP/1.0 200")));
    }

    pub fn start_again(&mut self) {
        self.process.start_again();
        self.wait_until_ready();
    }

    pub fn grpc_url(&self) -> String {
        format!("http://127.0.0.1:{}", self.grpc)
    }

    /// The sum of the Prometheus series that start with `prefix`.
    pub fn metric(&self, prefix: &str) -> f64 {
        let metrics = ops_get(self.ops, "/metrics").unwrap();
        let series = metrics.lines().filter(|line| line.starts_with(prefix));
        series.map(|line| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap()).sum()
    }
}

/// The whole reply, from its status line on.
pub fn ops_get(port: u16, path: &str) -> Option<String> {
    use std::io::{Read, Write};
    let mut stream = std::net::TcpStream::connect(("127.0.0.1", port)).ok()?;
    let mut reply = String::new();
    stream.write_all(format!("GET {path} HTTP/1.0\r\n\r\n").as_bytes()).ok()?;
    stream.read_to_string(&mut reply).ok().map(|_| reply)
}
