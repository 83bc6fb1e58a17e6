//! Bounds the memory of a listener's connections. Nothing says whose a connection is, so a new one is never refused:
//! those that have held the most for the longest are closed instead.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed, Ordering::SeqCst};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::Waker;
use std::time::Instant;

use futures_util::task::AtomicWaker;
use opentelemetry::metrics::BoundCounter;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

const MAX_BYTES: usize = 120 << 20;
/// Of each [`StreamKind`], on one connection.
const MAX_STREAMS: usize = 32;

/// The kinds of stream that need no token. Each is limited apart, so that a gateway's relays cannot fail its probes.
#[derive(Clone, Copy)]
pub(crate) enum StreamKind {
    Probe,
    Relay,
}

pub(crate) struct ConnectionShedder {
    open: Mutex<Connections>,
    started: Instant,
    evictions: BoundCounter<u64>,
}

#[derive(Default)]
struct Connections {
    by_number: HashMap<u64, ConnectionUsage>,
    bytes: usize,
    arrivals: u64,
}

struct ConnectionUsage {
    permit: ConnectionPermit,
    bytes: usize,
}

/// A connection's right to stay open, and an extension of each request that comes on it.
#[derive(Clone)]
pub struct ConnectionPermit(Arc<State>);

struct State {
    shedder: Arc<ConnectionShedder>,
    number: u64,
    /// When a request last began or ended, in milliseconds since the listener opened.
    used_at: AtomicU64,
    requests: AtomicUsize,
    streams: [Arc<Semaphore>; 2],
    evicted: AtomicBool,
    waker: AtomicWaker,
}

/// Marks the connection as in use, while a request that was admitted is under way on it.
pub(crate) struct ActiveRequest(ConnectionPermit);

/// Memory that counts against the connection, because it has no caller to count against.
pub(crate) struct HeldBytes {
    permit: ConnectionPermit,
    bytes: usize,
}

impl ConnectionShedder {
    pub fn new(listener: &'static str) -> Arc<Self> {
        let help = "Connections closed to make room for others";
        let evictions = snug_telemetry::counter("snug_connections_evicted", help, &[("listener", listener)]);
        Arc::new(Self { open: Mutex::default(), started: Instant::now(), evictions })
    }

    pub fn admit(self: &Arc<Self>) -> ConnectionPermit {
        let mut open = self.lock();
        open.arrivals += 1;
        let number = open.arrivals;
        let permit = ConnectionPermit(Arc::new(State {
            shedder: self.clone(),
            number,
            used_at: self.now().into(),
            requests: 0.into(),
            streams: [(); 2].map(|()| Arc::new(Semaphore::new(MAX_STREAMS))),
            evicted: false.into(),
            waker: AtomicWaker::new(),
        }));
        open.by_number.insert(number, ConnectionUsage { permit: permit.clone(), bytes: 0 });
        permit
    }

    pub fn make_room(&self) {
        self.evict(&mut self.lock());
    }

    /// Frees a sixteenth, so that the sorting is seldom done.
    fn evict(&self, open: &mut Connections) {
        let now = self.now();
        let goal = open.bytes.min(MAX_BYTES) / 16 * 15;
        let mut order: Vec<_> = open.by_number.iter().map(|(&number, usage)| (usage.waste(now), number)).collect();
        order.sort_unstable();
        while open.bytes > goal
            && let Some(ConnectionPermit(state)) = order.pop().and_then(|(_, number)| open.remove(number))
        {
            state.evicted.store(true, SeqCst);
            state.waker.wake();
            self.evictions.add(1);
        }
    }

    fn now(&self) -> u64 {
        self.started.elapsed().as_millis() as u64
    }

    fn lock(&self) -> MutexGuard<'_, Connections> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Connections {
    fn remove(&mut self, number: u64) -> Option<ConnectionPermit> {
        let ConnectionUsage { permit, bytes } = self.by_number.remove(&number)?;
        self.bytes -= bytes;
        Some(permit)
    }
}

impl ConnectionUsage {
    /// Its bytes, times how long it has had them to no purpose. Time spent on a request counts for little.
    fn waste(&self, now: u64) -> u64 {
        let ConnectionPermit(state) = &self.permit;
        let waited = now.saturating_sub(state.used_at.load(Relaxed));
        let waited = if state.requests.load(Relaxed) > 0 { waited / 8 } else { waited };
        (waited + 10) * self.bytes as u64
    }
}

impl ConnectionPermit {
    pub(crate) fn begin_request(&self) -> ActiveRequest {
        self.0.requests.fetch_add(1, Relaxed);
        self.touch();
        ActiveRequest(self.clone())
    }

    pub(crate) fn hold(&self, bytes: usize) -> HeldBytes {
        self.grow(bytes);
        HeldBytes { permit: self.clone(), bytes }
    }

    /// One of the connection's few permits for streams that need no token.
    pub(crate) fn anonymous_stream(&self, kind: StreamKind) -> Option<OwnedSemaphorePermit> {
        self.0.streams[kind as usize].clone().try_acquire_owned().ok().filter(|_| !self.is_evicted())
    }

    /// Adds memory that lasts as long as the connection.
    pub(crate) fn grow(&self, bytes: usize) {
        let mut open = self.0.shedder.lock();
        let Some(own) = open.by_number.get_mut(&self.0.number) else { return };
        own.bytes += bytes;
        open.bytes += bytes;
        if open.bytes > MAX_BYTES {
            self.0.shedder.evict(&mut open);
        }
    }

    pub(crate) fn is_evicted(&self) -> bool {
        self.0.evicted.load(SeqCst)
    }

    pub(crate) fn wake_when_evicted(&self, waker: &Waker) {
        self.0.waker.register(waker);
    }

    pub(crate) fn release(&self) {
        self.0.shedder.lock().remove(self.0.number);
    }

    fn touch(&self) {
        self.0.used_at.store(self.0.shedder.now(), Relaxed);
    }
}

impl Drop for ActiveRequest {
    fn drop(&mut self) {
        let Self(permit) = self;
        permit.touch();
        permit.0.requests.fetch_sub(1, Relaxed);
    }
}

impl Drop for HeldBytes {
    fn drop(&mut self) {
        let mut open = self.permit.0.shedder.lock();
        if let Some(own) = open.by_number.get_mut(&self.permit.0.number) {
            own.bytes -= self.bytes;
            open.bytes -= self.bytes;
        }
    }
}
