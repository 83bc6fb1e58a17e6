//! Bounds the memory of a listener's connections. Nothing says whose a connection is, so a newcomer is never refused:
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
/// Of each [`Stream`] kind, on one connection.
const STREAMS: usize = 32;

/// The kinds of stream that need no token. Each has its own places, so that a gateway's relays cannot fail its probes.
#[derive(Clone, Copy)]
pub(super) enum Stream {
    Probe,
    Relay,
}

pub(super) struct Seats {
    taken: Mutex<Taken>,
    opened: Instant,
    evictions: BoundCounter<u64>,
}

#[derive(Default)]
struct Taken {
    seats: HashMap<u64, Weighed>,
    bytes: usize,
    arrivals: u64,
}

struct Weighed {
    seat: Seat,
    bytes: usize,
}

/// A connection's place, and an extension of each request that comes on it.
#[derive(Clone)]
pub struct Seat(Arc<State>);

struct State {
    seats: Arc<Seats>,
    number: u64,
    /// When a request last began or ended, in milliseconds since the listener opened.
    used_at: AtomicU64,
    requests: AtomicUsize,
    streams: [Arc<Semaphore>; 2],
    evicted: AtomicBool,
    waker: AtomicWaker,
}

/// A request that was admitted is under way on the connection.
pub(super) struct Busy(Seat);

/// Memory that the connection answers for, because no caller does.
pub(super) struct Weight {
    seat: Seat,
    bytes: usize,
}

impl Seats {
    pub fn new(listener: &'static str) -> Arc<Self> {
        let help = "Connections closed to make room for others";
        let evictions = snug_telemetry::counter("snug_connections_evicted", help, &[("listener", listener)]);
        Arc::new(Self { taken: Mutex::default(), opened: Instant::now(), evictions })
    }

    pub fn take(self: &Arc<Self>) -> Seat {
        let mut taken = self.taken();
        taken.arrivals += 1;
        let number = taken.arrivals;
        let seat = Seat(Arc::new(State {
            seats: self.clone(),
            number,
            used_at: self.now().into(),
            requests: 0.into(),
            streams: [(); 2].map(|()| Arc::new(Semaphore::new(STREAMS))),
            evicted: false.into(),
            waker: AtomicWaker::new(),
        }));
        taken.seats.insert(number, Weighed { seat: seat.clone(), bytes: 0 });
        seat
    }

    pub fn make_room(&self) {
        self.evict(&mut self.taken());
    }

    /// Frees a sixteenth, so that the sorting is seldom done.
    fn evict(&self, taken: &mut Taken) {
        let now = self.now();
        let goal = taken.bytes.min(MAX_BYTES) / 16 * 15;
        let mut order: Vec<_> = taken.seats.iter().map(|(&number, seat)| (seat.waste(now), number)).collect();
        order.sort_unstable();
        while taken.bytes > goal
            && let Some(Seat(state)) = order.pop().and_then(|(_, number)| taken.remove(number))
        {
            state.evicted.store(true, SeqCst);
            state.waker.wake();
            self.evictions.add(1);
        }
    }

    fn now(&self) -> u64 {
        self.opened.elapsed().as_millis() as u64
    }

    fn taken(&self) -> MutexGuard<'_, Taken> {
        self.taken.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Taken {
    fn remove(&mut self, number: u64) -> Option<Seat> {
        let Weighed { seat, bytes } = self.seats.remove(&number)?;
        self.bytes -= bytes;
        Some(seat)
    }
}

impl Weighed {
    /// Its bytes, times how long it has had them to no purpose. Time spent on a request counts for little.
    fn waste(&self, now: u64) -> u64 {
        let Seat(state) = &self.seat;
        let waited = now.saturating_sub(state.used_at.load(Relaxed));
        let waited = if state.requests.load(Relaxed) > 0 { waited / 8 } else { waited };
        (waited + 10) * self.bytes as u64
    }
}

impl Seat {
    pub(super) fn busy(&self) -> Busy {
        self.0.requests.fetch_add(1, Relaxed);
        self.touch();
        Busy(self.clone())
    }

    pub(super) fn weigh(&self, bytes: usize) -> Weight {
        self.grow(bytes);
        Weight { seat: self.clone(), bytes }
    }

    /// One of the connection's few places for streams that need no token.
    pub(super) fn public_stream(&self, kind: Stream) -> Option<OwnedSemaphorePermit> {
        self.0.streams[kind as usize].clone().try_acquire_owned().ok().filter(|_| !self.is_evicted())
    }

    /// Adds memory that lasts as long as the connection.
    pub(super) fn grow(&self, bytes: usize) {
        let mut taken = self.0.seats.taken();
        let Some(own) = taken.seats.get_mut(&self.0.number) else { return };
        own.bytes += bytes;
        taken.bytes += bytes;
        if taken.bytes > MAX_BYTES {
            self.0.seats.evict(&mut taken);
        }
    }

    pub(super) fn is_evicted(&self) -> bool {
        self.0.evicted.load(SeqCst)
    }

    pub(super) fn wake_when_evicted(&self, waker: &Waker) {
        self.0.waker.register(waker);
    }

    pub(super) fn leave(&self) {
        self.0.seats.taken().remove(self.0.number);
    }

    fn touch(&self) {
        self.0.used_at.store(self.0.seats.now(), Relaxed);
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        let Self(seat) = self;
        seat.touch();
        seat.0.requests.fetch_sub(1, Relaxed);
    }
}

impl Drop for Weight {
    fn drop(&mut self) {
        let mut taken = self.seat.0.seats.taken();
        if let Some(own) = taken.seats.get_mut(&self.seat.0.number) {
            own.bytes -= self.bytes;
            taken.bytes -= self.bytes;
        }
    }
}
