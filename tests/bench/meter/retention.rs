//! What dropping old events costs ingest, and whether their space is used again.

use std::cell::RefCell;
use std::time::Duration;

use snug_testkit::{Postgres, until};

use super::{BATCH, Meter};
use crate::load::Until;
use crate::report::Report;
use crate::report::Target::{AtLeast, AtMost};
use crate::setup::BINARY;
use crate::turns::in_turns;

const DAY_SECONDS: u64 = 86_400;
/// The default of `METER_MAX_EVENT_AGE_DAYS`.
const LEAST_DAYS: u64 = 35;

impl Meter {
    fn days_ago(&self, days: u64, events: u64) {
        let start = jiff::Timestamp::now().as_second() as u64 - days * DAY_SECONDS;
        let batches = events / BATCH;
        // They leave the day's last hours empty, so that it is dropped whole.
        self.batches(Until::Calls(batches), |number| (start + number * DAY_SECONDS * 9 / 10 / batches).to_string());
    }

    fn retain(&self, days: u64) {
        self.snug.cli(&format!("meter update-metric --name bench --retain-days {days}"));
    }

    fn dropped(&self) -> f64 {
        self.snug.servers[0].metric("snug_meter_dropped_total")
    }
}

pub fn ingest_while_dropping(report: &mut Report) {
    const OLD: u64 = 1_000_000;
    let [mut alone, mut dropping] = [(); 2].map(|()| Meter::start());
    for meter in [&alone, &dropping] {
        meter.days_ago(100, OLD);
        meter.postgres().sql("VACUUM ANALYZE");
    }
    dropping.retain(LEAST_DAYS);
    until(60, "the drop begins", || dropping.dropped() > 0.0);

    // A server is paused between its turns, or the drop would slow the other side too.
    let [alone_rate, dropping_rate] = {
        let turn = |meter: &RefCell<&mut Meter>, time: Duration| {
            let mut meter = meter.borrow_mut();
            meter.snug.servers[0].process.signal("CONT");
            let (before, began) = (meter.dropped(), std::time::Instant::now());
            let sample = meter.batches(time, |_| String::new());
            eprintln!("      dropped {:.0}/s", (meter.dropped() - before) / began.elapsed().as_secs_f64());
            assert!(meter.dropped() < OLD as f64, "the drop must last as long as the turns");
            meter.snug.servers[0].process.signal("STOP");
            sample
        };
        let sides = [&mut alone, &mut dropping].map(RefCell::new);
        in_turns([("alone", &|time| turn(&sides[0], time)), ("dropping", &|time| turn(&sides[1], time))])
            .map(|it| it.rate)
    };
    [&mut alone, &mut dropping].into_iter().for_each(|meter| meter.snug.servers[0].process.signal("CONT"));
    report.add(
        "Ingest in batches, while old events are dropped",
        "/s",
        dropping_rate,
        ("ingest alone", alone_rate),
        AtLeast(0.8),
    );
}

/// The days are past ones. `retain_days` falls by one with each, which moves the horizon as a day's passing would.
pub fn disk(report: &mut Report) {
    const PERIOD_DAYS: u64 = 8;
    const EVENTS_A_DAY: u64 = 25_000;
    const SIZE: &str = "SELECT sum(pg_total_relation_size(oid)) / 1048576 FROM pg_class \
        WHERE relkind = 'r' AND relname LIKE 'meter%' AND relname NOT IN ('meter_rollups', 'meter_days')";
    // A day takes seconds here, so autovacuum must look as often.
    let postgres = Postgres::with_options(&["--autovacuum_naptime=1s", "--autovacuum_vacuum_cost_delay=0"]);
    let meter = Meter::served(BINARY, postgres, |deployment| vec![deployment.serve(&[], &[])]);
    let mut sizes: Vec<f64> = Vec::new();
    for day in 1..=5 * PERIOD_DAYS {
        let age = LEAST_DAYS + 5 * PERIOD_DAYS - day;
        meter.days_ago(age + 1, EVENTS_A_DAY);
        meter.retain(age + PERIOD_DAYS);
        let due = day.saturating_sub(PERIOD_DAYS) * EVENTS_A_DAY;
        until(60, "the oldest day is dropped", || meter.dropped() == due as f64);
        if day % PERIOD_DAYS == 0 {
            sizes.push(meter.postgres().sql(SIZE).parse().unwrap());
            eprintln!("      after each period, MiB: {sizes:.0?}");
        }
    }
    report.add("Disk after five retention periods, sums aside", " MiB", sizes[4], ("after two", sizes[1]), AtMost(1.2));
}
