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
    ("check-grpc", throttle::rates::grpc),
    ("check-alone", throttle::rates::one_in_flight),
    ("check-rest", throttle::rates::rest),
    ("check-in-process", throttle::rates::in_process),
    ("check-floors", throttle::shapes::beside_the_floors),
    ("check-shapes", throttle::shapes::other_deployments),
    ("check-exact", throttle::shapes::two_replicas),
    ("check-growth", throttle::growth::a_million_buckets),
    ("meter-single", meter::rates::single_calls),
    ("meter-batch", meter::rates::batches),
    ("meter-growth", meter::growth::ten_million_events),
    ("meter-release", meter::release::ingest_rates),
    ("meter-upgrade", meter::release::upgrade),
];

fn main() {
    snug_runtime::tls::init();
    let words: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let wanted = |name: &str| words.is_empty() || words.iter().any(|word| name.contains(word));
    let chosen: Vec<_> = BENCHMARKS.iter().filter(|(name, _)| wanted(name)).collect();
    assert!(!chosen.is_empty(), "choose from {:?}", BENCHMARKS.iter().map(|(name, _)| name).collect::<Vec<_>>());
    if peer::binary().is_none() {
        eprintln!("LIMITADOR_BIN is not set, so Limitador's figures are left out.");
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
