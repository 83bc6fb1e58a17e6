//! Counts what became of the rows, and names on stderr those that need a look.

use std::collections::BTreeSet;

use indicatif::ProgressBar;

use crate::output::printable;

const MAX_IGNORED: usize = 100;

#[derive(Default, serde::Serialize)]
pub struct Tally {
    pub accepted: u64,
    pub duplicates: u64,
    pub rejected: u64,
    pub skipped: u64,
    /// Those of the rejected that were not merely over budget or suspended.
    #[serde(skip)]
    pub invalid: u64,
    /// Those of the duplicates that are not what was stored, and so are usage that was not recorded.
    #[serde(skip)]
    pub differing: u64,
}

pub struct Report {
    pub tally: Tally,
    progress: ProgressBar,
    ignored: BTreeSet<String>,
}

impl Report {
    pub fn new(progress: ProgressBar) -> Self {
        Self { tally: Tally::default(), progress, ignored: BTreeSet::new() }
    }

    pub fn note(&self, text: &str) {
        self.progress.suspend(|| eprintln!("{}", printable(text)));
    }

    pub fn line(&self, line: u64, text: &str) {
        self.note(&format!("line {line}: {text}"));
    }

    pub fn invalid(&mut self, line: u64, why: &str) {
        self.tally.rejected += 1;
        self.tally.invalid += 1;
        self.line(line, &format!("rejected_invalid: {why}"));
    }

    pub fn differs(&mut self, line: u64) {
        self.tally.differing += 1;
        self.line(line, "duplicate, but its units or dimensions differ from the first one's, which stands");
    }

    pub fn over_quota(&mut self, line: u64) {
        self.tally.rejected += 1;
        self.line(line, "rejected_quota: it would pass the hard limit");
    }

    pub fn suspended(&mut self, line: u64) {
        self.tally.rejected += 1;
        self.line(line, "rejected_quota: its customer is suspended");
    }

    pub fn skip(&mut self, line: u64) {
        self.tally.skipped += 1;
        self.line(line, "skipped: it has no units");
    }

    pub fn ignore(&mut self, column: &str) {
        if self.ignored.len() < MAX_IGNORED && self.ignored.insert(column.to_owned()) {
            self.note(&format!("ignoring the column {column:?}"));
        }
    }
}
