//! Notices a row of totals, which would count the others a second time.

use anyhow::{Error, Result, anyhow, ensure};

use super::row::{Row, starts_with_digit, unmarked};

const WORDS: [&str; 4] = ["total", "totals", "subtotal", "grand_total"];
/// A program that sums floats is off by less than this share.
const TOLERANCE: f64 = 1e-12;

/// The first of these values that is no number or time, if it is like `Total:`, `ada total` or `Sum`.
pub fn label<'a>(values: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let text = first_text(values)?;
    let folded = text.trim_end_matches(':').to_lowercase();
    let words: Vec<_> = folded.split([' ', '-']).collect();
    let is_label =
        folded == "sum" || [words.first(), words.last()].into_iter().flatten().any(|word| WORDS.contains(word));
    is_label.then_some(text)
}

fn first_text<'a>(values: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    values.map(|value| unmarked(value).trim()).find(|value| !value.is_empty() && !starts_with_digit(value))
}

#[derive(Default)]
pub struct Totals {
    all: Sum,
    since_last_total: Sum,
    /// That of the row before. One that rows share is a value.
    last_label: Option<String>,
}

#[derive(Default)]
struct Sum {
    units: f64,
    rows: u64,
}

/// Whether a row has the label or the sum. Either alone can be usage.
pub struct MaybeTotal(bool);

impl Totals {
    /// Refuses a row that has both the label and the sum, unless it has a key.
    pub fn check(&mut self, row: &Row, units: Option<f64>, key: Option<&str>) -> Result<MaybeTotal> {
        let values = || row.cells.iter().map(|cell| cell.text.as_str());
        let label = label(values());
        let has_key = key.is_some_and(|key| Some(key) != label);
        let is_labelled = !has_key && label.is_some() && label != self.last_label.as_deref();
        let sums = [&self.all, &self.since_last_total];
        let rows_summed = sums.iter().filter(|sum| units.is_some_and(|units| sum.is(units))).map(|sum| sum.rows).max();
        let is_total = is_labelled && rows_summed > Some(0);
        if is_total {
            self.since_last_total = Sum::default();
        }
        ensure!(
            !is_total,
            "it is the total of the rows above; remove it or, if it is usage, give it an idempotency_key"
        );

        self.last_label = label.map(str::to_owned);
        if let Some(units) = units {
            self.all.add(units);
            self.since_last_total.add(units);
        }
        Ok(MaybeTotal(is_labelled || (!has_key && rows_summed > Some(1) && first_text(values()).is_none())))
    }
}

impl Sum {
    fn add(&mut self, units: f64) {
        self.units += units;
        self.rows += 1;
    }

    fn is(&self, units: f64) -> bool {
        (self.units - units).abs() <= units.abs() * TOLERANCE
    }
}

impl MaybeTotal {
    /// Puts the likelier cause first.
    pub fn explain(&self, why: Error) -> Error {
        if self.0 {
            anyhow!("it looks like a row of totals, which must be removed; if it is usage, {why}")
        } else {
            why
        }
    }
}
