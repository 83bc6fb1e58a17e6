//! One Redis, a cluster or a Sentinel.

use std::process::Command;

use tempfile::TempDir;

use crate::{Env, Process, find_program, free_port, scratch_dir, until};

pub struct RedisServers {
    pub nodes: Vec<(u16, Process)>,
    pub dir: TempDir,
}

impl RedisServers {
    pub fn single() -> Self {
        Self::single_with(&[])
    }

    /// With these environment variables.
    pub fn single_with(env: &[(String, String)]) -> Self {
        Self::start("redis-server", 1, &[], env)
    }

    /// `program` takes Redis's options.
    pub fn single_of(program: &str, options: &[&str]) -> Self {
        Self::start(program, 1, options, &[])
    }

    /// With these lines in its file.
    pub fn sentinel(lines: &str) -> Self {
        let dir = scratch_dir();
        let port = free_port();
        std::fs::write(dir.path().join("sentinel.conf"), format!("bind 127.0.0.1\nport {port}\n{lines}")).unwrap();
        let mut command = Command::new(find_program("redis-server"));
        command.current_dir(&dir).args(["sentinel.conf", "--sentinel"]);
        Self { nodes: vec![Self::run(command, port, &dir)], dir }
    }

    /// Three primaries, which are the first nodes, with this many replicas each.
    /// A replica is promoted only by `CLUSTER FAILOVER`.
    pub fn cluster(replicas: usize) -> Self {
        Self::cluster_of("redis-server", replicas)
    }

    pub fn cluster_of(program: &str, replicas: usize) -> Self {
        // The node timeout also ends handshakes and elections. If a busy machine outlasts it, a node can stay unknown to
        // the rest, or a primary unreplaced, for good.
        let options =
            ["--cluster-enabled", "yes", "--cluster-node-timeout", "60000", "--cluster-replica-no-failover", "yes"];
        let servers = Self::start(program, 3 * (1 + replicas), &options, &[]);
        let mut create = Command::new(find_program("redis-cli"));
        create.args(["--cluster", "create"]).args(servers.ports().map(|port| format!("127.0.0.1:{port}")));
        let created = create.args(["--cluster-replicas", &replicas.to_string(), "--cluster-yes"]).output().unwrap();
        assert!(created.status.success(), "{created:?}");
        servers.wait_until_healthy();
        servers
    }

    fn start(program: &str, count: usize, options: &[&str], env: &[(String, String)]) -> Self {
        let dir = scratch_dir();
        let start = |_| {
            let port = free_port();
            let mut command = Command::new(find_program(program));
            command.current_dir(&dir).args(["--bind", "127.0.0.1", "--save", "", "--repl-diskless-sync-delay", "0"]);
            command.args(["--port", &port.to_string(), "--dbfilename", &format!("{port}.rdb")]);
            if options.contains(&"--cluster-enabled") {
                command.args(["--cluster-port", &free_port().to_string()]);
                command.args(["--cluster-config-file", &format!("{port}.conf")]);
            }
            command.args(options).envs(env.iter().cloned());
            Self::run(command, port, &dir)
        };
        Self { nodes: (0..count).map(start).collect(), dir }
    }

    fn run(command: Command, port: u16, dir: &TempDir) -> (u16, Process) {
        let mut process = Process::start(command, dir.path().join(format!("redis-{port}.log")));
        process.wait_until(|| Self::ask(port, &["ping"]) == "PONG");
        (port, process)
    }

    pub fn wait_until_healthy(&self) {
        let wanted = ["cluster_state:ok".to_owned(), format!("cluster_known_nodes:{}", self.nodes.len())];
        let healthy = |port| {
            let info = Self::ask(port, &["cluster", "info"]);
            wanted.iter().all(|line| info.contains(line))
                && !Self::ask(port, &["info", "replication"]).contains("master_link_status:down")
        };
        until(60, "the cluster is healthy", || self.ports().all(healthy));
    }

    pub fn ports(&self) -> impl Iterator<Item = u16> {
        self.nodes.iter().map(|(port, _)| *port)
    }

    /// Sends a command to one node.
    pub fn ask(port: u16, words: &[&str]) -> String {
        let output =
            Command::new(find_program("redis-cli")).args(["-p", &port.to_string()]).args(words).output().unwrap();
        String::from_utf8_lossy(&output.stdout).trim().to_owned()
    }

    /// Every node's keys.
    pub fn keys(&self) -> Vec<String> {
        self.ports()
            .flat_map(|port| Self::ask(port, &["keys", "*"]).lines().map(str::to_owned).collect::<Vec<_>>())
            .collect()
    }

    pub fn signal(&mut self, name: &str) {
        self.nodes.iter_mut().for_each(|(_, process)| process.signal(name));
    }

    pub fn settings(&self) -> Env {
        let urls: Vec<_> = self.ports().map(|port| format!("redis://127.0.0.1:{port}")).collect();
        vec![("SNUG_REDIS_URL".into(), urls.join(",")), ("SNUG_REDIS_CLUSTER".into(), (urls.len() > 1).to_string())]
    }
}
