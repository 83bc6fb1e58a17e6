//! A child process that ends with its test.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};

use crate::until;

pub struct Process {
    command: Command,
    child: Child,
    log: PathBuf,
    /// The signal that ends it and its own children at once.
    pub last_signal: &'static str,
}

impl Process {
    pub fn start(mut command: Command, log: PathBuf) -> Self {
        let file = || File::options().create(true).append(true).open(&log).unwrap();
        command.stdin(Stdio::null()).stdout(file()).stderr(file());
        let child = command.spawn().unwrap_or_else(|error| panic!("cannot start {command:?}: {error}"));
        Self { command, child, log, last_signal: "KILL" }
    }

    #[track_caller]
    pub fn wait_until(&mut self, mut ready: impl FnMut() -> bool) {
        until(60, &format!("{:?} is ready", self.command.get_program()), || {
            assert!(self.child.try_wait().unwrap().is_none(), "{:?} exited:\n{}", self.command, self.log());
            ready()
        });
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap_or_default()
    }

    /// Sends a signal by name, such as `STOP`.
    pub fn signal(&mut self, name: &str) {
        if self.child.try_wait().unwrap().is_none() {
            Command::new("sh").args(["-c", &format!("kill -{name} {}", self.id())]).status().unwrap();
        }
    }

    /// PostgreSQL's children each have a process group of their own.
    pub fn signal_with_children(&mut self, name: &str) {
        self.signal(name);
        let kill = format!("kill -{name} $(cat /proc/{0}/task/{0}/children)", self.id());
        Command::new("sh").args(["-c", &kill]).status().unwrap();
    }

    pub fn stop(&mut self, signal: &str) -> ExitStatus {
        self.signal(signal);
        self.signal("CONT");
        self.child.wait().unwrap()
    }

    /// For when it is next started.
    pub fn set_env(&mut self, name: &str, value: &str) {
        self.command.env(name, value);
    }

    /// Runs the same command again, once it has stopped.
    pub fn start_again(&mut self) {
        self.child = self.command.spawn().unwrap();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.stop(self.last_signal);
        if std::thread::panicking() {
            let log = self.log();
            let tail: Vec<_> = log.lines().rev().take(12).collect();
            eprintln!("--- {}", self.log.display());
            tail.iter().rev().for_each(|line| eprintln!("{line}"));
        }
    }
}

/// Looks on `PATH`, and then where Debian keeps servers.
pub fn find_program(name: &str) -> PathBuf {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let postgres =
        fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten().map(|entry| entry.path().join("bin"));
    let mut places = std::env::split_paths(&path).chain(postgres).chain([Path::new("/usr/sbin").to_owned()]);
    let found = places.find_map(|place| Some(place.join(name)).filter(|program| program.is_file()));
    found.unwrap_or_else(|| panic!("{name} is not installed; tests/run installs it"))
}

/// For `LD_PRELOAD`, in a process whose clock is to be moved.
pub fn faketime_library() -> String {
    let mut faketime = Command::new(find_program("faketime"));
    faketime.args(["-m", "-f", "+0", "printenv", "LD_PRELOAD"]);
    // It fails if a process that was killed had the same id, and has left its semaphore behind.
    let mut library = Vec::new();
    until(10, "faketime names its library", || {
        library = faketime.output().unwrap().stdout;
        !library.is_empty()
    });
    String::from_utf8(library).unwrap().trim().to_owned()
}
