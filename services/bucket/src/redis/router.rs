//! Takes a command to the primary that has its key, and follows keys that move.
//!
//! The `redis` crate has a cluster client, but that sends a command again when its reply is lost, which charges twice.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, PoisonError, RwLock};
use std::time::Duration;

use futures_util::future::join_all;
use redis::{Cmd, ErrorKind, RedisError, RedisResult, ServerErrorKind, Value};

use super::config::{Config, Layout};
use super::connections::{Approach, Connections, in_time};
use super::dial::Address;
use super::discovery::Discovery;
use super::fault;
use super::slots::{SlotMap, key_of};

const MAX_ATTEMPTS: u32 = 24;
/// Enough for a `MOVED` and then an `ASK`. Later attempts wait for the slot to settle.
const PROMPT_ATTEMPTS: u32 = 3;
const PAUSE: Duration = Duration::from_millis(25);

pub(super) struct Router {
    pub config: Arc<Config>,
    pub connections: Connections,
    discovery: Discovery,
    map: RwLock<Option<Arc<SlotMap>>>,
    /// A reply suggests that the map is out of date.
    stale: AtomicBool,
    sharded: AtomicBool,
    /// As the probe found.
    pub scripts_cross_slots: AtomicBool,
}

impl Router {
    pub fn new(config: Config) -> Self {
        let config = Arc::new(config);
        Self {
            connections: Connections::new(config.clone()),
            discovery: Discovery::new(config.clone()),
            map: RwLock::default(),
            stale: false.into(),
            sharded: config.is_cluster().into(),
            scripts_cross_slots: false.into(),
            config,
        }
    }

    pub fn is_sharded(&self) -> bool {
        self.sharded.load(Relaxed)
    }

    /// Sends to `primary`, or without one to that of the command's key.
    pub async fn send(&self, command: &Cmd, primary: Option<&Address>) -> RedisResult<Value> {
        in_time(self.follow(command, primary)).await.inspect_err(|error| self.learn(error))
    }

    /// Sends to the primary of `key`, and follows no redirection.
    pub async fn send_each(&self, key: &[u8], commands: Vec<Cmd>) -> RedisResult<Vec<RedisResult<Value>>> {
        let primary = self.home_of(key).inspect_err(|error| self.learn(error))?;
        let replies =
            in_time(self.connections.send_each(&primary, commands)).await.inspect_err(|error| self.learn(error))?;
        replies.iter().filter_map(|reply| reply.as_ref().err()).for_each(|error| self.learn(error));
        Ok(replies)
    }

    pub fn shard_of(&self, key: &[u8]) -> usize {
        let map = self.map.read().unwrap_or_else(PoisonError::into_inner);
        map.as_ref().map_or(0, |map| map.shard_of(key))
    }

    pub fn known_primaries(&self) -> Vec<Address> {
        self.map().map(|map| map.primaries()).unwrap_or_default()
    }

    fn home_of(&self, key: &[u8]) -> RedisResult<Address> {
        Ok(self.map().ok_or((ErrorKind::Io, "no primary is known"))?.primary_of(key).clone())
    }

    async fn follow(&self, command: &Cmd, primary: Option<&Address>) -> RedisResult<Value> {
        let home = match primary {
            Some(primary) => primary.clone(),
            None => self.home_of(key_of(command))?,
        };
        let mut address = home.clone();
        let mut approach = Approach::Direct;
        let mut attempts = 0;
        loop {
            attempts += 1;
            let error = match self.connections.send(&address, command, approach).await {
                Err(error) if self.config.is_cluster() && attempts < MAX_ATTEMPTS => error,
                outcome => return outcome,
            };
            self.learn(&error);
            (address, approach) = match (error.kind(), redirection(&error, &address)) {
                (ErrorKind::Server(ServerErrorKind::Moved), Some(next)) => (next, Approach::Direct),
                (ErrorKind::Server(ServerErrorKind::Ask), Some(next)) => (next, Approach::Asking),
                (ErrorKind::Server(ServerErrorKind::TryAgain), _) => (home.clone(), Approach::Direct),
                _ => return Err(error),
            };
            if attempts >= PROMPT_ATTEMPTS {
                tokio::time::sleep(PAUSE).await;
            }
        }
    }

    fn learn(&self, error: &RedisError) {
        use ServerErrorKind::{ClusterDown, Moved, ReadOnly};
        if fault::is_cross_slot(error) {
            self.sharded.store(true, Relaxed);
        } else if matches!(error.kind(), ErrorKind::Io | ErrorKind::Server(Moved | ClusterDown | ReadOnly))
            || error.is_unrecoverable_error()
        {
            self.stale.store(true, Relaxed);
        }
    }

    /// Replaces connections that fail, and looks for new primaries if there is reason to.
    pub async fn heartbeat(&self) -> RedisResult<()> {
        let primaries = self.known_primaries();
        let pings = join_all(primaries.iter().map(|primary| self.connections.ensure(primary))).await;
        let health = pings.into_iter().collect::<RedisResult<()>>();
        let is_suspect = self.stale.swap(false, Relaxed) || health.is_err() || primaries.is_empty();
        if is_suspect {
            self.discovery.forget_source();
        }
        // A primary that Sentinel has replaced goes on taking writes for some seconds, and so gives no sign.
        if is_suspect || matches!(self.config.layout, Layout::Sentinel { .. }) {
            self.refresh().await?;
        }
        health
    }

    /// If this fails, the last map stays in use.
    pub async fn refresh(&self) -> RedisResult<Arc<SlotMap>> {
        let map = Arc::new(self.discovery.find(self.map().as_deref()).await?);
        *self.map.write().unwrap_or_else(PoisonError::into_inner) = Some(map.clone());
        self.connections.keep_only(&map.primaries());
        Ok(map)
    }

    fn map(&self) -> Option<Arc<SlotMap>> {
        self.map.read().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

fn redirection(error: &RedisError, source: &Address) -> Option<Address> {
    let (host, port) = error.redirect_node()?.0.rsplit_once(':')?;
    Some(source.announced(host, port.parse().ok()?))
}
