//! One connection for each server that is in use.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, PoisonError, RwLock, RwLockWriteGuard};
use std::time::Duration;

use redis::aio::MultiplexedConnection;
use redis::{Cmd, ErrorKind, Pipeline, RedisError, RedisResult, ServerErrorKind, Value};
use tokio::sync::OnceCell;

use super::config::Config;
use super::dial::Address;

/// Two calls in a row must fit in a request's deadline.
const CALL_TIMEOUT: Duration = Duration::from_millis(750);

pub(super) struct Connections {
    config: Arc<Config>,
    open: RwLock<HashMap<Address, Arc<Entry>>>,
}

#[derive(Default)]
struct Entry {
    /// Made on first use. A failure is kept too, so that calls fail at once until the entry is replaced.
    connection: OnceCell<RedisResult<MultiplexedConnection>>,
    /// The server has become a replica, so its name may now lead elsewhere.
    demoted: AtomicBool,
}

/// Whether a command follows an `ASK` redirection.
#[derive(Clone, Copy)]
pub(super) enum Approach {
    Direct,
    Asking,
}

impl Connections {
    pub fn new(config: Arc<Config>) -> Self {
        Self { config, open: RwLock::default() }
    }

    /// Sends the command once, whatever happens.
    pub async fn send(&self, address: &Address, command: &Cmd, approach: Approach) -> RedisResult<Value> {
        let entry = self.get(address);
        let mut connection = self.connection(&entry, address).await?;
        let reply = match approach {
            Approach::Direct => connection.send_packed_command(command).await,
            Approach::Asking => {
                let mut both = redis::pipe();
                both.cmd("ASKING").add_command(command.clone());
                connection
                    .send_packed_commands(&both, 0, 2)
                    .await
                    .map(|mut replies| replies.pop().unwrap_or(Value::Nil))
            }
        };
        reply.and_then(Value::extract_error).inspect_err(|error| self.learn(&entry, error))
    }

    /// Sends the commands once, in one trip. Each has its own reply, unless the connection fails.
    pub async fn send_each(&self, address: &Address, commands: Vec<Cmd>) -> RedisResult<Vec<RedisResult<Value>>> {
        let mut pipeline = Pipeline::with_capacity(commands.len());
        commands.into_iter().for_each(|command| _ = pipeline.add_command(command));
        let entry = self.get(address);
        let mut connection = self.connection(&entry, address).await?;
        let learn = |error: &RedisError| self.learn(&entry, error);
        let replies = connection.send_packed_commands(&pipeline, 0, pipeline.len()).await.inspect_err(learn)?;
        Ok(replies.into_iter().map(|reply| reply.extract_error().inspect_err(learn)).collect())
    }

    fn learn(&self, entry: &Arc<Entry>, error: &RedisError) {
        if error.kind() == ErrorKind::Server(ServerErrorKind::ReadOnly) {
            entry.demoted.store(true, Relaxed);
        } else if error.is_unrecoverable_error() {
            // The next call connects again, without waiting for the heartbeat.
            self.write().retain(|_, other| !Arc::ptr_eq(other, entry));
        }
    }

    /// Replaces the connection unless it answers. Calls that are under way finish on the old one.
    pub async fn ensure(&self, address: &Address) -> RedisResult<()> {
        let ping = redis::cmd("PING");
        if !self.get(address).demoted.load(Relaxed)
            && in_time(self.send(address, &ping, Approach::Direct)).await.is_ok()
        {
            return Ok(());
        }
        let entry = Arc::default();
        let connection = self.connection(&entry, address).await;
        self.write().insert(address.clone(), entry);
        in_time(ping.exec_async(&mut connection?)).await
    }

    pub fn keep_only(&self, addresses: &[Address]) {
        self.write().retain(|address, _| addresses.contains(address));
    }

    async fn connection(&self, entry: &Entry, address: &Address) -> RedisResult<MultiplexedConnection> {
        // Boxed, or every call would carry the state of a handshake.
        let dial = || Box::pin(async { self.config.dialer.dial(&address.in_url(&self.config.login)).await });
        entry.connection.get_or_init(dial).await.clone()
    }

    fn get(&self, address: &Address) -> Arc<Entry> {
        let known = self.open.read().unwrap_or_else(PoisonError::into_inner).get(address).cloned();
        known.unwrap_or_else(|| self.write().entry(address.clone()).or_default().clone())
    }

    fn write(&self) -> RwLockWriteGuard<'_, HashMap<Address, Arc<Entry>>> {
        self.open.write().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(super) async fn in_time<T>(call: impl Future<Output = RedisResult<T>>) -> RedisResult<T> {
    tokio::time::timeout(CALL_TIMEOUT, call).await.map_err(|_| RedisError::from((ErrorKind::Io, "timed out")))?
}
