//! Group commit: operations that arrive while a transaction runs share the next one. Nothing waits for a timer.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::try_join_all;
use snug_runtime::sql::in_time;
use snug_runtime::{Code, Context, Error, Result, telemetry};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc, oneshot};
use tracing::Instrument;

use crate::copies::Copies;
use crate::ledger::{Operation, Outcome};
use crate::store::{Books, Settled, lock_of, transact};

/// Lanes have no account in common, so one can work while another waits for the disk.
const POSTGRES_LANES: usize = 2;
const MAX_WAITING_OPERATIONS: usize = 50_000;
/// A transaction takes no further job once it has this many.
const OPERATIONS_PER_TRANSACTION: usize = 2000;

pub struct Queue {
    /// Unbounded in form only: every job holds permits of `room`.
    lanes: Vec<mpsc::UnboundedSender<Job>>,
    room: Arc<Semaphore>,
    system: &'static str,
}

struct Job {
    operations: Vec<Operation>,
    answer: oneshot::Sender<Result<Vec<Outcome>>>,
    _room: OwnedSemaphorePermit,
}

struct Lane {
    books: Books,
    copies: Copies,
}

impl Queue {
    pub fn start(context: &Context, books: &Books, copies: &Copies) -> Self {
        let start = |_| {
            let (sender, jobs) = mpsc::unbounded_channel();
            let lane = Lane { books: books.clone(), copies: copies.clone() };
            context.tasks.spawn_until_stopped(lane.run(jobs));
            sender
        };
        let lanes = (0..if context.sql.is_postgres() { POSTGRES_LANES } else { 1 }).map(start).collect();
        let room = Arc::new(Semaphore::new(MAX_WAITING_OPERATIONS));
        let watched = room.clone();
        telemetry::queue_depth("ledger", move || MAX_WAITING_OPERATIONS - watched.available_permits());
        Self { lanes, room, system: if context.sql.is_postgres() { "postgresql" } else { "sqlite" } }
    }

    pub async fn run_one(&self, operation: Operation) -> Outcome {
        self.run(vec![operation]).await?.pop().ok_or_else(|| Error::internal("an operation had no outcome"))?
    }

    /// Returns once the operations are committed. Those on one account run in order.
    pub async fn run(&self, operations: Vec<Operation>) -> Result<Vec<Outcome>> {
        if operations.is_empty() {
            return Ok(Vec::new());
        }
        let room = self.room.clone().try_acquire_many_owned(operations.len() as u32);
        let mut room =
            room.map_err(|_| Error::unavailable("too much is waiting for the database; try again shortly"))?;
        let (mut shares, mut lane_of) = (vec![Vec::new(); self.lanes.len()], Vec::with_capacity(operations.len()));
        for operation in operations {
            let lane = lock_of(operation.metric.id, &operation.user) as usize % self.lanes.len();
            shares[lane].push(operation);
            lane_of.push(lane);
        }

        let answers = self.lanes.iter().zip(shares).map(|(lane, operations)| {
            let answered = room.split(operations.len()).filter(|_| !operations.is_empty()).map(|room| {
                let (answer, answered) = oneshot::channel();
                let _ = lane.send(Job { operations, answer, _room: room });
                answered
            });
            async {
                let Some(answered) = answered else { return Ok(Vec::new().into_iter()) };
                answered
                    .await
                    .unwrap_or_else(|_| Err(Error::unavailable("the server is shutting down")))
                    .map(Vec::into_iter)
            }
        });
        let mut outcomes = try_join_all(answers).instrument(telemetry::store_span(self.system, "ledger")).await?;
        Ok(lane_of.into_iter().filter_map(|lane| outcomes[lane].next()).collect())
    }
}

impl Lane {
    async fn run(self, mut waiting: mpsc::UnboundedReceiver<Job>) {
        while let Some(first) = waiting.recv().await {
            let (mut size, mut jobs) = (first.operations.len(), vec![first]);
            while size < OPERATIONS_PER_TRANSACTION
                && let Ok(job) = waiting.try_recv()
            {
                size += job.operations.len();
                jobs.push(job);
            }
            // A caller that has given up has been told to retry, so its job need not run.
            jobs.retain(|job| !job.answer.is_closed());
            if jobs.is_empty() {
                continue;
            }
            match self.transact(&jobs).await {
                // The data is at fault and not the database, so one caller must not fail the others.
                Err(error) if error.code == Code::Internal && jobs.len() > 1 => {
                    for job in jobs {
                        let settled = self.transact(std::slice::from_ref(&job)).await;
                        self.answer(vec![job], settled);
                    }
                }
                settled => self.answer(jobs, settled),
            }
        }
    }

    async fn transact(&self, jobs: &[Job]) -> Result<Settled> {
        let operations: Vec<_> = jobs.iter().flat_map(|job| &job.operations).collect();
        // A bug that one batch meets must not end the lane for everyone.
        let settled = AssertUnwindSafe(transact(&self.books, &operations)).catch_unwind();
        let settled = settled.map(|settled| settled.unwrap_or_else(|_| Err(Error::internal("the ledger panicked"))));
        in_time(settled).await
    }

    /// Publishes first, so that a caller's next check sees its write. The lane does not wait for Redis.
    fn answer(&self, jobs: Vec<Job>, settled: Result<Settled>) {
        let Settled { outcomes, copies } = match settled {
            Ok(settled) => settled,
            Err(error) => return jobs.into_iter().for_each(|job| _ = job.answer.send(Err(error.clone()))),
        };
        let publisher = self.copies.clone();
        tokio::spawn(async move {
            publisher.publish(&copies).await;
            let mut outcomes = outcomes.into_iter();
            for job in jobs {
                let _ = job.answer.send(Ok(outcomes.by_ref().take(job.operations.len()).collect()));
            }
        });
    }
}
