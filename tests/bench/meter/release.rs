//! The meter beside the last release, whose binary is in `RELEASED_BINARY`.

use std::cell::Cell;
use std::time::{Duration, Instant};

use super::{BATCH_USERS, Meter, ingest};
use crate::load::Sample;
use crate::report::{Report, Target};
use crate::setup::{RELEASE, released};
use crate::turns::in_short_turns;

const LAST_INDEX_IS_BUILT: &str =
    "SELECT indisvalid FROM pg_index WHERE indexrelid = to_regclass('meter_reservations_by_user_and_time')";

pub fn ingest_rates(report: &mut Report) {
    let Some(binary) = released() else { return };
    let mut compare = |work: &str, load: fn(&Meter, Duration) -> Sample| {
        let old = Meter::of(&binary);
        let new = Meter::start();
        let [old, new] = in_short_turns([(RELEASE, &|time| load(&old, time)), ("today's", &|time| load(&new, time))]);
        report.add(work, "/s", new.rate, (RELEASE, old.rate), Target::AtLeast(0.95));
    };
    compare("Single-event ingest, 10,000 users", |meter, time| meter.single_events(10_000, time));
    compare("Single-event ingest, one user", |meter, time| meter.single_events(1, time));
    compare("Ingest in batches of 1,000, events", |meter, time| meter.batches(time, |_| String::new()));
}

/// Today's binary migrates the release's database, and takes events, none of which may fail, while it builds the indexes.
pub fn upgrade(report: &mut Report) {
    let Some(binary) = released() else { return };
    let mut meter = Meter::of(&binary).with_a_month_of(10_000_000);
    let size = |meter: &Meter| meter.postgres().sql("SELECT pg_database_size('postgres') / 1e9").parse().unwrap();
    let size_before: f64 = size(&meter);
    let calm = Instant::now();
    let before = meter.trickle(|| calm.elapsed() < Duration::from_secs(10));

    let started = Instant::now();
    meter.snug.upgrade();
    let ready = started.elapsed();
    let during = meter.trickle(|| {
        assert!(started.elapsed() < Duration::from_secs(1200), "the indexes were not built");
        meter.postgres().sql(LAST_INDEX_IS_BUILT) != "t"
    });
    let indexed = started.elapsed();
    let nothing = ("", f64::NAN);
    report.add("An upgrade at 10 million events: until ready", " s", ready.as_secs_f64(), nothing, Target::None);
    report.add("… until indexed", " s", indexed.as_secs_f64(), nothing, Target::None);
    report.add("… ingest meanwhile", "/s", during.rate, ("before it", before.rate), Target::None);
    report.add("… its slowest call", " ms", during.slowest_ms, ("before it", before.slowest_ms), Target::None);
    report.add("… the database", " GB", size(&meter), ("before it", size_before), Target::None);
}

struct Trickle {
    rate: f64,
    slowest_ms: f64,
}

impl Meter {
    /// Single events from a few callers, for as long as `go_on` holds.
    fn trickle(&self, go_on: impl Fn() -> bool) -> Trickle {
        let started = Instant::now();
        let sent_before = self.sent.get();
        let slowest = Cell::new(Duration::ZERO);
        while go_on() {
            self.snug.host.load_grpc(8, Duration::from_secs(1), async |caller, _| {
                let sent = Instant::now();
                ingest(caller, vec![self.event(BATCH_USERS)]).await;
                slowest.update(|slowest| slowest.max(sent.elapsed()));
            });
        }
        let rate = (self.sent.get() - sent_before) as f64 / started.elapsed().as_secs_f64();
        Trickle { rate, slowest_ms: slowest.get().as_secs_f64() * 1e3 }
    }
}
