//! Group commit: operations that arrive while a transaction runs share the next one.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures_util::future::join_all;
use snug_api::{Code, Error, Result};
use snug_queue::batch::{Capacity, Recovery, Worker};
use snug_sql::in_time;
use tokio::sync::OwnedSemaphorePermit;
use tracing::Instrument;

use super::lanes::{LaneStore, Lanes};
use crate::ledger::{Action, AnyOutcome, Operation};
use crate::store::LedgerStore;

/// One can work while the other waits for the disk.
const POSTGRES_LANES: usize = 2;
const MAX_WAITING_OPERATIONS: usize = 50_000;
const OPERATIONS_PER_TRANSACTION: usize = 2000;

pub struct Ledger {
    writes: Arc<Lanes<Writes>>,
    reads: Lanes<Reads>,
    system: &'static str,
}

impl Ledger {
    pub fn open(store: &LedgerStore) -> Self {
        let count = if store.sql.is_postgres() { POSTGRES_LANES } else { 1 };
        let capacity = Capacity {
            batches_at_once: 1,
            batch_weight: OPERATIONS_PER_TRANSACTION,
            total_weight: MAX_WAITING_OPERATIONS,
        };
        let writes = Arc::new(Lanes::new(Writes, store, count, capacity));
        let watched = Arc::downgrade(&writes);
        snug_telemetry::queue_depth("ledger", move || watched.upgrade().map_or(0, |lanes| lanes.depth()));
        let capacity = Capacity { batches_at_once: 2, batch_weight: 500, total_weight: 16_384 };
        let reads = Lanes::new(Reads, store, 1, capacity);
        Self { writes, reads, system: if store.sql.is_postgres() { "postgresql" } else { "sqlite" } }
    }

    pub async fn run<A: Action>(&self, action: A) -> Result<A::Outcome> {
        self.run_all(vec![action]).await?.pop().ok_or_else(|| Error::internal("an action had no outcome"))?
    }

    /// Returns once they are committed. Those of one customer run in order. If one lane fails, the others still commit.
    pub async fn run_all<A: Action>(&self, actions: Vec<A>) -> Result<Vec<Result<A::Outcome>>> {
        let lane_of = self.writes.router();
        let mut by_lane = BTreeMap::<_, Vec<_>>::new();
        let mut lanes = Vec::with_capacity(actions.len());
        for operation in actions.into_iter().map(Operation::new) {
            let lane = lane_of(operation.customer);
            by_lane.entry(lane).or_default().push(operation);
            lanes.push(lane);
        }
        let run = async |(lane, operations)| Ok((lane, self.writes.get(lane).run(operations).await?.into_iter()));
        let answers =
            join_all(by_lane.into_iter().map(run)).instrument(snug_telemetry::store_span(self.system, "ledger")).await;
        let mut answers: BTreeMap<_, _> = answers.into_iter().collect::<Result<_>>()?;
        Ok(lanes.into_iter().filter_map(|lane| answers.get_mut(&lane)?.next()).map(AnyOutcome::of::<A>).collect())
    }

    /// For an action that changes nothing. It takes no lock, unless a balance must be counted.
    pub async fn read<A: Action + Clone>(&self, read: A) -> Result<A::Outcome> {
        let lane = self.reads.get(self.reads.router()(read.customer()));
        match lane.run(Operation::new(read.clone())).await? {
            Some(outcome) => outcome.of::<A>(),
            None => self.run(read).await,
        }
    }
}

struct Writes(LaneStore);

impl Worker for Writes {
    type Job = Vec<Operation>;
    type Answer = Vec<AnyOutcome>;
    const STORE: &str = "the database";

    fn weight(operations: &Self::Job) -> usize {
        operations.len()
    }

    async fn permit(&self) -> Option<OwnedSemaphorePermit> {
        self.0.permit().await
    }

    async fn run(&self, jobs: &[Self::Job]) -> Result<Vec<Self::Answer>> {
        let operations: Vec<_> = jobs.iter().flatten().collect();
        let mut outcomes = in_time(self.0.store.transact(&operations)).await?.into_iter();
        Ok(jobs.iter().map(|job| outcomes.by_ref().take(job.len()).collect()).collect())
    }

    fn recovery(error: &Error) -> Recovery {
        recovery(error)
    }
}

/// Checks that are waiting share one query.
struct Reads(LaneStore);

impl Worker for Reads {
    type Job = Operation;
    type Answer = Option<AnyOutcome>;
    const STORE: &str = "the database";

    async fn permit(&self) -> Option<OwnedSemaphorePermit> {
        self.0.permit().await
    }

    async fn run(&self, operations: &[Operation]) -> Result<Vec<Self::Answer>> {
        in_time(self.0.store.read(operations)).await
    }

    fn recovery(error: &Error) -> Recovery {
        recovery(error)
    }
}

/// An internal error is the fault of some caller's data, and not of the database.
fn recovery(error: &Error) -> Recovery {
    if error.code == Code::Internal { Recovery::RunEachAlone } else { Recovery::FailBatch }
}
