//! Time, as Unix microseconds, from a clock that tests can move.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::SystemTime;

/// An instant since the Unix epoch, or a length of time.
pub type Micros = i64;

pub const SECOND: Micros = 1_000_000;
pub const DAY_SECONDS: u32 = 86_400;

/// The system's clock by default.
#[derive(Clone, Default)]
pub struct Clock(Option<Arc<AtomicI64>>);

impl Clock {
    /// A clock that stands at `now` until it is moved.
    pub fn stopped_at(now: Micros) -> Self {
        Self(Some(Arc::new(AtomicI64::new(now))))
    }

    pub fn now(&self) -> Micros {
        self.stopped_time().unwrap_or_else(system_time)
    }

    /// The time of a stopped clock. A store with a clock of its own uses that otherwise.
    pub fn stopped_time(&self) -> Option<Micros> {
        self.0.as_ref().map(|now| now.load(Ordering::Relaxed))
    }

    /// Moves a stopped clock, either way.
    pub fn advance(&self, by: Micros) {
        self.0.as_ref().expect("only a stopped clock is moved").fetch_add(by, Ordering::Relaxed);
    }
}

pub fn system_time() -> Micros {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as Micros
}

/// Whole seconds, rounded up, so that a client that waits as told is not early.
pub fn ceil_seconds(time: Micros) -> i64 {
    (time + SECOND - 1).div_euclid(SECOND)
}
