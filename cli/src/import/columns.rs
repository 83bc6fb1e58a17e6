//! Which column holds each field, and whether a file has those that it needs.

use anyhow::{Result, ensure};

use super::metrics::Shape;
use super::row::fold;

pub const FIELDS: [&str; 6] = ["metric", "units", "idempotency_key", "timestamp", "user_id", "allow_overage"];
pub const NAME_UNITS: &str = "if it has another name, pass --column units=NAME";

/// A `--column`, with both names folded.
struct Mapping {
    field: String,
    column: String,
}

pub struct Columns {
    mappings: Vec<Mapping>,
    /// Those of `--key-column`.
    pub keys: Vec<String>,
}

impl Columns {
    pub fn new(mappings: &[(String, String)], keys: &[String]) -> Self {
        let mappings = mappings.iter().map(|(field, column)| Mapping { field: fold(field), column: fold(column) });
        Self { mappings: mappings.collect(), keys: keys.iter().map(|key| fold(key)).collect() }
    }

    pub fn mapped(&self, field: &str) -> Option<&str> {
        let field = fold(field);
        self.mappings.iter().find(|mapping| mapping.field == field).map(|mapping| mapping.column.as_str())
    }

    /// The column that holds a field or dimension.
    pub fn of(&self, field: &str) -> String {
        self.mapped(field).map_or_else(|| fold(field), str::to_owned)
    }

    /// Those of a metric's fields and dimensions.
    pub fn all_of(&self, shape: Option<&Shape>) -> Vec<String> {
        names(shape).map(|name| self.of(name)).collect()
    }

    /// Those that the command line names.
    pub fn named(&self) -> impl Iterator<Item = &String> {
        self.mappings.iter().map(|mapping| &mapping.column).chain(&self.keys)
    }

    pub fn check_fields(&self, shape: &Shape) -> Result<()> {
        for Mapping { field, .. } in &self.mappings {
            let is_known = names(Some(shape)).any(|name| fold(name) == *field);
            ensure!(is_known, "--column {field} is neither a field nor a dimension of {}", shape.name);
        }
        Ok(())
    }

    /// Returns how many of the names are of use. `shape` is that of `--metric`, if it was given.
    pub fn check_header(&self, names: &[String], shape: Option<&Shape>) -> Result<usize> {
        let found = listed(names);
        for column in self.named() {
            ensure!(names.contains(column), "the header has no column {column:?}, only: {found}");
        }
        let used = self.all_of(shape).iter().filter(|column| names.contains(column)).count();
        let needs_units = shape.is_none_or(|shape| shape.needs_units);
        ensure!(
            if needs_units { names.contains(&self.of("units")) } else { used > 0 },
            "the header has no column units, only: {found}; {NAME_UNITS}"
        );
        ensure!(
            shape.is_some() || names.contains(&self.of("metric")),
            "the header has no column metric; pass --metric"
        );
        Ok(used)
    }
}

fn names(shape: Option<&Shape>) -> impl Iterator<Item = &str> {
    FIELDS.into_iter().chain(shape.into_iter().flat_map(|shape| &shape.dimensions).map(String::as_str))
}

/// The first few, for a message.
pub fn listed(names: &[String]) -> String {
    let short = |name: &String| name.chars().take(60).flat_map(char::escape_debug).collect::<String>();
    names.iter().filter(|name| !name.is_empty()).take(12).map(short).collect::<Vec<_>>().join(", ")
}
