//! Snug's benchmarks. Each figure is a ratio between two sides that take turns in one run, on loopback.
//!
//! `cargo bench` runs them all, and `cargo bench -- WORD` those whose name holds the word.

#![expect(clippy::unwrap_used, reason = "any error fails the run")]

mod compare;
mod load;
mod meter;
mod peer;
mod rest;
mod setup;
mod throttle;

use compare::Report;

type Benchmark = fn(&mut Report);

const BENCHMARKS: &[(&str, Benchmark)] = &[
    ("health", throttle::check_beside_health),
    ("peer-redis", throttle::beside_the_peer_on_redis),
    ("peer-memory", throttle::beside_the_peer_in_memory),
    ("ingest", meter::ingest_beside_the_plain_way),
];

fn main() {
    snug_runtime::tls::init();
    let words: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let chosen: Vec<_> = BENCHMARKS
        .iter()
        .filter(|(name, _)| words.is_empty() || words.iter().any(|word| name.contains(word)))
        .collect();
    assert!(
        !chosen.is_empty(),
        "the benchmarks are: {:?}",
        BENCHMARKS.iter().map(|(name, _)| name).collect::<Vec<_>>()
    );
    let mut report = Report::default();
    for (number, (name, run)) in chosen.iter().enumerate() {
        eprintln!("[{}/{}] {name}", number + 1, chosen.len());
        run(&mut report);
    }
    println!("\n{report}");
}
