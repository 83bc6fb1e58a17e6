//! Delivers each alarm and statement at least once. A post that is slow steps aside, so that it holds up no other.

mod endpoint;

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use opentelemetry::metrics::BoundCounter;
use snug_runtime::batch::{Batcher, Capacity, Recovery, Worker};
use snug_runtime::sql::{Sql, in_time};
use snug_runtime::telemetry::{self, Occasionally};
use snug_runtime::time::{Clock, Micros, SECOND};
use snug_runtime::{Context, Error, Result, Tasks};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use self::endpoint::Endpoint;
use crate::store::tables::outbox::{self, Attempt, Message};
use crate::values::calendar::DAY;

const POLL_INTERVAL: Duration = Duration::from_millis(250);
const COUNT_INTERVAL: Duration = Duration::from_secs(2);
/// A message whose replica died while sending it is due again after this.
const LEASE: Micros = 15 * SECOND;
const GIVE_UP_AFTER: Micros = 3 * DAY;
/// A receiver that is well gets this many posts at once.
const LANES: usize = 32;
/// After this, a post leaves its lane and goes on in one of the places for slow ones, once there is one.
const SLOW_AFTER: Duration = Duration::from_millis(100);
const MAX_SLOW: usize = 512;

struct Webhook {
    endpoint: Endpoint,
    sql: Sql,
    clock: Clock,
    tasks: Tasks,
    lanes: Arc<Semaphore>,
    slow: Semaphore,
    notes: Arc<Batcher<Notes>>,
    failures: BoundCounter<u64>,
    log: Occasionally,
}

/// Starts delivering if a webhook is set, and returns whether one is.
pub fn start(context: &Context) -> anyhow::Result<bool> {
    let Some(endpoint) = Endpoint::new(&context.settings)? else { return Ok(false) };
    let capacity = Capacity { batches_at_once: 1, batch_weight: 1000, total_weight: LANES + MAX_SLOW };
    let webhook = Arc::new(Webhook {
        endpoint,
        sql: context.sql.clone(),
        clock: context.clock.clone(),
        tasks: context.tasks.clone(),
        lanes: Arc::new(Semaphore::new(LANES)),
        slow: Semaphore::new(MAX_SLOW),
        notes: Batcher::new(Notes(context.sql.clone()), capacity),
        failures: telemetry::counter("snug_webhook_failures", "Deliveries to the webhook that failed", &[]),
        log: Occasionally::default(),
    });
    context.tasks.repeat(POLL_INTERVAL, move || webhook.clone().deliver_due());
    report_depth(context);
    Ok(true)
}

fn report_depth(context: &Context) {
    let depth = Arc::new(AtomicUsize::new(0));
    let watched = depth.clone();
    telemetry::queue_depth("webhook", move || watched.load(Relaxed));
    let count = async |sql: Sql, depth: Arc<AtomicUsize>| {
        depth.store(in_time(outbox::count(&sql)).await? as usize, Relaxed);
        Ok(())
    };
    let sql = context.sql.clone();
    context.tasks.repeat(COUNT_INTERVAL, move || count(sql.clone(), depth.clone()));
}

impl Webhook {
    /// Claims no more than it can start at once, so that no lease runs out in a queue.
    async fn deliver_due(self: Arc<Self>) -> Result<()> {
        loop {
            let mut free = vec![self.lanes.clone().acquire_owned().await.map_err(Error::internal)?];
            free.extend(std::iter::from_fn(|| self.lanes.clone().try_acquire_owned().ok()));
            let now = self.clock.now();
            let messages = in_time(outbox::claim(&self.sql, now, now + LEASE, free.len())).await?;
            if messages.is_empty() {
                return Ok(());
            }
            for (message, lane) in messages.into_iter().zip(free) {
                self.tasks.spawn_until_stopped(self.clone().deliver(message, lane));
            }
        }
    }

    async fn deliver(self: Arc<Self>, message: Message, lane: OwnedSemaphorePermit) {
        let mut attempt = pin!(self.attempt(&message));
        if timeout(SLOW_AFTER, &mut attempt).await.is_ok() {
            return;
        }
        tokio::select! {
            () = &mut attempt => {}
            _place = self.slow.acquire() => {
                drop(lane);
                attempt.await;
            }
        }
    }

    async fn attempt(&self, message: &Message) {
        let mut next = None;
        if let Err(failure) = self.endpoint.post(message, self.clock.now()).await {
            next = next_attempt(message, self.clock.now());
            self.failures.add(1);
            if next.is_none() || self.log.is_due() {
                tracing::warn!(
                    id = message.id,
                    failure,
                    giving_up = next.is_none(),
                    "the webhook did not take a message"
                );
            }
        }
        // If this fails, the lease runs out and the message is sent again.
        let _ = self.notes.run(Attempt { customer: message.customer, id: message.id.clone(), next }).await;
    }
}

/// After 5 seconds, then four times as long each time, up to 6 hours. `None` once three days have passed.
fn next_attempt(message: &Message, now: Micros) -> Option<Micros> {
    let pause = (5 << (2 * (message.attempts - 1).clamp(0, 8))).min(6 * 3600) * SECOND;
    (now - message.created_at < GIVE_UP_AFTER).then_some(now + pause)
}

/// Writes down what became of attempts, on one connection however many there are.
struct Notes(Sql);

impl Worker for Notes {
    type Job = Attempt;
    type Answer = ();
    const STORE: &str = "the database";

    async fn run(&self, attempts: &[Attempt]) -> Result<Vec<()>> {
        in_time(outbox::note(&self.0, attempts)).await.map(|()| vec![(); attempts.len()])
    }

    fn recovery(_: &Error) -> Recovery {
        Recovery::FailBatch
    }
}

#[test]
fn retries_start_after_five_seconds_slow_down_and_end_after_three_days() {
    let mut message =
        Message { customer: 0, id: String::new(), body: String::new(), created_at: 0, attempts: 1, due_at: 0 };
    let mut times = vec![0];
    while let Some(next) = next_attempt(&message, times[times.len() - 1] * SECOND) {
        times.push(next / SECOND);
        message.attempts += 1;
    }
    assert_eq!((&times[..4], times[times.len() - 1] / 86_400), (&[0, 5, 25, 105][..], 3));
}
