//! Sends checks. Those that would wait anyway share one call, and there is no timer, so a lone one goes at once.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use prost::Message;
use tokio::sync::oneshot;
use tokio::time::timeout;

use crate::decision::Decision;
use crate::error::{Error, Result};
use crate::link::{Link, late, within};
use crate::proto::throttle::{BatchCheckRequest, CheckRequest, CheckResponse, CheckResult};

/// Calls in flight. With more than one, a slow call does not stop the rest.
const LANES: usize = 4;
const MAX_BATCH: usize = 250;
const MAX_WAITING: usize = 10_000;
/// Over any valid check's size. A larger one goes alone, since it could get a whole batch refused.
const MAX_SHARING_BYTES: usize = 2048;

pub(crate) struct Checker {
    pub link: Link,
    limit: Duration,
    fail_open: bool,
    /// So that an outage is logged once.
    degraded: AtomicBool,
    queue: Mutex<Queue>,
}

#[derive(Default)]
struct Queue {
    busy_lanes: usize,
    waiting: VecDeque<Waiting>,
}

struct Waiting {
    check: CheckRequest,
    answer: oneshot::Sender<Result<CheckResponse>>,
}

enum Turn {
    Now(CheckRequest, Lane),
    Later(oneshot::Receiver<Result<CheckResponse>>),
}

/// However its call ends, it goes on to those who are waiting, or is freed.
struct Lane(Arc<Checker>);

impl Checker {
    pub fn new(link: Link, limit: Duration, fail_open: bool) -> Arc<Self> {
        Arc::new(Self { link, limit, fail_open, degraded: AtomicBool::new(false), queue: Mutex::default() })
    }

    pub async fn decide(self: &Arc<Self>, check: CheckRequest) -> Result<Decision> {
        match self.ask(check).await {
            Err(outage) if outage.is_outage() => {
                if !self.degraded.swap(true, Ordering::Relaxed) {
                    tracing::warn!(%outage, allowed = self.fail_open, "checks are degraded");
                }
                Ok(Decision::assumed(self.fail_open))
            }
            reply => {
                self.degraded.store(false, Ordering::Relaxed);
                reply.map(Decision::new)
            }
        }
    }

    async fn ask(self: &Arc<Self>, check: CheckRequest) -> Result<CheckResponse> {
        if check.encoded_len() > MAX_SHARING_BYTES {
            return self.alone(check).await;
        }
        match self.join(check)? {
            Turn::Now(check, _lane) => self.alone(check).await,
            Turn::Later(answer) => match timeout(self.limit, answer).await {
                Ok(Ok(reply)) => reply,
                _ => Err(late(self.limit)),
            },
        }
    }

    async fn alone(&self, check: CheckRequest) -> Result<CheckResponse> {
        within(self.limit, self.link.throttle().check(check)).await
    }

    fn join(self: &Arc<Self>, check: CheckRequest) -> Result<Turn> {
        let mut queue = self.queue();
        if queue.busy_lanes < LANES {
            queue.busy_lanes += 1;
            return Ok(Turn::Now(check, Lane(self.clone())));
        }
        if queue.waiting.len() >= MAX_WAITING {
            return Err(Error::Unavailable(format!("{MAX_WAITING} checks are waiting already")));
        }
        let (answer, later) = oneshot::channel();
        queue.waiting.push_back(Waiting { check, answer });
        Ok(Turn::Later(later))
    }

    /// Frees the caller's lane if no one is waiting. A check whose caller has left is never sent.
    fn next_batch(&self) -> Option<Vec<Waiting>> {
        let mut queue = self.queue();
        let waiting = std::iter::from_fn(|| queue.waiting.pop_front());
        let batch: Vec<_> = waiting.filter(|one| !one.answer.is_closed()).take(MAX_BATCH).collect();
        if batch.is_empty() {
            queue.busy_lanes -= 1;
            return None;
        }
        Some(batch)
    }

    async fn send(&self, batch: Vec<Waiting>) {
        let (checks, answers): (_, Vec<_>) = batch.into_iter().map(|one| (one.check, one.answer)).unzip();
        let request = BatchCheckRequest { checks, ..Default::default() };
        match within(self.limit, self.link.throttle().batch_check(request)).await {
            Ok(reply) => {
                for (answer, CheckResult { decision, error, msg }) in answers.into_iter().zip(reply.results) {
                    _ = answer.send(decision.ok_or_else(|| Error::coded(error, msg)));
                }
            }
            Err(error) => answers.into_iter().for_each(|answer| _ = answer.send(Err(error.clone()))),
        }
    }

    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Lane {
    fn drop(&mut self) {
        let mut next = self.0.next_batch();
        if next.is_some() {
            let checker = self.0.clone();
            self.0.link.runtime.spawn(async move {
                while let Some(batch) = next {
                    checker.send(batch).await;
                    next = checker.next_batch();
                }
            });
        }
    }
}
