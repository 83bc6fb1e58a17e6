//! The meter beside the last release, whose binary is in `RELEASED_BINARY`.

use std::cell::Cell;
use std::time::{Duration, Instant};

use snug_testkit::{Deployment, until};

use super::{BATCH_USERS, Meter, ingest};
use crate::load::Sample;
use crate::report::{Report, Target};
use crate::setup::{BINARY, RELEASE, released};
use crate::turns::in_short_turns;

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

/// The release goes on taking events, none of which may fail, while today's binary migrates its database.
pub fn upgrade(report: &mut Report) {
    let Some(binary) = released() else { return };
    let mut meter = Meter::of(&binary).with_a_month_of(10_000_000);
    let size = |meter: &Meter| meter.postgres().sql("SELECT pg_database_size('postgres') / 1e9").parse().unwrap();
    let size_before: f64 = size(&meter);
    let calm = Instant::now();
    let before = meter.trickle(|| calm.elapsed() < Duration::from_secs(10));

    meter.snug.deployment.binary = BINARY.into();
    let deployment = &meter.snug.deployment;
    let (during, took) = std::thread::scope(|scope| {
        let upgrading = scope.spawn(|| start_and_index(deployment));
        (meter.trickle(|| !upgrading.is_finished()), upgrading.join().unwrap())
    });
    let nothing = ("", f64::NAN);
    report.add("An upgrade at 10 million events: until ready", " s", took.ready.as_secs_f64(), nothing, Target::None);
    report.add("… until indexed", " s", took.indexed.as_secs_f64(), nothing, Target::None);
    report.add("… the release's ingest meanwhile", "/s", during.rate, ("before it", before.rate), Target::None);
    report.add("… its slowest call", " ms", during.slowest_ms, ("before it", before.slowest_ms), Target::None);
    report.add("… the database", " GB", size(&meter), ("before it", size_before), Target::None);
}

struct Took {
    ready: Duration,
    indexed: Duration,
}

fn start_and_index(deployment: &Deployment) -> Took {
    let started = Instant::now();
    let _server = deployment.serve(&["meter"], &[]);
    let ready = started.elapsed();
    let last_index =
        "SELECT indisvalid FROM pg_index WHERE indexrelid = to_regclass('meter_reservations_by_user_and_time')";
    until(1200, "the indexes are built", || {
        std::thread::sleep(Duration::from_millis(500));
        deployment.postgres.as_ref().unwrap().sql(last_index) == "t"
    });
    Took { ready, indexed: started.elapsed() }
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
