//! Redis: one server, one behind Sentinel, or a cluster.
//!
//! Invariants:
//! - No call waits long, and a lost connection is replaced in the background.
//! - A command is sent again only after a reply which says that it was not run.

mod config;
mod connections;
mod dial;
mod discovery;
mod fault;
mod memory;
mod probe;
mod router;
mod slots;

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use anyhow::bail;
use redis::{Cmd, ErrorKind, FromRedisValue, RedisResult, ServerErrorKind, Value};
use snug_api::{Error, Result};
use snug_base::{Settings, Tasks};
use snug_telemetry::Store;

use self::config::Config;
pub(crate) use self::dial::Address;
use self::fault::Fault;
pub(crate) use self::memory::Memory;
use self::router::Router;
pub(crate) use self::slots::key_of;

const HEARTBEAT: Duration = Duration::from_millis(250);

/// Cheap to clone.
#[derive(Clone)]
pub struct Redis(Arc<Router>);

/// A Lua script.
pub(crate) struct Script {
    source: &'static str,
    hash: String,
}

impl Script {
    pub fn new(source: &'static str) -> Self {
        Self { source, hash: redis::Script::new(source).get_hash().to_owned() }
    }

    /// The start of a call by its hash. The number of keys, the keys and the rest are to follow.
    pub fn call(&self) -> Cmd {
        redis::cmd("EVALSHA").arg(&self.hash).take()
    }
}

/// What became of a command that was sent with others.
pub(crate) enum Tried<T> {
    Ran(Result<T>),
    /// Its key has moved, or the server lacks its script. It can be sent again.
    NotRun,
}

impl Redis {
    /// A server that can never work stops start-up. One that is down does not, or nothing could fail open.
    pub async fn open(settings: &Settings, tasks: &Tasks) -> anyhow::Result<Option<Self>> {
        let Some(config) = Config::read(settings)? else { return Ok(None) };
        let redis = Self(Arc::new(Router::new(config)));
        let place = redis.place();
        let passed = match probe::run(&redis.0).await {
            Ok(()) => true,
            Err(Fault::Permanent(cause)) => bail!("SNUG_REDIS_URL: cannot use {place}: {cause}"),
            Err(Fault::Transient(cause)) => {
                tracing::warn!(cause, "SNUG_REDIS_URL: cannot reach or use {place} yet; trying again shortly");
                false
            }
        };
        tasks.spawn_until_stopped(redis.clone().keep_connected(passed));
        Ok(Some(redis))
    }

    /// A server that was down at start-up is probed once it is back.
    async fn keep_connected(self, mut passed: bool) {
        loop {
            tokio::time::sleep(HEARTBEAT).await;
            if let Err(error) = self.0.heartbeat().await {
                snug_telemetry::store_failed(Store::Redis, &Fault::from(error));
            } else if !passed {
                passed = probe::run(&self.0)
                    .await
                    .map_err(|fault| snug_telemetry::store_failed(Store::Redis, &fault))
                    .is_ok();
            }
        }
    }

    /// Where the data is, for a person. It holds no password.
    pub fn place(&self) -> &str {
        &self.0.config.place
    }

    /// Whether the keys of one call must share a hash tag. It can turn true while the process runs.
    pub(crate) fn is_sharded(&self) -> bool {
        self.0.is_sharded()
    }

    /// Whether it is a cluster that lets a script use any of its node's keys, if it declares none.
    pub(crate) fn scripts_cross_slots(&self) -> bool {
        self.0.scripts_cross_slots.load(Relaxed)
    }

    /// Runs a command whose first argument is its key.
    pub(crate) async fn query<T: FromRedisValue>(&self, command: &Cmd) -> Result<T> {
        convert(self.0.send(command, None).await)
    }

    pub(crate) async fn get(&self, key: &str) -> Result<Option<Vec<u8>>> {
        self.query(&Cmd::get(key)).await
    }

    /// Numbers the primary that has a key, from 0.
    pub(crate) fn shard_of(&self, key: &[u8]) -> usize {
        if self.0.config.is_cluster() { self.0.shard_of(key) } else { 0 }
    }

    /// Sends commands to the primary that has `key`, in one trip. None waits for another's key to settle.
    pub(crate) async fn try_each<T: FromRedisValue>(&self, key: &[u8], commands: Vec<Cmd>) -> Result<Vec<Tried<T>>> {
        use ServerErrorKind::{Ask, Moved, NoScript, TryAgain};
        let tried = |reply: RedisResult<Value>| match reply {
            Err(error) if matches!(error.kind(), ErrorKind::Server(Moved | Ask | TryAgain | NoScript)) => Tried::NotRun,
            reply => Tried::Ran(convert(reply)),
        };
        Ok(self.0.send_each(key, commands).await.map_err(unavailable)?.into_iter().map(tried).collect())
    }

    /// Runs a command that has no key to be routed by.
    pub(crate) async fn query_on<T: FromRedisValue>(&self, primary: &Address, command: &Cmd) -> Result<T> {
        convert(self.0.send(command, Some(primary)).await)
    }

    /// Runs a script. `arguments` adds the number of keys, the keys and the rest.
    pub(crate) async fn eval<T: FromRedisValue>(&self, script: &Script, arguments: impl Fn(&mut Cmd)) -> Result<T> {
        let whole = |mut command| {
            arguments(&mut command);
            command
        };
        convert(match self.0.send(&whole(script.call()), None).await {
            // `EVAL` teaches just the node that needs it. Loading it on all would fail while any is down.
            Err(error) if error.kind() == ErrorKind::Server(ServerErrorKind::NoScript) => {
                self.0.send(&whole(redis::cmd("EVAL").arg(script.source).take()), None).await
            }
            outcome => outcome,
        })
    }

    /// Asks anew, since a primary that this process has had no use for can hold keys too.
    pub(crate) async fn primaries(&self) -> Result<Vec<Address>> {
        Ok(self.0.refresh().await.map_err(unavailable)?.primaries())
    }
}

fn convert<T: FromRedisValue>(reply: RedisResult<Value>) -> Result<T> {
    reply.and_then(|value| Ok(T::from_redis_value(value)?)).map_err(unavailable)
}

fn unavailable(error: redis::RedisError) -> Error {
    snug_telemetry::store_failed(Store::Redis, &error);
    Error::unavailable("Redis is unavailable; try again shortly")
}
