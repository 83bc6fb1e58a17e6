//! A Citus coordinator with workers, where the extension is installed.

use std::io::Write;
use std::process::Command;
use std::sync::LazyLock;

use crate::Postgres;

const OPTIONS: [&str; 4] = [
    "--shared_preload_libraries=citus",
    // It would call its makers.
    "--citus.enable_statistics_collection=off",
    "--citus.node_conninfo=sslmode=disable",
    // So that a shard can be moved while it is written to.
    "--wal_level=logical",
];

static IS_INSTALLED: LazyLock<bool> = LazyLock::new(|| {
    let shared = Command::new(Postgres::program("pg_config")).arg("--sharedir").output();
    let shared = shared.map_or(String::new(), |output| String::from_utf8(output.stdout).unwrap());
    std::path::Path::new(shared.trim()).join("extension/citus.control").exists()
});

/// If it is not, this says so where the test harness does not hide it.
pub fn has_citus() -> bool {
    if !*IS_INSTALLED {
        let test = std::thread::current().name().unwrap_or_default().to_owned();
        let _ = writeln!(std::io::stderr(), "SKIPPED on Citus, which is not installed: {test}");
    }
    *IS_INSTALLED
}

impl Postgres {
    /// A server that could have the extension, but does not yet.
    pub fn ready_for_citus() -> Self {
        // The coordinator sorts what its workers give, and must do so byte by byte, whatever its own locale.
        Self::in_locale(&["--locale-provider=icu", "--icu-locale=en"], &OPTIONS)
    }

    pub fn citus(workers: usize) -> Self {
        let mut coordinator = Self::ready_for_citus();
        coordinator.gain_citus(workers);
        coordinator
    }

    pub fn gain_citus(&mut self, workers: usize) {
        self.sql("CREATE EXTENSION citus");
        (0..workers).for_each(|_| self.add_worker());
    }

    pub fn add_worker(&mut self) {
        let worker = Self::ready_for_citus();
        worker.sql("CREATE EXTENSION citus");
        self.sql(&format!("SELECT citus_set_coordinator_host('127.0.0.1', {})", self.port));
        self.sql(&format!("SELECT citus_add_node('127.0.0.1', {})", worker.port));
        self.workers.push(worker);
    }
}
