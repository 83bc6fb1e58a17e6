//! Deployments, principals and assertions.

mod client;
mod exact;
pub mod grpc;
mod peers;
pub mod proxy;

use std::process::Output;
use std::sync::LazyLock;

pub use client::{Answer, User};
pub use exact::{decimal, parse_exactly};
use jsonwebtoken::{EncodingKey, Header};
pub use peers::{http_server, http_server_with, python, python_command};
pub use serde_json::{Value, json};
pub use snug_testkit::{Deployment, Postgres, RedisServers, SECRET, Server, faketime_library, has_citus, until};

pub const BINARY: &str = env!("CARGO_BIN_EXE_snug");

pub fn embedded() -> Deployment {
    Deployment::new(BINARY, None, None)
}

/// With buckets in each process.
pub fn on_postgres() -> Deployment {
    Deployment::new(BINARY, None, Some(Postgres::start()))
}

/// `None` where Citus is not installed.
pub fn on_citus() -> Option<Deployment> {
    has_citus().then(|| Deployment::new(BINARY, None, Some(Postgres::citus(2))))
}

pub fn with_redis(redis: RedisServers) -> Deployment {
    Deployment::new(BINARY, Some(redis), Some(Postgres::start()))
}

/// A server that many tests share. Each keeps to principals of its own.
pub struct Shared {
    pub server: Server,
    pub deployment: Deployment,
}

pub static EMBEDDED: LazyLock<Shared> = LazyLock::new(|| Shared::start(embedded()).until_exit());
/// With several threads, which a small machine would not give it.
pub static CLUSTER: LazyLock<Shared> = LazyLock::new(|| {
    let mut deployment = with_redis(RedisServers::cluster(0));
    deployment.env.push(("SNUG_THREADS".into(), "2".into()));
    Shared::start(deployment).until_exit()
});
pub static CITUS: LazyLock<Shared> = LazyLock::new(|| Shared::start(on_citus().unwrap()).until_exit());

impl Shared {
    pub fn start(deployment: Deployment) -> Self {
        let server = deployment
            .serve(&[], &[("RATE_LIMIT_TRUSTED_PROXIES", "127.0.0.0/8"), ("METER_MAX_EVENT_AGE_DAYS", "36500")]);
        Self { deployment, server }
    }

    fn until_exit(self) -> Self {
        self.deployment.end_at_exit(&self.server);
        self
    }

    pub fn user(&self) -> User {
        User::new(&self.server)
    }

    /// Runs the CLI. Words are split as a shell would.
    pub fn cli(&self, user: &User, line: &str) -> Ran {
        let url = format!("http://127.0.0.1:{}", self.server.http);
        let mut command = self.deployment.command(&[("SNUG_API_URL", &url), ("SNUG_API_TOKEN", &user.token)]);
        command.args(shlex::split(line).unwrap()).output().unwrap().into()
    }
}

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

impl Ran {
    #[track_caller]
    pub fn prints(&self, wanted: Value) -> Value {
        assert_eq!(self.code, 0, "{self:?}");
        let data = parse_exactly(&self.stdout).unwrap();
        assert_holds(&data, &wanted);
        data
    }

    #[track_caller]
    pub fn fails(&self, code: i32, naming: &str) {
        assert!(self.code == code && self.stderr.contains(naming), "wanted exit {code} naming {naming:?}: {self:?}");
    }
}

/// Runs each behaviour on the embedded stores and on Redis Cluster with PostgreSQL, over REST and over gRPC.
macro_rules! everywhere {
    (and on Citus: $($behaviour:ident),* $(,)?) => {
        everywhere!($($behaviour),*);
        mod citus_rest {
            $(#[test]
            fn $behaviour() {
                if snug_testkit::has_citus() {
                    super::$behaviour(&$crate::support::CITUS.user());
                }
            })*
        }
    };
    ($($behaviour:ident),* $(,)?) => {
        everywhere!(@on embedded_rest, $crate::support::EMBEDDED.user(), $($behaviour)*);
        everywhere!(@on embedded_grpc, $crate::support::EMBEDDED.user().over_grpc(), $($behaviour)*);
        everywhere!(@on cluster_rest, $crate::support::CLUSTER.user(), $($behaviour)*);
        everywhere!(@on cluster_grpc, $crate::support::CLUSTER.user().over_grpc(), $($behaviour)*);
    };
    (@on $place:ident, $user:expr, $($behaviour:ident)*) => {
        mod $place {
            $(#[test]
            fn $behaviour() {
                super::$behaviour(&$user);
            })*
        }
    };
}

pub fn unique(prefix: &str) -> String {
    format!("{prefix}-{}", &uuid::Uuid::new_v4().simple().to_string()[..10])
}

pub fn now() -> i64 {
    jsonwebtoken::get_current_timestamp() as i64
}

/// That long ago, in RFC 3339.
pub fn ago(seconds: i64) -> String {
    jiff::Timestamp::from_second(now() - seconds).unwrap().to_string()
}

pub fn sign(claims: &Value, secret: &str) -> String {
    jsonwebtoken::encode(&Header::default(), claims, &EncodingKey::from_secret(secret.as_bytes()).unwrap()).unwrap()
}

/// The object `base`, with the fields of `more`.
pub fn merged(mut base: Value, more: Value) -> Value {
    base.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    base
}

/// Calls from 16 threads, and returns the results in order.
pub fn in_parallel<T: Send>(count: usize, call: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let call = &call;
    let share = count.div_ceil(16);
    std::thread::scope(|scope| {
        let spawn = |first: usize| scope.spawn(move || (first..count.min(first + share)).map(call).collect::<Vec<_>>());
        let threads: Vec<_> = (0..count).step_by(share).map(spawn).collect();
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    })
}

/// Objects may have more fields than are wanted, `null` stands for absent, and `1` equals `1.0`.
/// An amount with more digits than a float has is wanted as a string.
#[track_caller]
pub fn assert_holds(found: &Value, wanted: &Value) {
    fn holds(found: &Value, wanted: &Value) -> bool {
        match (found, wanted) {
            (Value::Object(_), Value::Object(fields)) => fields.iter().all(|(name, value)| holds(&found[name], value)),
            (Value::Array(a), Value::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| holds(a, b)),
            (Value::Number(_), Value::Number(_)) => decimal(found) == decimal(wanted),
            _ => found == wanted,
        }
    }
    assert!(holds(found, wanted), "wanted {wanted}\n   got {found}");
}
