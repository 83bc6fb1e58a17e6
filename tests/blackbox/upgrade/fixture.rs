//! A release's stores as files under `tests/released`, and a deployment that is restored from them.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use snug_testkit::find_program;

use super::OWNER;
use super::call::{Names, principal};
use crate::support::*;

const DATA_FILES: [&str; 3] = ["jwt-secret", "throttle.buckets", "platform-limiter.buckets"];

#[derive(Clone, Copy, Debug)]
pub enum Stores {
    /// SQLite and saved buckets, in the data directory.
    Embedded,
    /// PostgreSQL and Redis.
    Servers,
}

impl Stores {
    pub const BOTH: [Self; 2] = [Self::Embedded, Self::Servers];

    /// Empty ones. `redis_env` is for Redis's own process.
    pub(super) fn deploy(self, binary: &str, redis_env: &[(String, String)]) -> Deployment {
        match self {
            Self::Embedded => Deployment::new(binary, None, None),
            Self::Servers => {
                Deployment::new(binary, Some(RedisServers::single_with(redis_env)), Some(Postgres::start()))
            }
        }
    }
}

/// What one release left in one kind of stores. `tests/released/story.txt` says what that is.
pub struct Fixture {
    pub stores: Stores,
    pub(super) dir: PathBuf,
}

pub(super) fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released")
}

impl Fixture {
    /// `name` is its directory, such as `format-1`.
    pub fn of(name: &str, stores: Stores) -> Self {
        Self { stores, dir: root().join(name).join(format!("{stores:?}").to_lowercase()) }
    }

    /// Of every release.
    pub fn all(stores: Stores) -> Vec<Self> {
        let dirs = fs::read_dir(root()).unwrap().flatten().filter(|entry| entry.path().is_dir());
        let all: Vec<_> = dirs.map(|dir| Self::of(dir.file_name().to_str().unwrap(), stores)).collect();
        assert!(!all.is_empty(), "no release is recorded");
        all
    }

    /// Stores of one's own that hold it, on which nothing has run yet.
    pub fn restore(&self) -> Deployment {
        let deployment = self.stores.deploy(BINARY, &[]);
        self.restore_into(&deployment);
        deployment
    }

    /// Today's binary on restored stores, and the admin who owns the plans.
    pub fn start(&self) -> (Shared, User) {
        let shared = Shared::start(self.restore());
        let owner = principal(&shared.server, OWNER);
        (shared, owner)
    }

    pub fn names(&self) -> Names {
        serde_json::from_str(&self.read("names.json")).unwrap()
    }

    pub(super) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.dir.join(name)).unwrap()
    }

    pub(super) fn write(&self, name: &str, text: &str) {
        fs::write(self.dir.join(name), text).unwrap();
    }

    pub(super) fn restore_into(&self, deployment: &Deployment) {
        let input = |name| File::open(self.dir.join(name)).unwrap();
        if let (Some(postgres), Some(redis)) = (&deployment.postgres, &deployment.redis) {
            let mut psql = Command::new(Postgres::program("psql"));
            output(psql.args(["-Xq1", "-vON_ERROR_STOP=1", "-f-", "-d", &postgres.url()]).stdin(input("tables.sql")));
            let replies = output(redis_cli(redis).stdin(input("redis.txt")));
            assert!(replies.lines().all(|reply| ["OK", "(integer) 1"].contains(&reply)), "{replies}");
        } else {
            fs::create_dir(data_dir(deployment)).unwrap();
            for name in DATA_FILES {
                fs::copy(self.dir.join(name), data_dir(deployment).join(name)).unwrap();
            }
            output(sqlite(deployment).stdin(input("tables.sql")));
        }
    }

    pub(super) fn save(&self, deployment: &Deployment) {
        self.write("tables.sql", &dump_sql(deployment));
        match &deployment.redis {
            Some(redis) => self.write("redis.txt", &dump_redis(redis)),
            None => {
                for name in DATA_FILES {
                    fs::copy(data_dir(deployment).join(name), self.dir.join(name)).unwrap();
                }
            }
        }
    }
}

pub(super) fn data_dir(deployment: &Deployment) -> PathBuf {
    deployment.dir.path().join("data")
}

/// Without comments and session settings, which differ between versions of PostgreSQL.
pub fn dump_sql(deployment: &Deployment) -> String {
    let dump = match &deployment.postgres {
        Some(postgres) => {
            output(Command::new(Postgres::program("pg_dump")).args(["-Ox", "--inserts", &postgres.url()]))
        }
        None => output(sqlite(deployment).arg(".dump")),
    };
    // The statements in a trigger or a function are indented, and stay.
    let is_setting = |line: &str| ["\\", "SET ", "SELECT "].iter().any(|start| line.starts_with(start));
    let is_noise = |line: &str| line.trim().starts_with("--") || is_setting(line);
    dump.lines().filter(|line| !line.is_empty() && !is_noise(line)).flat_map(|line| [line, "\n"]).collect()
}

/// Returns its rows as text.
pub fn run_sql(deployment: &Deployment, statement: &str) -> String {
    output(&mut sql_command(deployment, statement)).trim().to_owned()
}

pub(super) fn sql_command(deployment: &Deployment, statement: &str) -> Command {
    let mut command = match &deployment.postgres {
        Some(postgres) => {
            let mut psql = Command::new(Postgres::program("psql"));
            psql.args(["-XAtq", "-d", &postgres.url(), "-c"]);
            psql
        }
        None => sqlite(deployment),
    };
    command.arg(statement);
    command
}

/// Commands for `redis-cli`. They set no expiry, which would only race the test.
fn dump_redis(redis: &RedisServers) -> String {
    let ask = |words: &[&str]| RedisServers::ask(redis.ports().next().unwrap(), words);
    let mut keys = redis.keys();
    // The copy of a balance is gone in a second.
    keys.retain(|key| !key.starts_with("snug:meter:"));
    keys.sort();
    let commands = |key: &String| -> String {
        if ask(&["type", key]) == "hash" {
            let fields = ask(&["hkeys", key]);
            fields.lines().map(|field| format!("HSET {key:?} {field} {}\n", ask(&["hget", key, field]))).collect()
        } else {
            format!("SET {key:?} {}", output(redis_cli(redis).args(["get", key])))
        }
    };
    keys.iter().map(commands).collect()
}

fn redis_cli(redis: &RedisServers) -> Command {
    let mut command = Command::new(find_program("redis-cli"));
    command.args(["--no-raw", "-p", &redis.ports().next().unwrap().to_string()]);
    command
}

fn sqlite(deployment: &Deployment) -> Command {
    let mut command = Command::new(find_program("sqlite3"));
    command.args(["-bail", "-init", "/dev/null", "-cmd", ".timeout 5000"]).arg(data_dir(deployment).join("snug.db"));
    command
}

pub(super) fn output(command: &mut Command) -> String {
    let ran = Ran::from(command.output().unwrap());
    assert_eq!(ran.code, 0, "{command:?}: {}", ran.stderr);
    ran.stdout
}
