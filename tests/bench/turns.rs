//! Runs the sides of a comparison in turn, so that the machine's moods fall on all alike.

use std::time::Duration;

use crate::load::Sample;

const WARM_UP: Duration = Duration::from_secs(1);
const EACH_SIDE: Duration = Duration::from_secs(10);
pub const SHORT_ROUNDS: u32 = 41;

/// A name, and what to run for a given time.
pub type Side<'a> = (&'a str, &'a dyn Fn(Duration) -> Sample);

/// Each side's median, figure by figure.
pub fn in_turns<const N: usize>(sides: [Side<'_>; N]) -> [Sample; N] {
    in_rounds(5, sides)
}

/// For sides that differ by less than the machine does from one second to the next.
pub fn in_short_turns<const N: usize>(sides: [Side<'_>; N]) -> [Sample; N] {
    in_rounds(SHORT_ROUNDS, sides)
}

fn in_rounds<const N: usize>(rounds: u32, sides: [Side<'_>; N]) -> [Sample; N] {
    sides.iter().for_each(|(_, run)| _ = run(WARM_UP));
    let mut samples = [const { Vec::new() }; N];
    for round in 1..=rounds {
        for ((name, run), samples) in sides.iter().zip(&mut samples) {
            let sample = run(EACH_SIDE / rounds);
            if !sample.rate.is_nan() {
                eprintln!("      round {round} of {rounds}, {name}: {sample}");
            }
            samples.push(sample);
        }
    }
    samples.map(|samples| {
        let of = |figure: fn(&Sample) -> f64| median(samples.iter().map(figure).collect());
        Sample { rate: of(|s| s.rate), p50: of(|s| s.p50), p99: of(|s| s.p99), cpu: of(|s| s.cpu) }
    })
}

fn median(mut figures: Vec<f64>) -> f64 {
    figures.sort_by(f64::total_cmp);
    figures[figures.len() / 2]
}
