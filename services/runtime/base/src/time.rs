//! Time, as Unix microseconds, from a clock that tests can move.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::{Instant, SystemTime};

/// An instant since the Unix epoch, or a length of time.
pub type Micros = i64;

pub const SECOND: Micros = 1_000_000;
pub const DAY_SECONDS: u32 = 86_400;

/// The system's clock by default.
#[derive(Clone, Default)]
pub struct Clock(Source);

#[derive(Clone, Default)]
enum Source {
    #[default]
    System,
    Stopped(Arc<AtomicI64>),
    Synced(Arc<SyncedTime>),
}

impl Clock {
    /// A clock that stands at `now` until it is moved.
    pub fn stopped_at(now: Micros) -> Self {
        Self(Source::Stopped(Arc::new(AtomicI64::new(now))))
    }

    pub fn synced(to: Arc<SyncedTime>) -> Self {
        Self(Source::Synced(to))
    }

    pub fn now(&self) -> Micros {
        match &self.0 {
            Source::System => system_time(),
            Source::Stopped(now) => now.load(Ordering::Relaxed),
            Source::Synced(time) => time.time_at(Instant::now()),
        }
    }

    /// The time of a stopped clock. A store with a clock of its own uses that otherwise.
    pub fn stopped_time(&self) -> Option<Micros> {
        matches!(self.0, Source::Stopped(_)).then(|| self.now())
    }

    /// Moves a stopped clock, either way.
    pub fn advance(&self, by: Micros) {
        let Source::Stopped(now) = &self.0 else { panic!("only a stopped clock is moved") };
        now.fetch_add(by, Ordering::Relaxed);
    }
}

/// Another machine's time, carried on between readings by a clock that no one can set.
pub struct SyncedTime {
    origin: Instant,
    time_at_origin: AtomicI64,
}

impl SyncedTime {
    pub fn starting_at(now: Micros) -> Self {
        Self { origin: Instant::now(), time_at_origin: now.into() }
    }

    fn time_at(&self, instant: Instant) -> Micros {
        self.time_at_origin.load(Ordering::Relaxed) + (instant - self.origin).as_micros() as Micros
    }

    /// `theirs` was read at some point of `trip`. The clock moves only as far as that proves it wrong, so a slow trip
    /// never makes it worse.
    pub fn correct(&self, theirs: Micros, trip: Range<Instant>) {
        let behind = (theirs - self.time_at(trip.end)).max(0);
        let ahead = (self.time_at(trip.start) - theirs).max(0);
        self.time_at_origin.fetch_add(behind - ahead, Ordering::Relaxed);
    }
}

pub fn system_time() -> Micros {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as Micros
}

/// Whole seconds, rounded up, so that a client that waits as told is not early.
pub fn ceil_seconds(time: Micros) -> i64 {
    (time + SECOND - 1).div_euclid(SECOND)
}

#[test]
fn a_synced_clock_moves_only_as_far_as_a_reading_proves_it_wrong() {
    let clock = SyncedTime::starting_at(1000);
    let trip = || clock.origin..clock.origin + std::time::Duration::from_micros(100);
    for (theirs, wanted) in [(1050, 1000), (5000, 4900), (4950, 4900), (200, 200)] {
        clock.correct(theirs, trip());
        assert_eq!(clock.time_at(clock.origin), wanted);
    }
}
