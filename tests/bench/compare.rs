//! Runs the sides of a comparison in turn, and reports their medians.

use std::fmt;
use std::time::Duration;

use crate::load::Sample;

const ROUNDS: usize = 3;
const WARM_UP: Duration = Duration::from_secs(1);
const ROUND: Duration = Duration::from_secs(4);

/// A name, and what to run for a given time.
pub type Side<'a> = (&'a str, &'a dyn Fn(Duration) -> Sample);

/// Each side's median, figure by figure.
pub fn in_turns(sides: &[Side<'_>]) -> Vec<Sample> {
    let mut samples = vec![Vec::new(); sides.len()];
    for round in 0..=ROUNDS {
        for ((name, run), samples) in sides.iter().zip(&mut samples) {
            if round == 0 {
                run(WARM_UP);
            } else {
                samples.push(run(ROUND));
                eprintln!("      round {round}, {name}: {}", samples[round - 1]);
            }
        }
    }
    let medians = |samples: Vec<Sample>| {
        let of = |figure: fn(&Sample) -> f64| median(samples.iter().map(figure).collect());
        Sample { rate: of(|s| s.rate), p50: of(|s| s.p50), p99: of(|s| s.p99), cpu: of(|s| s.cpu) }
    };
    samples.into_iter().map(medians).collect()
}

pub fn median(mut figures: Vec<f64>) -> f64 {
    figures.sort_by(f64::total_cmp);
    figures[figures.len() / 2]
}

/// The ratio that a figure should reach.
#[derive(Clone, Copy)]
pub enum Target {
    AtLeast(f64),
    AtMost(f64),
}

/// A Markdown table.
#[derive(Default)]
pub struct Report(Vec<[String; 6]>);

impl Report {
    pub fn compare(&mut self, work: &str, unit: &str, ours: f64, (other, theirs): (&str, f64), target: Target) {
        let ratio = ours / theirs;
        let verdict = |met| if met { "met" } else { "MISSED" };
        let target = match target {
            Target::AtLeast(least) => format!("≥ {least}, {}", verdict(ratio >= least)),
            Target::AtMost(most) => format!("≤ {most}, {}", verdict(ratio <= most)),
        };
        self.0.push([
            work.into(),
            figure(ours, unit),
            other.into(),
            figure(theirs, unit),
            format!("{ratio:.2}"),
            target,
        ]);
    }
}

fn figure(value: f64, unit: &str) -> String {
    format!("{value:.*}{unit}", usize::from(value < 100.0))
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "| Work | Snug | Beside | Its figure | Ratio | Target |\n| --- | --: | --- | --: | --: | --- |")?;
        self.0.iter().try_for_each(|row| writeln!(f, "| {} |", row.join(" | ")))
    }
}
