//! A PostgreSQL server of one's own, with `fsync` and `synchronous_commit` on.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

use crate::{Env, Process, faketime_library, find_program, free_port, is_listening, scratch_dir};

/// PostgreSQL refuses to run as root.
const NOBODY: u32 = 65534;

pub struct Postgres {
    pub port: u16,
    pub process: Process,
    pub dir: TempDir,
    /// Those of a Citus coordinator.
    pub workers: Vec<Postgres>,
}

/// A transaction that stays open until this is dropped.
pub struct Held(Child);

impl Drop for Held {
    fn drop(&mut self) {
        // This closes its input first.
        self.0.wait().unwrap();
    }
}

impl Postgres {
    pub fn start() -> Self {
        Self::with_options(&[])
    }

    pub fn with_options(options: &[&str]) -> Self {
        Self::in_locale(&[], options)
    }

    /// `locale` has more arguments for `initdb`.
    pub(crate) fn in_locale(locale: &[&str], options: &[&str]) -> Self {
        let dir = owned_dir();
        let mut initdb = tool("initdb", dir.path());
        let made = initdb
            .args(["-D", "data", "-U", "snug", "-A", "trust", "-E", "UTF8", "--no-locale", "-N"])
            .args(locale)
            .output()
            .unwrap();
        assert!(made.status.success(), "{made:?}");

        Self::run(dir, options)
    }

    /// A hot standby of this one.
    pub fn standby(&self) -> Self {
        let dir = owned_dir();
        let copied =
            tool("pg_basebackup", dir.path()).args(["-RND", "data", "-cfast", "-d", &self.url()]).output().unwrap();
        assert!(copied.status.success(), "{copied:?}");
        Self::run(dir, &[])
    }

    /// A PgBouncer in front of it, with these settings beside the defaults, and its URL.
    pub fn pooler(&self, settings: &str) -> (Process, String) {
        let port = free_port();
        let file = self.dir.path().join(format!("pgbouncer-{port}.ini"));
        let databases = format!("[databases]\npostgres = host=127.0.0.1 port={} user=snug", self.port);
        let listener = format!("listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any");
        std::fs::write(&file, format!("{databases}\n[pgbouncer]\n{listener}\n{settings}\n")).unwrap();
        let mut command = as_owner(find_program("pgbouncer"), self.dir.path());
        command.arg(&file);
        let mut process = Process::start(command, file.with_extension("log"));
        process.wait_until(|| is_listening(port));
        (process, format!("postgres://snug@127.0.0.1:{port}/postgres"))
    }

    fn run(dir: TempDir, options: &[&str]) -> Self {
        let port = free_port();
        let mut server = tool("postgres", dir.path());
        server.args(["-D", "data", "-p", &port.to_string(), "-h", "127.0.0.1", "-k", "", "-N", "200"]).args(options);
        let mut process = Process::start(server, dir.path().join("postgres.log"));
        process.last_signal = "QUIT";
        let mut postgres = Self { port, process, dir, workers: Vec::new() };
        postgres.wait_until_ready();
        postgres
    }

    pub fn start_again(&mut self) {
        self.process.start_again();
        self.wait_until_ready();
    }

    /// Restarts it with its clock that far ahead of the machine's. Snug goes by that clock.
    pub fn set_clock_ahead(&mut self, seconds: u64) {
        self.process.stop("INT");
        self.process.set_env("LD_PRELOAD", &faketime_library());
        self.process.set_env("FAKETIME", &format!("+{seconds}"));
        self.process.set_env("FAKETIME_DONT_FAKE_MONOTONIC", "1");
        self.start_again();
    }

    fn wait_until_ready(&mut self) {
        let mut probe = tool("pg_isready", self.dir.path());
        probe.args(["-q", "-d", &self.url()]);
        self.process.wait_until(|| probe.status().unwrap().success());
    }

    /// Runs SQL, and returns its rows as text.
    pub fn sql(&self, sql: &str) -> String {
        let output = tool("psql", self.dir.path()).args(["-XAtq", "-d", &self.url(), "-c", sql]).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    /// Runs SQL in a transaction, and leaves that open.
    pub fn hold(&self, sql: &str) -> Held {
        let mut psql = tool("psql", self.dir.path());
        psql.args(["-XAtq", "-vON_ERROR_STOP=1", "-d", &self.url()]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut held = Held(psql.spawn().unwrap());
        writeln!(held.0.stdin.as_ref().unwrap(), "BEGIN; {sql}; SELECT 'held';").unwrap();
        let mut lines = BufReader::new(held.0.stdout.as_mut().unwrap()).lines();
        assert!(lines.any(|line| line.unwrap() == "held"), "{sql}");
        held
    }

    /// Itself, and then its workers.
    pub fn nodes(&self) -> impl Iterator<Item = &Self> {
        [self].into_iter().chain(&self.workers)
    }

    pub fn url(&self) -> String {
        format!("postgres://snug@127.0.0.1:{}/postgres", self.port)
    }

    pub fn settings(&self) -> Env {
        vec![("SNUG_DATABASE_URL".into(), self.url())]
    }

    /// One of the programs that come with the server.
    pub fn program(name: &str) -> PathBuf {
        find_program("initdb").canonicalize().unwrap().with_file_name(name)
    }
}

fn owned_dir() -> TempDir {
    let dir = scratch_dir();
    if dir.path().metadata().unwrap().uid() == 0 {
        chown(&dir, Some(NOBODY), Some(NOBODY)).unwrap();
    }
    dir
}

fn tool(name: &str, dir: &Path) -> Command {
    as_owner(Postgres::program(name), dir)
}

/// Runs as the directory's owner.
fn as_owner(program: PathBuf, dir: &Path) -> Command {
    let mut command = Command::new(program);
    command.current_dir(dir).env("LC_ALL", "C").env("HOME", dir);
    if dir.metadata().unwrap().uid() == NOBODY {
        command.uid(NOBODY).gid(NOBODY);
    }
    command
}
