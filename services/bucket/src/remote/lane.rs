//! Sends the operations that are waiting anyway in one script call. Nothing waits for a timer.

use std::collections::VecDeque;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use snug_runtime::redis::{Redis, Script};
use snug_runtime::time::Clock;
use snug_runtime::{Error, Result};
use tokio::sync::oneshot;

use super::wire::{Call, Reply};
use crate::{Operation, Outcome, Stripe};

static DECIDE: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("decide.lua")));

/// With two, Redis works on one call while the replies to the other are sent.
const CALLS_IN_FLIGHT: usize = 2;
/// A call takes no further job once it has this many steps, so that it holds Redis up for about a millisecond.
const STEPS_PER_CALL: usize = 256;
const MAX_WAITING_JOBS: usize = 16_384;

/// The way to one cluster slot, or to the whole of a single Redis. A slow node holds up only its own lanes.
pub(super) struct Lane {
    stripe: Stripe,
    redis: Redis,
    clock: Clock,
    queue: Mutex<Queue>,
}

#[derive(Default)]
struct Queue {
    waiting: VecDeque<Job>,
    senders: usize,
    /// The last call had company, so more jobs are likely on their way.
    busy: bool,
}

/// Never split between calls, which keeps its operations in order.
struct Job {
    operations: Vec<Operation>,
    answer: oneshot::Sender<Result<Vec<Outcome>>>,
}

impl Lane {
    pub fn new(stripe: Stripe, redis: Redis, clock: Clock) -> Arc<Self> {
        Arc::new(Self { stripe, redis, clock, queue: Mutex::default() })
    }

    pub async fn run(self: &Arc<Self>, operations: Vec<Operation>) -> Result<Vec<Outcome>> {
        let (answer, answered) = oneshot::channel();
        if self.enqueue(Job { operations, answer })? {
            tokio::spawn(self.clone().send_all());
        }
        answered.await.unwrap_or_else(|_| Err(Error::unavailable("the server is shutting down")))
    }

    pub fn depth(&self) -> usize {
        self.queue().waiting.len()
    }

    /// Returns whether the caller must start a sender.
    fn enqueue(&self, job: Job) -> Result<bool> {
        let mut queue = self.queue();
        if queue.waiting.len() >= MAX_WAITING_JOBS {
            return Err(Error::unavailable("too many calls are waiting for Redis; try again shortly"));
        }
        queue.waiting.push_back(job);
        let start = queue.senders < CALLS_IN_FLIGHT;
        queue.senders += usize::from(start);
        Ok(start)
    }

    async fn send_all(self: Arc<Self>) {
        while let Some(jobs) = self.gather().await {
            match self.send(&jobs).await {
                Ok(reply) => {
                    let mut reply = Reply(&reply);
                    for job in jobs {
                        let outcomes: Option<_> =
                            job.operations.iter().map(|operation| reply.outcome(operation)).collect();
                        let _ =
                            job.answer.send(outcomes.ok_or_else(|| Error::internal("the script's reply is cut short")));
                    }
                }
                Err(error) => {
                    // Those behind fail too, so that no one waits out two timeouts.
                    let behind = std::mem::take(&mut self.queue().waiting);
                    for job in jobs.into_iter().chain(behind) {
                        let _ = job.answer.send(Err(error.clone()));
                    }
                }
            }
        }
    }

    /// `None` retires the sender.
    async fn gather(&self) -> Option<Vec<Job>> {
        // Requests that have been read but not yet run would otherwise just miss this call.
        if self.queue().busy {
            tokio::task::yield_now().await;
        }
        let mut queue = self.queue();
        let (mut jobs, mut steps) = (Vec::new(), 0);
        while steps < STEPS_PER_CALL
            && let Some(job) = queue.waiting.pop_front()
        {
            // A caller that has given up is not charged.
            if !job.answer.is_closed() {
                steps += job.operations.iter().map(|operation| operation.steps.len()).sum::<usize>();
                jobs.push(job);
            }
        }
        if jobs.is_empty() {
            queue.senders -= 1;
            return None;
        }
        queue.busy = jobs.len() > 1 || queue.senders > 1;
        Some(jobs)
    }

    async fn send(&self, jobs: &[Job]) -> Result<Vec<u8>> {
        let call = Call::new(self.stripe, jobs.iter().flat_map(|job| &job.operations));
        let arguments = |command: &mut redis::Cmd| {
            command.arg(call.keys.len());
            for key in &call.keys {
                command.arg(key.as_str());
            }
            command.arg(&call.packed).arg(self.clock.stopped_time());
        };
        self.redis.eval(&DECIDE, arguments).await
    }

    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
