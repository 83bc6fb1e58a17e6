//! Delivers each alarm and statement at least once. A post that is slow steps aside, so that it holds up no other.

mod backlog;
mod endpoint;
mod pace;

use std::pin::pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use opentelemetry::metrics::BoundCounter;
use snug_api::{Error, Result};
use snug_base::Tasks;
use snug_base::time::{Clock, Micros, SECOND};
use snug_queue::batch::{Batcher, Capacity, Recovery, Worker};
use snug_sql::{Context, Sql, in_time};
use snug_telemetry::LogLimiter;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{sleep, timeout};

use self::endpoint::{Endpoint, Failure, Overload};
use self::pace::Pace;
use crate::store::tables::outbox::{self, Message, NEVER, Note, Retry};
use crate::values::calendar::DAY;

const POLL_INTERVAL: Duration = Duration::from_millis(250);
/// A message whose replica died while sending it is due again after this.
const LEASE: Micros = endpoint::TIMEOUT.as_micros() as Micros + 7 * SECOND;
const GIVE_UP_AFTER: Micros = 3 * DAY;
/// A receiver that is well gets this many posts at once.
const POSTS_AT_ONCE: usize = 32;
/// After this, a post gives back its permit and goes on under one of those for slow posts, once one is free.
const SLOW_AFTER: Duration = Duration::from_millis(100);
const MAX_SLOW: usize = 512;

struct Webhook {
    endpoint: Endpoint,
    sql: Sql,
    clock: Clock,
    tasks: Tasks,
    permits: Arc<Semaphore>,
    slow: Semaphore,
    pace: Mutex<Pace>,
    notes: Arc<Batcher<Notes>>,
    failures: BoundCounter<u64>,
    log: LogLimiter,
}

/// Starts delivering if a webhook is set, and returns whether one is.
pub fn start(context: &Context) -> anyhow::Result<bool> {
    let Some(endpoint) = Endpoint::new(&context.settings)? else { return Ok(false) };
    let capacity = Capacity { batches_at_once: 1, batch_weight: 1000, total_weight: POSTS_AT_ONCE + MAX_SLOW };
    let webhook = Arc::new(Webhook {
        endpoint,
        sql: context.sql.clone(),
        clock: context.clock.clone(),
        tasks: context.tasks.clone(),
        permits: Arc::new(Semaphore::new(POSTS_AT_ONCE)),
        slow: Semaphore::new(MAX_SLOW),
        pace: Mutex::default(),
        notes: Batcher::new(Notes(context.sql.clone()), capacity),
        failures: snug_telemetry::counter("snug_webhook_failures", "Deliveries to the webhook that failed", &[]),
        log: LogLimiter::default(),
    });
    context.tasks.repeat(POLL_INTERVAL, move || webhook.clone().deliver_due());
    backlog::watch(context);
    Ok(true)
}

impl Webhook {
    fn pace(&self) -> MutexGuard<'_, Pace> {
        self.pace.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Claims no more than it can soon start, so that no lease runs out in a queue.
    async fn deliver_due(self: Arc<Self>) -> Result<()> {
        loop {
            let mut free = vec![self.permits.clone().acquire_owned().await.map_err(Error::internal)?];
            let now = self.clock.now();
            if self.pace().pause(now).is_some() {
                return Ok(());
            }
            let more = self.pace().batch() - 1;
            free.extend(std::iter::from_fn(|| self.permits.clone().try_acquire_owned().ok()).take(more));
            let messages = in_time(outbox::claim(&self.sql, now, now + LEASE, free.len())).await?;
            if messages.is_empty() {
                return Ok(());
            }
            for (message, permit) in messages.into_iter().zip(free) {
                let wait = self.pace().wait(self.clock.now());
                if wait > 0 {
                    sleep(Duration::from_micros(wait as u64)).await;
                }
                self.tasks.spawn_until_stopped(self.clone().deliver(message, permit));
            }
        }
    }

    async fn deliver(self: Arc<Self>, message: Message, permit: OwnedSemaphorePermit) {
        let mut attempt = pin!(self.attempt(&message));
        if timeout(SLOW_AFTER, &mut attempt).await.is_ok() {
            return;
        }
        tokio::select! {
            () = &mut attempt => {}
            _slow = self.slow.acquire() => {
                drop(permit);
                attempt.await;
            }
        }
    }

    async fn attempt(&self, message: &Message) {
        let pause = self.pace().pause(self.clock.now());
        let retry = match pause {
            // It began after the message was claimed.
            Some(due_at) => Some(Retry { due_at, attempts: message.attempts }),
            None => match self.endpoint.post(message, &self.clock).await {
                Ok(()) => {
                    self.pace().taken();
                    None
                }
                Err(failure) => Some(self.failed(message, failure)),
            },
        };
        let paused_until = self.pace().pause(self.clock.now());
        // If this fails, the lease runs out and the message is sent again.
        let _ = self.notes.run(Note { customer: message.customer, id: message.id.clone(), retry, paused_until }).await;
    }

    fn failed(&self, message: &Message, Failure { why, overload }: Failure) -> Retry {
        let retry = retry(message, overload, &mut self.pace(), self.clock.now());
        let giving_up = retry.due_at == NEVER;
        self.failures.add(1);
        if giving_up || self.log.is_due() {
            tracing::warn!(id = message.id, failure = why, giving_up, "the webhook did not take a message");
        }
        retry
    }
}

/// After about 5 seconds, then four times as long each time, up to about 6 hours. Never once three days have passed.
fn retry(message: &Message, overload: Option<Overload>, pace: &mut Pace, now: Micros) -> Retry {
    let is_old = now - message.created_at >= GIVE_UP_AFTER;
    if let Some(Overload { retry_after }) = overload {
        let until = pace.overloaded(now, retry_after);
        return Retry { due_at: if is_old && pace.is_down(now) { NEVER } else { until }, attempts: message.attempts };
    }
    let usual: Micros = (5 << (2 * message.attempts.clamp(0, 8))).min(6 * 3600) * SECOND;
    // So that messages which failed together do not come back together.
    let jittered = rand::random_range(usual / 2..usual * 3 / 2);
    Retry { due_at: if is_old { NEVER } else { now + jittered }, attempts: message.attempts + 1 }
}

/// Writes down what became of attempts, on one connection however many there are.
struct Notes(Sql);

impl Worker for Notes {
    type Job = Note;
    type Answer = ();
    const STORE: &str = "the database";

    async fn run(&self, notes: &[Note]) -> Result<Vec<()>> {
        in_time(outbox::note(&self.0, notes)).await.map(|()| vec![(); notes.len()])
    }

    fn recovery(_: &Error) -> Recovery {
        Recovery::FailBatch
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn message(attempts: i64) -> Message {
        Message { customer: 0, id: String::new(), body: String::new(), created_at: 0, attempts, due_at: 0 }
    }

    #[test]
    fn retries_slow_down_and_are_spread_around_their_usual_time() {
        for (attempts, seconds) in [(0, 5), (1, 20), (2, 80), (7, 6 * 3600), (i64::MAX - 1, 6 * 3600)] {
            let percent = |_| retry(&message(attempts), None, &mut Pace::default(), 0).due_at * 100 / seconds / SECOND;
            let percents: std::collections::BTreeSet<_> = (0..10_000).map(percent).collect();
            assert_eq!(Vec::from_iter(percents), Vec::from_iter(50..150));
        }
    }

    #[test]
    fn a_failure_after_three_days_gives_a_message_up() {
        let is_given_up = |now| retry(&message(9), None, &mut Pace::default(), now).due_at == NEVER;
        assert_eq!([3 * DAY - 1, 3 * DAY].map(is_given_up), [false, true]);
    }

    #[test]
    fn an_overload_uses_up_no_attempt_and_gives_up_only_on_a_receiver_that_stays_down() {
        let mut pace = Pace::default();
        let mut overloaded_at = |now| {
            let retry = retry(&message(2), Some(Overload { retry_after: Some(90 * SECOND) }), &mut pace, now);
            (retry.due_at, retry.attempts)
        };
        assert_eq!(overloaded_at(4 * DAY), (4 * DAY + 90 * SECOND, 2));
        assert_eq!(overloaded_at(4 * DAY + 90 * SECOND), (NEVER, 2));
    }
}
