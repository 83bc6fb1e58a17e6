//! The meter beside the last release, whose binary is in `RELEASED_BINARY`.

use std::time::{Duration, Instant};

use super::Meter;
use crate::load::Sample;
use crate::report::{Report, Target};
use crate::setup::{RELEASE, released};
use crate::turns::in_short_turns;

pub fn ingest_rates(report: &mut Report) {
    let Some(binary) = released() else { return };
    let mut compare = |work: &str, load: fn(&Meter, Duration) -> Sample| {
        let old = Meter::of(&binary);
        let new = Meter::start();
        let [old, new] = in_short_turns([(RELEASE, &|time| load(&old, time)), ("today's", &|time| load(&new, time))]);
        report.add(work, "/s", new.rate, (RELEASE, old.rate), Target::AtLeast(1.0));
    };
    compare("Single-event ingest, 10,000 users", |meter, time| meter.single_events(10_000, time));
    compare("Single-event ingest, one user", |meter, time| meter.single_events(1, time));
    compare("Ingest in batches of 1,000, events", |meter, time| meter.batches(time, |_| String::new()));
    compare("Reserve and commit, calls, 10,000 users", |meter, time| meter.reservations(10_000, time));
    compare("Reserve and commit, calls, one user", |meter, time| meter.reservations(1, time));
}

/// Today's binary migrates the release's database. As in every run, its usage must then hold each event once.
pub fn upgrade(report: &mut Report) {
    let Some(binary) = released() else { return };
    let mut meter = Meter::of(&binary).with_a_month_of(10_000_000);
    let size = |meter: &Meter| meter.postgres().sql("SELECT pg_database_size('postgres') / 1e9").parse().unwrap();
    let size_before: f64 = size(&meter);
    let started = Instant::now();
    meter.snug.upgrade();
    let took = started.elapsed().as_secs_f64();
    report.add("An upgrade at 10 million events", " s", took, ("", f64::NAN), Target::None);
    report.add("… the database", " GB", size(&meter), ("before it", size_before), Target::None);
}
