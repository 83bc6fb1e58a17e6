//! Buffers events, and sends them in batches. Each ends up stored, or in the callback.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use tokio::sync::watch;

use crate::background::Background;
use crate::error::{Error, Result};
use crate::id::check_user;
use crate::link::new_key;
use crate::lock;
use crate::proto::meter::{Event, EventResult, EventStatus, IngestRequest};

const MAX_BATCH: usize = 1000;

/// Why an event was not stored. It has its key and its time, so it is safe to record again.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Undelivered {
    #[error("the buffer is full")]
    BufferFull,
    #[error("the client was closed")]
    Closed,
    #[error("{}: {}", .0.status().as_str_name(), if .0.msg.is_empty() { &.0.reason } else { &.0.msg })]
    Rejected(Box<EventResult>),
    #[error(transparent)]
    Failed(Error),
}

pub(crate) type Callback = Box<dyn Fn(Event, Undelivered) + Send + Sync>;

pub(crate) struct Recorder {
    pub background: Arc<Background>,
    capacity: usize,
    callback: Callback,
    buffer: Mutex<Buffer>,
    /// How many of the events that were taken have met their end.
    settled: watch::Sender<u64>,
}

#[derive(Default)]
struct Buffer {
    /// The batch on its way is still at the front, so that the callback gets it if its sender is abandoned.
    events: VecDeque<Event>,
    taken: u64,
    closed: bool,
}

/// Closes the recorder if it is dropped before it has emptied the buffer.
struct Sender(Option<Arc<Recorder>>);

impl Recorder {
    pub fn new(background: Arc<Background>, capacity: usize, callback: Callback) -> Arc<Self> {
        Arc::new(Self { background, capacity, callback, buffer: Mutex::default(), settled: watch::Sender::new(0) })
    }

    pub fn record(self: &Arc<Self>, mut event: Event) {
        if event.idempotency_key.is_empty() {
            event.idempotency_key = new_key();
        }
        if event.timestamp.is_empty() {
            event.timestamp = now();
        }
        if let Err(error) = check_user(&event.user_id) {
            return self.give_up(event, Undelivered::Failed(error));
        }
        let mut buffer = lock(&self.buffer);
        if buffer.closed || buffer.events.len() >= self.capacity {
            let why = if buffer.closed { Undelivered::Closed } else { Undelivered::BufferFull };
            drop(buffer);
            return self.give_up(event, why);
        }
        buffer.events.push_back(event);
        buffer.taken += 1;
        // A sender runs for as long as the buffer holds anything.
        if buffer.events.len() == 1 {
            drop(buffer);
            self.background.spawn(Sender(Some(self.clone())).run());
        }
    }

    /// Goes round the buffer, which they might not fit. Returns how many went to the callback.
    pub async fn send_now(&self, events: &[Event]) -> usize {
        let mut lost = 0;
        for batch in events.chunks(MAX_BATCH) {
            let failures = self.deliver(batch.to_vec()).await;
            lost += failures.len();
            failures.into_iter().for_each(|(event, why)| self.give_up(event, why));
        }
        lost
    }

    /// Ends when all that has been recorded so far is settled.
    pub async fn settle(&self) {
        let taken = lock(&self.buffer).taken;
        _ = self.settled.subscribe().wait_for(|&settled| settled >= taken).await;
    }

    /// Gives up on what is left, and takes no more.
    pub fn close(&self) {
        let mut buffer = lock(&self.buffer);
        buffer.closed = true;
        let left = std::mem::take(&mut buffer.events);
        self.settled.send_replace(buffer.taken);
        drop(buffer);
        left.into_iter().for_each(|event| self.give_up(event, Undelivered::Closed));
    }

    async fn drain(&self) {
        loop {
            let batch: Vec<_> = lock(&self.buffer).events.iter().take(MAX_BATCH).cloned().collect();
            let count = batch.len();
            let failures = self.deliver(batch).await;
            let is_last = {
                let mut buffer = lock(&self.buffer);
                if buffer.closed {
                    return;
                }
                buffer.events.drain(..count);
                buffer.events.is_empty()
            };
            failures.into_iter().for_each(|(event, why)| self.give_up(event, why));
            self.settled.send_modify(|settled| *settled += count as u64);
            if is_last {
                return;
            }
        }
    }

    /// Returns those that were not stored.
    async fn deliver(&self, mut events: Vec<Event>) -> Vec<(Event, Undelivered)> {
        match self.ingest(&events).await {
            Ok(results) => {
                let is_stored = |status| matches!(status, EventStatus::Accepted | EventStatus::Duplicate);
                let rejected = events.into_iter().zip(results).filter(|(_, result)| !is_stored(result.status()));
                rejected.map(|(event, result)| (event, Undelivered::Rejected(result.into()))).collect()
            }
            // One event can get its batch refused, so halves are tried until it is alone.
            Err(Error::Refused { code, .. }) if events.len() > 1 && code != "unauthorized" => {
                let later = events.split_off(events.len() / 2);
                let mut failures = Box::pin(self.deliver(events)).await;
                failures.extend(Box::pin(self.deliver(later)).await);
                failures
            }
            Err(error) => events.into_iter().map(|event| (event, Undelivered::Failed(error.clone()))).collect(),
        }
    }

    async fn ingest(&self, events: &[Event]) -> Result<Vec<EventResult>> {
        let request = || IngestRequest { events: events.to_vec(), ..Default::default() };
        let link = &self.background.link;
        Ok(link.persist(|| async { link.meter().ingest(request()).await }).await?.results)
    }

    /// A callback that panics must not stop the sender.
    fn give_up(&self, event: Event, why: Undelivered) {
        _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| (self.callback)(event, why)));
    }
}

impl Sender {
    async fn run(mut self) {
        if let Some(recorder) = &self.0 {
            recorder.drain().await;
        }
        self.0 = None;
    }
}

impl Drop for Sender {
    fn drop(&mut self) {
        if let Some(recorder) = &self.0 {
            recorder.close();
        }
    }
}

/// In RFC 3339.
pub(crate) fn now() -> String {
    prost_types::Timestamp::from(SystemTime::now()).to_string()
}
