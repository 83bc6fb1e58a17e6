//! Snug's benchmarks. Each figure is a ratio between two sides that take turns in one run, on loopback.
//!
//! `cargo bench` runs them all, and `cargo bench -- WORD` those whose name holds the word.

#![expect(clippy::unwrap_used, reason = "any error fails the run")]

mod chart;
mod grpc;
mod load;
mod meter;
mod peer;
mod report;
mod rest;
mod setup;
mod throttle;
mod turns;

use report::Report;

type Benchmark = fn(&mut Report);

const BENCHMARKS: &[(&str, Benchmark)] = &[
    ("check-rest", throttle::rates::rest),
    ("check-grpc", throttle::rates::grpc),
    ("check-alone", throttle::rates::one_in_flight),
    ("check-in-process", throttle::rates::in_process),
    ("check-floors", throttle::shapes::beside_the_floors),
    ("check-shapes", throttle::shapes::with_keys_and_on_a_cluster),
    ("check-exact", throttle::shapes::two_replicas),
    ("check-growth", throttle::growth::a_million_buckets),
    ("kinds-rates", throttle::kinds::rates),
    ("kinds-release", throttle::kinds::beside_the_release),
    ("kinds-activity", throttle::kinds::activity_memory),
    ("client-coalescing", throttle::client::coalescing),
    ("client-key", throttle::client::with_a_key),
    ("meter-single", meter::rates::single_calls),
    ("meter-batch", meter::rates::batches),
    ("meter-check", meter::rates::checks),
    ("meter-replicas", meter::rates::two_replicas),
    ("meter-growth", meter::growth::ten_million_events),
    ("retention-ingest", meter::retention::ingest_while_dropping),
    ("retention-disk", meter::retention::disk),
    ("citus-cpu", meter::citus::cpu_for_an_event),
    ("billing-ingest", meter::billing::through_a_wallet),
    ("billing-price-list", meter::price_list::beside_one_rule),
    ("billing-close", meter::billing::close_a_month),
    ("subscriptions", meter::subscriptions::a_hundred_thousand),
    ("customers", meter::customers::a_hundred_thousand),
    ("admit-calls", meter::admission::two_calls_for_five),
    ("admit-keys", meter::admission::a_million_keys),
    ("history-close", meter::history::the_hundredth_close),
    ("history-event", meter::history::three_years),
    ("meter-release", meter::release::ingest_rates),
    ("meter-upgrade", meter::release::upgrade),
];

fn main() {
    snug_base::tls::init();
    let words: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let wanted = |name: &str| words.is_empty() || words.iter().any(|word| name.contains(word));
    let chosen: Vec<_> = BENCHMARKS.iter().filter(|(name, _)| wanted(name)).collect();
    assert!(!chosen.is_empty(), "choose from {:?}", BENCHMARKS.iter().map(|(name, _)| name).collect::<Vec<_>>());
    for variable in [peer::LIMITADOR, peer::THROTTLECRAB].into_iter().filter(|name| std::env::var_os(name).is_none()) {
        eprintln!("{variable} is not set, so that peer's figures are left out.");
    }

    let mut report = Report::default();
    for (number, (name, benchmark)) in (1..).zip(&chosen) {
        eprintln!("[{number}/{}] {name}", chosen.len());
        benchmark(&mut report);
    }
    print!("\n{report}");
    let chart = concat!(env!("CARGO_TARGET_TMPDIR"), "/speed.svg");
    std::fs::write(chart, chart::draw(&report)).unwrap();
    eprintln!("\nThe chart is at {chart}");
}
