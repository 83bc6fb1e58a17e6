//! The store of limits, chosen by the settings.

use std::sync::Arc;
use std::time::Duration;

use snug_api::{Error, Result};
use snug_base::Tasks;
use snug_queue::CallerId;
use snug_sql::Context;
use snug_telemetry::store_span;

use crate::local::Local;
use crate::monitor::{self, Monitor, Node};
use crate::redis::Redis;
use crate::remote::Remote;
use crate::{Counters, Key, Operation, Outcome, Owners, Space, Sweeps};

pub struct Store(pub(crate) Backend);

pub(crate) enum Backend {
    Local(Arc<Local>),
    Remote(Remote),
}

impl Store {
    /// `redis` if there is one, or else this process's memory, saved in the data directory under `name`.
    pub async fn open(context: &Context, redis: Option<Redis>, name: &'static str) -> anyhow::Result<Self> {
        Ok(Self(match redis {
            Some(redis) => Backend::Remote(Remote::new(redis, context.clock.clone()).watched(name)),
            None => Backend::Local(Local::open(context, name).await?),
        }))
    }

    /// Keeps each owner to its share from now on.
    pub fn share_among(self: &Arc<Self>, owners: impl Owners, tasks: &Tasks) {
        let store = self.clone();
        let mut monitor = Monitor::new(owners);
        tasks.spawn_until_stopped(async move {
            loop {
                monitor.measure(store.nodes()).await;
                tokio::time::sleep(monitor::INTERVAL).await;
            }
        });
    }

    pub(crate) fn nodes(&self) -> Vec<Node<'_>> {
        match &self.0 {
            Backend::Local(local) => vec![Node::Local(local)],
            Backend::Remote(remote) => remote.primaries().into_iter().map(Node::Primary).collect(),
        }
    }

    pub async fn run(&self, operation: Operation) -> Result<Outcome> {
        match &self.0 {
            Backend::Local(local) => store_span("memory", "decide").in_scope(|| local.run(&operation)),
            Backend::Remote(remote) => {
                let mut outcomes = remote.run_together(vec![operation]).await?;
                outcomes.pop().ok_or_else(|| Error::internal("an operation had no outcome"))?
            }
        }
    }

    /// Runs each operation on its own. Those in one stripe run in order.
    pub async fn run_each(&self, operations: Vec<Operation>) -> Vec<Result<Outcome>> {
        match &self.0 {
            Backend::Local(local) => operations.iter().map(|operation| local.run(operation)).collect(),
            Backend::Remote(remote) => remote.run_each(operations).await,
        }
    }

    /// Stores `value` unless the key has one already, and returns that one if so.
    pub async fn pin(&self, owner: CallerId, key: Key, value: &[u8], keep: Duration) -> Result<Option<Vec<u8>>> {
        match &self.0 {
            Backend::Local(local) => local.pin(owner, key, value, keep),
            Backend::Remote(remote) => remote.pin(owner, &key, value, keep).await,
        }
    }

    pub async fn unpin(&self, key: Key) -> Result<()> {
        match &self.0 {
            Backend::Local(local) => local.unpin(&key),
            Backend::Remote(remote) => remote.unpin(&key).await?,
        }
        Ok(())
    }

    pub async fn record(&self, key: &Key) -> Result<Option<Vec<u8>>> {
        match &self.0 {
            Backend::Local(local) => Ok(local.record(key)),
            Backend::Remote(remote) => remote.record(key).await,
        }
    }

    /// Replaces a record with what `change` makes of it, in one step. `change` may run more than once.
    pub async fn revise(
        &self,
        owner: CallerId,
        key: Key,
        keep: Duration,
        change: impl Fn(Option<&[u8]>) -> Result<Vec<u8>>,
    ) -> Result<()> {
        match &self.0 {
            Backend::Local(local) => local.revise(key, keep, change),
            Backend::Remote(remote) => remote.revise(owner, &key, keep, change).await,
        }
    }

    /// For work that writes as the process stops: the last save waits until this is dropped.
    pub fn delay_last_save(&self) -> impl Send + use<> {
        match &self.0 {
            Backend::Local(local) => Some(local.last_writers.token()),
            Backend::Remote(_) => None,
        }
    }

    pub async fn counters(&self, space: Space) -> Result<Counters> {
        match &self.0 {
            Backend::Local(local) => Ok(local.counters(space)),
            Backend::Remote(remote) => remote.counters(space).await,
        }
    }

    /// Visits every key once, so many spaces cost no more than one.
    pub async fn sweep(&self, sweeps: &Sweeps) -> Result<()> {
        match &self.0 {
            Backend::Local(local) => local.sweep(sweeps).await,
            Backend::Remote(remote) => remote.sweep(sweeps).await?,
        }
        Ok(())
    }
}
