//! Finds out how full a store is, and from a sample of its keys who holds it. So a check counts nothing in the store, and keys
//! that expire, or that other replicas wrote, need no bookkeeping.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use snug_api::Result;
use snug_queue::CallerId;
use snug_telemetry::LogLimiter;

use crate::key::Ownership;
use crate::local::Local;
use crate::redis::Memory;
use crate::remote::Primary;
use crate::shares::{Allowance, OwnerUsage, Shares, StoreUsage, is_half_full};
use crate::{Key, Space};

pub(crate) const INTERVAL: Duration = Duration::from_millis(250);
/// A sample serves until it is this old, or the store's use has moved by a hundredth of its cap.
const SAMPLE_LIFE: Duration = Duration::from_secs(5);

/// Knows whose each space is, which a key does not say.
pub trait Owners: Send + Sync + 'static {
    /// It leaves out those that are no one's.
    fn of(&self, spaces: Vec<Space>) -> impl Future<Output = Result<Vec<(Space, String)>>> + Send;
}

/// What has a cap of its own.
pub(crate) enum Node<'a> {
    Local(&'a Local),
    Primary(Primary<'a>),
}

pub(crate) struct Monitor<O> {
    owners: O,
    /// One for each node.
    samples: Vec<Sample>,
    log: LogLimiter,
}

#[derive(Default)]
struct Sample {
    /// When it was drawn, and what was in use then.
    drawn: Option<(Instant, i64)>,
    /// What all of Snug's keys take.
    total: i64,
    held: HashMap<Arc<str>, OwnerUsage>,
    /// Kept from one sample to the next, so that a deleted plan's keys are still its owner's.
    owners: HashMap<Space, Arc<str>>,
}

impl Node<'_> {
    fn shares(&self) -> &Shares {
        match self {
            Self::Local(local) => &local.shares,
            Self::Primary(primary) => primary.shares,
        }
    }

    async fn memory(&self) -> Option<Memory> {
        match self {
            Self::Local(local) => Some(local.memory()),
            Self::Primary(primary) => primary.memory().await,
        }
    }

    /// Some keys, each with the amount that it stands for.
    async fn draw(&self) -> Option<Vec<(Key, i64)>> {
        match self {
            Self::Local(local) => Some(local.draw()),
            Self::Primary(primary) => primary.draw().await,
        }
    }
}

impl<O: Owners> Monitor<O> {
    pub fn new(owners: O) -> Self {
        Self { owners, samples: Vec::new(), log: LogLimiter::default() }
    }

    pub async fn measure(&mut self, nodes: Vec<Node<'_>>) {
        self.samples.resize_with(nodes.len(), Sample::default);
        let mut measurements = Vec::new();
        for (node, sample) in nodes.into_iter().zip(&mut self.samples) {
            let (owners, log) = (&self.owners, &self.log);
            measurements.push(async move {
                node.shares().begin_measuring();
                let usage = sample.usage(&node, owners, log).await;
                node.shares().end_measuring(usage);
            });
        }
        join_all(measurements).await;
    }
}

impl Sample {
    async fn usage(&mut self, node: &Node<'_>, owners: &impl Owners, log: &LogLimiter) -> Option<StoreUsage> {
        let Memory { used, max, evictable } = node.memory().await?;
        if !is_half_full(used, max) {
            return Some(StoreUsage { free: max - used, held: HashMap::new() });
        }
        let serves = |(at, then): (Instant, i64)| at.elapsed() < SAMPLE_LIFE && (used - then).abs() <= max / 100;
        if !self.drawn.is_some_and(serves) {
            let keys = node.draw().await?;
            self.learn_owners(&keys, owners).await;
            self.count(&keys);
            self.drawn = Some((Instant::now(), used));
        }
        // A server that evicts can take back what is not Snug's.
        let free = max - used + (evictable - self.total).max(0);
        let refused = self.held.iter().find(|(_, held)| Allowance::of(**held, free) != Allowance::ALL);
        if let Some((owner, _)) = refused.filter(|_| log.is_due()) {
            tracing::warn!(owner = &**owner, used, max, "an owner holds its share of the bucket store");
        }
        Some(StoreUsage { free, held: self.held.iter().map(|(owner, &held)| (CallerId::of(owner), held)).collect() })
    }

    /// While SQL is down or slow, a space that is new to this process is no one's.
    async fn learn_owners(&mut self, keys: &[(Key, i64)], owners: &impl Owners) {
        let spaces: HashSet<_> = keys.iter().filter_map(|(key, _)| key.space()).collect();
        self.owners.retain(|space, _| spaces.contains(space));
        let unknown: Vec<_> = spaces.into_iter().filter(|space| !self.owners.contains_key(space)).collect();
        if !unknown.is_empty()
            && let Ok(Ok(found)) = tokio::time::timeout(4 * INTERVAL, owners.of(unknown)).await
        {
            self.owners.extend(found.into_iter().map(|(space, owner)| (space, owner.into())));
        }
    }

    fn count(&mut self, keys: &[(Key, i64)]) {
        self.held.clear();
        self.total = 0;
        for &(ref key, amount) in keys {
            self.total += amount;
            let owner = match key.ownership() {
                Some(Ownership::Owner(owner)) => Some(owner.into()),
                Some(Ownership::Space(space)) => self.owners.get(&space).cloned(),
                None => None,
            };
            let Some(held) = owner.map(|owner| self.held.entry(owner).or_default()) else { continue };
            if key.is_receipt() {
                held.receipts += amount;
            } else {
                held.subjects += amount;
            }
        }
    }
}
