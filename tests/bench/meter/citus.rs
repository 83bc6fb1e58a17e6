//! What an event costs Citus's coordinator and its workers. Two cores can show that, but no speed-up.

use snug_testkit::{Postgres, has_citus};

use super::Meter;
use crate::load::family_cpu_micros;
use crate::report::Report;
use crate::report::Target::{self, AtMost};
use crate::setup::BINARY;
use crate::turns::in_turns;

/// So far.
struct Spent {
    events: f64,
    /// Microseconds: the coordinator's, and then each worker's.
    cpu: Vec<f64>,
}

impl Spent {
    fn by(meter: &Meter) -> Self {
        let cpu = meter.postgres().nodes().map(|node| family_cpu_micros(node.process.id())).collect();
        Self { events: meter.sent.get() as f64, cpu }
    }

    fn for_each_event_since(&self, before: &Self) -> Vec<f64> {
        self.cpu.iter().zip(&before.cpu).map(|(now, then)| (now - then) / (self.events - before.events)).collect()
    }
}

pub fn cpu_for_an_event(report: &mut Report) {
    if !has_citus() {
        return;
    }
    let start =
        |workers| Meter::served(BINARY, Postgres::citus(workers), |deployment| vec![deployment.serve(&[], &[])]);
    let mut meters = [1, 2].map(start);
    for in_flight in [4, 16] {
        meters.iter_mut().for_each(|meter| meter.batches_in_flight = in_flight);
        let ([one, two], now) = (&meters, |_| String::new());
        let before = [one, two].map(Spent::by);
        let [alone, shared] =
            in_turns([("one", &|time| one.batches(time, now)), ("two", &|time| two.batches(time, now))]);
        let [one, two] = [0, 1].map(|side| Spent::by(&meters[side]).for_each_event_since(&before[side]));

        let work = format!("The workers' CPU for an event, two workers, {in_flight} batches in flight");
        report.add(&work, " µs", two[1] + two[2], ("one worker", one[1]), AtMost(1.2));
        report.add(
            "… the busier worker's",
            " µs",
            two[1].max(two[2]),
            ("the other's", two[1].min(two[2])),
            AtMost(1.1),
        );
        report.add("… the coordinator's", " µs", two[0], ("one worker", one[0]), Target::None);
        report.add("… Snug's", " µs", shared.cpu, ("one worker", alone.cpu), Target::None);
    }
}
