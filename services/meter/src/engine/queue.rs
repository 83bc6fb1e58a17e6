//! Group commit: operations that arrive while a transaction runs share the next one.

use std::sync::Arc;

use futures_util::future::try_join_all;
use snug_api::{Code, Error, Result};
use snug_queue::batch::{Batcher, Capacity, Recovery, Worker};
use snug_sql::in_time;
use tracing::Instrument;

use crate::ledger::actions::{BalanceRead, ReadBalance};
use crate::ledger::{Action, AnyOutcome, Operation};
use crate::store::LedgerStore;

/// Lanes have no customer in common, so one can work while another waits for the disk.
const POSTGRES_LANES: usize = 2;
const MAX_WAITING_OPERATIONS: usize = 50_000;
const OPERATIONS_PER_TRANSACTION: usize = 2000;

pub struct Ledger {
    lanes: Vec<Arc<Batcher<Lane>>>,
    reads: Arc<Batcher<Reads>>,
    system: &'static str,
}

impl Ledger {
    pub fn open(store: &LedgerStore) -> Self {
        let count = if store.sql.is_postgres() { POSTGRES_LANES } else { 1 };
        let total_weight = MAX_WAITING_OPERATIONS / count;
        let capacity = Capacity { batches_at_once: 1, batch_weight: OPERATIONS_PER_TRANSACTION, total_weight };
        let lanes: Vec<_> = (0..count).map(|_| Batcher::new(Lane(store.clone()), capacity)).collect();
        let watched: Vec<_> = lanes.iter().map(Arc::downgrade).collect();
        snug_telemetry::queue_depth("ledger", move || {
            watched.iter().filter_map(|lane| Some(lane.upgrade()?.depth())).sum()
        });
        let reads = Batcher::new(
            Reads(store.clone()),
            Capacity { batches_at_once: 2, batch_weight: 500, total_weight: 16_384 },
        );
        Self { lanes, reads, system: if store.sql.is_postgres() { "postgresql" } else { "sqlite" } }
    }

    pub async fn run<A: Action>(&self, action: A) -> Result<A::Outcome> {
        self.run_all(vec![action]).await?.pop().ok_or_else(|| Error::internal("an action had no outcome"))?
    }

    /// Returns once they are committed. Those of one customer run in order.
    pub async fn run_all<A: Action>(&self, actions: Vec<A>) -> Result<Vec<Result<A::Outcome>>> {
        let mut by_lane: Vec<_> = self.lanes.iter().map(|_| Vec::new()).collect();
        let mut lane_of = Vec::with_capacity(actions.len());
        for operation in actions.into_iter().map(Operation::new) {
            let hash = operation.customer.0;
            let lane = (hash ^ hash >> 16) as usize % self.lanes.len();
            by_lane[lane].push(operation);
            lane_of.push(lane);
        }
        let answers = self.lanes.iter().zip(by_lane).map(|(lane, operations)| run_in(lane, operations));
        let mut answers = try_join_all(answers).instrument(snug_telemetry::store_span(self.system, "ledger")).await?;
        Ok(lane_of.into_iter().filter_map(|lane| answers[lane].next()).map(AnyOutcome::of::<A>).collect())
    }

    /// It takes no lock, unless a balance must be counted.
    pub async fn read_balance(&self, read: ReadBalance) -> Result<BalanceRead> {
        match self.reads.run(Operation::new(read.clone())).await? {
            Some(outcome) => outcome.of::<ReadBalance>(),
            None => self.run(read).await,
        }
    }
}

async fn run_in(lane: &Arc<Batcher<Lane>>, operations: Vec<Operation>) -> Result<std::vec::IntoIter<AnyOutcome>> {
    if operations.is_empty() {
        return Ok(Vec::new().into_iter());
    }
    Ok(lane.run(operations).await?.into_iter())
}

struct Lane(LedgerStore);

impl Worker for Lane {
    type Job = Vec<Operation>;
    type Answer = Vec<AnyOutcome>;
    const STORE: &str = "the database";

    fn weight(operations: &Self::Job) -> usize {
        operations.len()
    }

    async fn run(&self, jobs: &[Self::Job]) -> Result<Vec<Self::Answer>> {
        let operations: Vec<_> = jobs.iter().flatten().collect();
        let mut outcomes = in_time(self.0.transact(&operations)).await?.into_iter();
        Ok(jobs.iter().map(|job| outcomes.by_ref().take(job.len()).collect()).collect())
    }

    fn recovery(error: &Error) -> Recovery {
        recovery(error)
    }
}

/// Checks that are waiting share one query.
struct Reads(LedgerStore);

impl Worker for Reads {
    type Job = Operation;
    type Answer = Option<AnyOutcome>;
    const STORE: &str = "the database";

    async fn run(&self, operations: &[Operation]) -> Result<Vec<Self::Answer>> {
        in_time(self.0.read(operations)).await
    }

    fn recovery(error: &Error) -> Recovery {
        recovery(error)
    }
}

/// An internal error is the fault of some caller's data, and not of the database.
fn recovery(error: &Error) -> Recovery {
    if error.code == Code::Internal { Recovery::RunEachAlone } else { Recovery::FailBatch }
}
