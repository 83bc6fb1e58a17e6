//! Sends checks. Those that would wait anyway share one call, and there is no timer, so a lone one goes at once.
//!
//! Only a call has a time limit, so no length of queue degrades a check. A wait is still bounded: while any check waits
//! a lane is open, and a call that fails answers all that wait.

use std::collections::VecDeque;
use std::error::Error as _;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use prost::Message;
use tokio::sync::{Semaphore, SemaphorePermit, oneshot};
use tonic::{Response, Status};

use crate::decision::Decision;
use crate::denials::{Denials, Recalled};
use crate::error::{Error, Result};
use crate::link::{Link, new_key};
use crate::lock;
use crate::proto::throttle::{BatchCheckRequest, CheckRequest, CheckResponse, CheckResult};

/// Calls in flight. With more than one, a slow call does not stop the rest.
const LANES: usize = 4;
const MAX_BATCH: usize = 100;
const MAX_WAITING: usize = 10_000;
/// Over any valid check's size. A far larger one would get its whole batch refused.
const MAX_CHECK_BYTES: usize = 2048;
/// A connection that has been quiet for this long may have been closed without this process seeing it.
const QUIET: Duration = Duration::from_secs(1);

pub(crate) struct Checker {
    pub link: Link,
    pub denials: Arc<Denials>,
    limit: Duration,
    fail_open: bool,
    /// So that an outage is logged once.
    degraded: AtomicBool,
    /// When the last call ended, unless it met an outage.
    answered_at: Mutex<Option<Instant>>,
    unordered: Mutex<Queue>,
    /// For checks that may wait in line. It has one lane, since calls in flight together can overtake each other.
    ordered: Mutex<Queue>,
    /// Has one permit, for a check that is sent from its caller's task.
    alone: Semaphore,
}

#[derive(Default)]
struct Queue {
    open_lanes: usize,
    waiting: VecDeque<Waiting>,
}

struct Waiting {
    check: CheckRequest,
    made_at: Instant,
    answer: oneshot::Sender<Result<CheckResponse>>,
}

/// Makes one call after another, until no check waits.
struct Lane {
    checker: Arc<Checker>,
    is_ordered: bool,
    is_open: bool,
}

impl Checker {
    pub fn new(link: Link, limit: Duration, fail_open: bool) -> Arc<Self> {
        let (degraded, answered_at, unordered, ordered) = Default::default();
        let (denials, alone) = (Arc::new(Denials::new()), Semaphore::new(1));
        Arc::new(Self { link, denials, limit, fail_open, degraded, answered_at, unordered, ordered, alone })
    }

    pub async fn decide(self: &Arc<Self>, check: CheckRequest) -> Result<Decision> {
        if check.encoded_len() > MAX_CHECK_BYTES {
            return Err(Error::Invalid("the check's plan, subject, action or key is far too long".into()));
        }
        let made_at = Instant::now();
        let (lanes, alone) = match self.denials.recall(&check, made_at) {
            Recalled::Fresh(denial) => return denial.map(Decision::new),
            _ if needs_order(&check) => (1, None),
            // A call in flight may be asking the same, and then this check shares its denial.
            Recalled::Stale => (1, None),
            Recalled::Nothing => (LANES, self.go_alone()),
        };
        let (answer, reply) = oneshot::channel();
        let waiting = Waiting { check, made_at, answer };
        if let Some(_alone) = alone {
            self.send(vec![waiting]).await;
        } else if !self.join(waiting, lanes) {
            return Ok(Decision::overloaded());
        }
        match reply.await {
            Ok(Err(Error::Unavailable(_))) | Err(_) => Ok(Decision::assumed(self.fail_open)),
            Ok(reply) => reply.map(Decision::new),
        }
    }

    /// A lone check saves the switch to a lane's task and back. No other waits for it, since its caller may stop polling.
    fn go_alone(&self) -> Option<SemaphorePermit<'_>> {
        self.alone.try_acquire().ok().filter(|_| lock(&self.unordered).open_lanes == 0)
    }

    fn queue(&self, is_ordered: bool) -> MutexGuard<'_, Queue> {
        lock(if is_ordered { &self.ordered } else { &self.unordered })
    }

    /// Opens a lane if fewer than `lanes` are open. Returns whether the queue had room.
    fn join(self: &Arc<Self>, waiting: Waiting, lanes: usize) -> bool {
        let is_ordered = needs_order(&waiting.check);
        let mut queue = self.queue(is_ordered);
        if queue.waiting.len() >= MAX_WAITING {
            return false;
        }
        queue.waiting.push_back(waiting);
        if queue.open_lanes < lanes {
            queue.open_lanes += 1;
            drop(queue);
            self.link.runtime.spawn(Lane { checker: self.clone(), is_ordered, is_open: true }.run());
        }
        true
    }

    /// Gives the check back if it must be sent. One whose caller has left never is.
    fn unless_known(&self, waiting: Waiting) -> Option<Waiting> {
        if let Recalled::Fresh(denial) = self.denials.recall(&waiting.check, waiting.made_at) {
            _ = waiting.answer.send(*denial);
            return None;
        }
        Some(waiting).filter(|waiting| !waiting.answer.is_closed())
    }

    async fn send(&self, mut batch: Vec<Waiting>) {
        let asked_at = Instant::now();
        let checks = batch.iter().map(|waiting| waiting.check.clone()).collect();
        let outcome = self.link.within(self.limit, self.ask(checks)).await;
        let is_outage = outcome.as_ref().is_err_and(Error::is_outage);
        *lock(&self.answered_at) = (!is_outage).then(Instant::now);
        if is_outage {
            batch.extend(lock(&self.unordered).waiting.drain(..));
            batch.extend(lock(&self.ordered).waiting.drain(..));
        }
        let replies = outcome.unwrap_or_else(|error| vec![Err(error); batch.len()]);
        for (Waiting { check, answer, .. }, reply) in batch.into_iter().zip(replies) {
            _ = answer.send(self.consider(&check, asked_at, reply));
        }
    }

    fn consider(&self, check: &CheckRequest, asked_at: Instant, reply: Result<CheckResponse>) -> Result<CheckResponse> {
        match reply {
            Err(outage) if outage.is_outage() => {
                if !self.degraded.swap(true, Ordering::Relaxed) {
                    tracing::warn!(%outage, allowed = self.fail_open, "checks are degraded");
                }
                self.denials.recall_in_outage(check).unwrap_or(Err(outage))
            }
            reply => {
                self.degraded.store(false, Ordering::Relaxed);
                self.denials.learn(check, asked_at, &reply);
                reply
            }
        }
    }

    /// A key costs Snug memory and time, so only checks that may meet a stale connection get one, to be sent again under.
    async fn ask(&self, mut checks: Vec<CheckRequest>) -> Result<Response<Vec<Result<CheckResponse>>>, Status> {
        if lock(&self.answered_at).is_some_and(|at| at.elapsed() > QUIET) {
            for check in checks.iter_mut().filter(|check| check.idempotency_key.is_empty()) {
                check.idempotency_key = new_key();
            }
            match self.call(checks.clone()).await {
                // Only a failure of the transport has a source.
                Err(status) if status.source().is_some() => {}
                answered => return answered,
            }
        }
        self.call(checks).await
    }

    async fn call(&self, checks: Vec<CheckRequest>) -> Result<Response<Vec<Result<CheckResponse>>>, Status> {
        let checks = match <[_; 1]>::try_from(checks) {
            Ok([lone]) => return Ok(self.link.throttle().check(lone).await?.map(|reply| vec![Ok(reply)])),
            Err(checks) => checks,
        };
        let reply = self.link.throttle().batch_check(BatchCheckRequest { checks, ..Default::default() }).await?;
        let own = |CheckResult { decision, error, msg }| decision.ok_or_else(|| Error::coded(error, msg));
        Ok(reply.map(|reply| reply.results.into_iter().map(own).collect()))
    }
}

fn needs_order(check: &CheckRequest) -> bool {
    check.max_wait_ms > 0
}

impl Lane {
    async fn run(mut self) {
        while let Some(batch) = self.next_batch() {
            self.checker.send(batch).await;
        }
    }

    /// Closes the lane if no check waits.
    fn next_batch(&mut self) -> Option<Vec<Waiting>> {
        let mut queue = self.checker.queue(self.is_ordered);
        let waiting = std::iter::from_fn(|| queue.waiting.pop_front());
        let batch: Vec<_> = waiting.filter_map(|one| self.checker.unless_known(one)).take(MAX_BATCH).collect();
        if batch.is_empty() {
            queue.open_lanes -= 1;
            self.is_open = false;
        }
        self.is_open.then_some(batch)
    }
}

/// A lane that is dropped open has lost its runtime, so nothing will answer those who wait.
impl Drop for Lane {
    fn drop(&mut self) {
        if self.is_open {
            let mut queue = self.checker.queue(self.is_ordered);
            queue.open_lanes -= 1;
            queue.waiting.clear();
        }
    }
}
