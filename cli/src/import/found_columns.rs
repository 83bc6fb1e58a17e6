//! Looks through a file before anything is sent, since JSON has no header to say what columns it has.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use anyhow::{Result, bail, ensure};

use super::columns::{Columns, NAME_UNITS, listed};
use super::layout::{self, Format};
use super::metrics::Shape;
use super::row::{Entry, Row};
use super::source::Source;

/// Which of the columns that matter the file has.
pub struct FoundColumns<'a> {
    columns: &'a Columns,
    missing: BTreeSet<String>,
    /// Those of the first row, for a message.
    first_names: Option<Vec<String>>,
}

impl<'a> FoundColumns<'a> {
    pub fn new(columns: &'a Columns) -> Self {
        let fields = ["metric", "units", "user_id", "timestamp"].map(|field| columns.of(field));
        Self { columns, missing: columns.named().cloned().chain(fields).collect(), first_names: None }
    }

    pub fn has(&self, field: &str) -> bool {
        !self.missing.contains(&self.columns.of(field))
    }

    pub fn see(&mut self, row: &Row) {
        // A field is in JSON's `dimensions` only where the command line says so.
        let is_named = |column: &String| self.columns.named().any(|name| name == column);
        self.missing.retain(|column| !if is_named(column) { row.has(column) } else { row.has_own(column) });
        self.first_names.get_or_insert_with(|| row.cells.iter().map(|cell| cell.folded.clone()).collect());
    }

    /// Reads until it has met the columns of these fields, and those that the command line names.
    pub fn look_for(&mut self, fields: &[&str], source: &mut Source, skip: u64, shape: Option<&Shape>) -> Result<()> {
        let columns = self.columns;
        let layout = layout::find(source.preview()?, skip, &|names| columns.check_header(names, shape))?;
        if let Format::Csv { names, .. } = &layout.format {
            self.missing.retain(|column| !names.contains(column));
            return Ok(());
        }
        layout.read(&mut |_, entry| {
            if let Entry::Row(row) = entry {
                self.see(&row);
            }
            let is_done = fields.iter().all(|field| self.has(field)) && self.unmatched().is_none();
            Ok(if is_done { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
        let Some(found) = self.first_names.as_deref().map(listed) else { return Ok(()) };
        if let Some(column) = self.unmatched() {
            bail!("no row has a column {column:?}; the first has: {found}");
        }
        // Rows that name their own metrics may need none.
        let lacks_units = fields.contains(&"units") && !self.has("units") && !self.has("metric");
        ensure!(!lacks_units, "no row has a column units; the first has: {found}; {NAME_UNITS}");
        Ok(())
    }

    fn unmatched(&self) -> Option<&String> {
        self.columns.named().find(|column| self.missing.contains(*column))
    }
}
