//! A CSV file's header, and what a line below it is: files that were joined each bring a header, and maybe a title.

use std::collections::BTreeSet;

use anyhow::{Result, bail, ensure};

use super::row::{Cell, Row, fold, starts_with_digit, unmarked};
use super::totals;

pub const MAX_TITLE_LINES: usize = 20;

pub struct Header {
    headings: Vec<Heading>,
    /// Folded, and without the empty one.
    names: BTreeSet<String>,
}

struct Heading {
    name: String,
    folded: String,
}

impl Header {
    pub fn new(values: &[&str]) -> Self {
        let heading = |name: &str| Heading { name: name.to_owned(), folded: fold(name) };
        Self { headings: values.iter().map(|value| heading(unmarked(value))).collect(), names: names(values) }
    }

    /// In any order. The error is that these values hold a header under which no row can be read.
    pub fn is_repeated_by(&self, values: &[&str]) -> Result<bool> {
        let found = names(values);
        let shared = found.intersection(&self.names).count();
        let width = self.headings.len();
        let is_run_on = values.len() == 2 * width - 1 && {
            let tail = names(&values[width..]);
            !tail.is_empty() && tail.len() + 1 >= self.names.len() && tail.is_subset(&self.names)
        };
        if found == self.names {
            return Ok(true);
        }
        ensure!(!is_run_on, "a header follows this row on its line; end each file with a line break, as `awk 1` does");
        ensure!(
            shared < 2 || 2 * shared <= self.names.len(),
            "this is the header of a file with other columns; load that file by itself"
        );
        Ok(false)
    }

    /// Whether these values are a title, if a header follows them.
    pub fn could_be_title(&self, values: &[&str]) -> bool {
        let filled = values.iter().filter(|value| !value.trim().is_empty()).count();
        let is_no_row = values.len() != self.headings.len() || (filled == 1 && self.names.len() > 1);
        is_no_row && !values.iter().any(|value| starts_with_digit(value))
    }

    pub fn row(&self, values: &[&str]) -> Result<Row> {
        if values.len() != self.headings.len() {
            let advice = if totals::label(values.iter().copied()).is_some() {
                "if it is a row of totals, remove it"
            } else if values.len() < self.headings.len() {
                "if it is a note, remove it, and if it was cut short, complete it"
            } else {
                "quote any value that holds the separator, and write numbers such as 1,000 without one"
            };
            bail!("it has {} value(s) and the header has {}; {advice}", values.len(), self.headings.len());
        }
        let cells = self.headings.iter().zip(values).map(|(heading, &text)| Cell {
            name: heading.name.clone(),
            folded: heading.folded.clone(),
            text: text.to_owned(),
            is_dimension: false,
        });
        Ok(Row::of_csv(cells.collect()))
    }
}

fn names(values: &[&str]) -> BTreeSet<String> {
    values.iter().map(|value| fold(unmarked(value))).filter(|name| !name.is_empty()).collect()
}
