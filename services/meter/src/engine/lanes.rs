//! Queues that have no customer in common, and so work side by side.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use snug_queue::batch::{Batcher, Capacity, Worker};
use snug_sql::{Connection, ShardNumber};
use tokio::sync::OwnedSemaphorePermit;

use crate::store::LedgerStore;
use crate::values::names::Customer;

/// On Citus there is one for each shard. A batch then runs on one worker, commits in one phase, and fails alone.
pub struct Lanes<W: Worker> {
    worker: fn(LaneStore) -> W,
    store: LedgerStore,
    /// How many there are on one server.
    usual_count: usize,
    /// `total_weight` is for all of them together.
    capacity: Capacity,
    lanes: Mutex<HashMap<Lane, Arc<Batcher<W>>>>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Lane {
    number: usize,
    count: usize,
}

/// The store, as one lane uses it.
pub struct LaneStore {
    pub store: LedgerStore,
    lane: Lane,
}

impl LaneStore {
    pub async fn permit(&self) -> Option<OwnedSemaphorePermit> {
        self.store.sql.writer().shards()?.permit(ShardNumber(self.lane.number)).await
    }
}

impl<W: Worker> Lanes<W> {
    pub fn new(worker: fn(LaneStore) -> W, store: &LedgerStore, usual_count: usize, capacity: Capacity) -> Self {
        Self { worker, store: store.clone(), usual_count, capacity, lanes: Mutex::default() }
    }

    /// Gives each customer its lane, as the database is laid out now.
    pub fn router(&self) -> impl Fn(Customer) -> Lane + use<W> {
        let (shards, count) = (self.store.sql.writer().shards(), self.usual_count);
        move |customer| match &shards {
            Some(shards) => Lane { number: shards.of(customer.into()).0, count: shards.count() },
            None => Lane { number: (customer.0 ^ customer.0 >> 16) as usize % count, count },
        }
    }

    pub fn get(&self, lane: Lane) -> Arc<Batcher<W>> {
        let mut lanes = self.lanes.lock().unwrap_or_else(PoisonError::into_inner);
        if !lanes.contains_key(&lane) {
            // Those of an earlier layout finish what they have.
            lanes.retain(|known, _| known.count == lane.count);
        }
        let total_weight = (self.capacity.total_weight / lane.count).max(2 * self.capacity.batch_weight);
        let worker = || (self.worker)(LaneStore { store: self.store.clone(), lane });
        let new = || Batcher::new(worker(), Capacity { total_weight, ..self.capacity });
        lanes.entry(lane).or_insert_with(new).clone()
    }

    pub fn depth(&self) -> usize {
        self.lanes.lock().unwrap_or_else(PoisonError::into_inner).values().map(|lane| lane.depth()).sum()
    }
}
