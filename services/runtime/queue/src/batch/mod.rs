//! A queue whose waiting jobs are done together. There is no timer: a lone job starts at once.
//!
//! It is a fair queue, so a job waits behind its own caller's backlog and not behind another's.

mod fair_queue;
#[cfg(test)]
mod tests;

use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use futures_util::FutureExt;
use snug_api::{Error, Result};
use tokio::sync::{OwnedSemaphorePermit, oneshot};

use self::fair_queue::FairQueue;
use crate::CallerId;

/// What a [`Batcher`] does with its jobs.
pub trait Worker: Send + Sync + 'static {
    type Job: Send + Sync;
    type Answer: Send;

    /// What the jobs wait for, as a refusal names it.
    const STORE: &str;

    /// A job's share of the [`Capacity`].
    fn weight(_job: &Self::Job) -> usize {
        1
    }

    /// What a batch holds while it runs. It is waited for first, so that the batch takes the jobs that come meanwhile.
    fn permit(&self) -> impl Future<Output = Option<OwnedSemaphorePermit>> + Send {
        async { None }
    }

    /// Gives one answer for each job, in order.
    fn run(&self, jobs: &[Self::Job]) -> impl Future<Output = Result<Vec<Self::Answer>>> + Send;

    fn recovery(error: &Error) -> Recovery;
}

/// What follows when a batch fails.
#[derive(Clone, Copy)]
pub enum Recovery {
    /// The batch changed nothing, and one job may be at fault, which must not fail the others.
    RunEachAlone,
    FailBatch,
    /// Those behind it fail too, so that no one waits out two timeouts.
    FailQueue,
}

#[derive(Clone, Copy)]
pub struct Capacity {
    /// With one, a caller's jobs run in the order in which they came.
    pub batches_at_once: usize,
    /// A batch takes no further job once it weighs this much. A job is never split.
    pub batch_weight: usize,
    /// A job is refused if this much is waiting or under way; at twice as much, if its caller has less than a batch waiting.
    pub total_weight: usize,
}

pub struct Batcher<W: Worker> {
    worker: W,
    capacity: Capacity,
    queue: Mutex<Queue<W>>,
}

struct Queue<W: Worker> {
    waiting: FairQueue<(W::Job, Waiter<W>)>,
    /// Of the jobs that are waiting or under way.
    weight: usize,
    runners: usize,
    /// The last batch was not a lone job, so more jobs are likely on their way.
    busy: bool,
}

struct Waiter<W: Worker> {
    answer: oneshot::Sender<Result<W::Answer>>,
    weight: usize,
}

struct Batch<W: Worker> {
    jobs: Vec<W::Job>,
    waiters: Vec<Waiter<W>>,
}

impl<W: Worker> Batcher<W> {
    pub fn new(worker: W, capacity: Capacity) -> Arc<Self> {
        let queue = Queue { waiting: FairQueue::new(), weight: 0, runners: 0, busy: false };
        Arc::new(Self { worker, capacity, queue: Mutex::new(queue) })
    }

    /// A job whose caller leaves before its batch begins is not run.
    pub async fn run(self: &Arc<Self>, job: W::Job) -> Result<W::Answer> {
        let answered = self.enqueue(job)?;
        answered.await.unwrap_or_else(|_| Err(Error::unavailable("the server is shutting down")))
    }

    /// The weight of the jobs that are waiting or under way.
    pub fn depth(&self) -> usize {
        self.queue().weight
    }

    fn enqueue(self: &Arc<Self>, job: W::Job) -> Result<oneshot::Receiver<Result<W::Answer>>> {
        let (answer, answered) = oneshot::channel();
        let weight = W::weight(&job);
        let caller = CallerId::current();
        let Capacity { batch_weight, total_weight, .. } = self.capacity;
        let mut queue = self.queue();
        if queue.weight >= total_weight
            && (queue.weight >= 2 * total_weight || queue.waiting.backlog(caller) >= batch_weight)
        {
            return Err(Error::unavailable(format!("too much is waiting for {}; try again shortly", W::STORE)));
        }
        queue.weight += weight;
        queue.waiting.push(caller, weight, (job, Waiter { answer, weight }));
        if queue.runners < self.capacity.batches_at_once {
            queue.runners += 1;
            drop(queue);
            tokio::spawn(self.clone().run_until_empty());
        }
        Ok(answered)
    }

    async fn run_until_empty(self: Arc<Self>) {
        while let (_permit, Some(batch)) = (self.worker.permit().await, self.gather().await) {
            match self.attempt(&batch.jobs).await {
                Ok(answers) => self.answer(batch.waiters, answers.into_iter().map(Ok)),
                Err(error) => self.recover(batch, error).await,
            }
        }
    }

    /// `None` retires the runner.
    async fn gather(&self) -> Option<Batch<W>> {
        // Requests that have been read but not yet run would otherwise just miss this batch.
        if self.queue().busy {
            tokio::task::yield_now().await;
        }
        let mut queue = self.queue();
        let mut batch = Batch { jobs: Vec::new(), waiters: Vec::new() };
        let mut weight = 0;
        while weight < self.capacity.batch_weight
            && let Some((job, waiter)) = queue.waiting.pop()
        {
            if waiter.answer.is_closed() {
                queue.weight -= waiter.weight;
                continue;
            }
            weight += waiter.weight;
            batch.jobs.push(job);
            batch.waiters.push(waiter);
        }
        if batch.jobs.is_empty() {
            queue.runners -= 1;
            return None;
        }
        queue.busy = batch.jobs.len() > 1 || queue.runners > 1;
        Some(batch)
    }

    /// A bug that one batch meets must not end the queue for everyone.
    async fn attempt(&self, jobs: &[W::Job]) -> Result<Vec<W::Answer>> {
        match AssertUnwindSafe(self.worker.run(jobs)).catch_unwind().await {
            Ok(Ok(answers)) if answers.len() != jobs.len() => Err(Error::internal("a batch missed an answer")),
            Ok(outcome) => outcome,
            Err(_) => Err(Error::internal("a batch panicked")),
        }
    }

    async fn recover(&self, Batch { jobs, mut waiters }: Batch<W>, error: Error) {
        match W::recovery(&error) {
            Recovery::RunEachAlone if jobs.len() > 1 => {
                for (job, waiter) in jobs.into_iter().zip(waiters) {
                    let answer =
                        if waiter.answer.is_closed() { Err(error.clone()) } else { self.attempt(&[job]).await };
                    self.answer(vec![waiter], [answer.map(|mut answers| answers.remove(0))]);
                }
                return;
            }
            Recovery::RunEachAlone | Recovery::FailBatch => {}
            Recovery::FailQueue => {
                let mut queue = self.queue();
                waiters.extend(std::iter::from_fn(|| queue.waiting.pop()).map(|(_, waiter)| waiter));
            }
        }
        self.answer(waiters, std::iter::repeat_with(|| Err(error.clone())));
    }

    fn answer(&self, waiters: Vec<Waiter<W>>, answers: impl IntoIterator<Item = Result<W::Answer>>) {
        self.queue().weight -= waiters.iter().map(|waiter| waiter.weight).sum::<usize>();
        for (waiter, answer) in waiters.into_iter().zip(answers) {
            let _ = waiter.answer.send(answer);
        }
    }

    fn queue(&self) -> MutexGuard<'_, Queue<W>> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
