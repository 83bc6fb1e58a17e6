//! The figures of a run, as a Markdown table.

use std::fmt;

/// What a row should reach.
#[derive(Clone, Copy)]
pub enum Target {
    None,
    /// Of the ratio.
    AtLeast(f64),
    /// Of the ratio.
    AtMost(f64),
    /// Of Snug's own figure.
    Within(f64),
}

/// A figure that was not measured is not a number.
pub struct Row {
    pub work: String,
    pub unit: &'static str,
    pub ours: f64,
    pub beside: &'static str,
    pub theirs: f64,
    pub target: Target,
}

#[derive(Default)]
pub struct Report(pub Vec<Row>);

impl Report {
    pub fn add(&mut self, work: &str, unit: &'static str, ours: f64, beside: (&'static str, f64), target: Target) {
        self.0.push(Row { work: work.into(), unit, ours, beside: beside.0, theirs: beside.1, target });
    }
}

impl Row {
    fn verdict(&self) -> String {
        let ratio = self.ours / self.theirs;
        let (target, met) = match self.target {
            Target::Within(most) => (format!("≤ {}", figure(most, self.unit)), self.ours <= most),
            Target::AtLeast(least) if !ratio.is_nan() => (format!("≥ {least}"), ratio >= least),
            Target::AtMost(most) if !ratio.is_nan() => (format!("≤ {most}"), ratio <= most),
            _ => return String::new(),
        };
        format!("{target}, {}", if met { "met" } else { "MISSED" })
    }
}

/// With commas between the thousands.
pub fn figure(value: f64, unit: &str) -> String {
    match value {
        _ if value.is_nan() => "–".into(),
        ..100.0 => format!("{value:.1}{unit}"),
        _ => format!("{}{unit}", indicatif::HumanCount(value.round() as u64)),
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "| Work | Snug | Beside | Its figure | Ratio | Target |\n| --- | --: | --- | --: | --: | --- |")?;
        for row @ Row { work, unit, ours, beside, theirs, .. } in &self.0 {
            let ratio = if (ours / theirs).is_nan() { "–".into() } else { format!("{:.2}", ours / theirs) };
            let ours = figure(*ours, unit);
            let theirs = figure(*theirs, unit);
            writeln!(f, "| {work} | {ours} | {beside} | {theirs} | {ratio} | {} |", row.verdict())?;
        }
        Ok(())
    }
}
