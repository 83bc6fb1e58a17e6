//! Which column holds each field, and whether a file has those that it needs.

use std::str::FromStr;

use anyhow::{Result, ensure};
use indexmap::IndexSet;

use super::metrics::Shape;
use super::row::fold;

pub const FIELDS: [&str; 6] = ["metric", "units", "idempotency_key", "timestamp", "user_id", "allow_overage"];
pub const NAME_UNITS: &str = "if it has another name, pass --column units=NAME";

pub fn is_field(name: &str) -> bool {
    FIELDS.contains(&fold(name).as_str())
}

/// The name that is always this dimension's, even if a field has the plain one.
pub fn prefixed(dimension: &str) -> String {
    fold(&format!("dimensions.{dimension}"))
}

/// A dimension's name without a prefix that it does not need.
fn shortest(field: &str) -> String {
    let field = fold(field);
    field.strip_prefix("dimensions.").filter(|name| !is_field(name)).unwrap_or(&field).to_owned()
}

/// A `--column`, with both names folded.
#[derive(Clone)]
struct Mapping {
    field: String,
    column: String,
}

/// A `--split`: a column of units that makes an event of its own.
#[derive(Clone)]
pub struct Split {
    /// Folded.
    column: String,
    pub dimension: String,
    pub value: String,
}

impl FromStr for Split {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts = text.split_once('=').and_then(|(names, value)| Some((names.rsplit_once(':')?, value)));
        match parts {
            Some(((column, dimension), value)) if ![column, dimension, value].contains(&"") => {
                Ok(Self { column: fold(column), dimension: dimension.to_owned(), value: value.to_owned() })
            }
            _ => Err("write it like prompt_tokens:kind=input"),
        }
    }
}

#[derive(Clone)]
pub struct Columns {
    mappings: Vec<Mapping>,
    splits: Vec<Split>,
    /// The split column that the units are in.
    pub split: Option<String>,
    /// Those of `--key-column`.
    pub keys: Vec<String>,
}

impl Columns {
    /// The error says which field would come from two places.
    pub fn new(mappings: &[(String, String)], splits: &[Split], keys: &[String]) -> Result<Self, String> {
        let mappings = mappings.iter().map(|(field, column)| Mapping { field: shortest(field), column: fold(column) });
        let columns = Self {
            mappings: mappings.collect(),
            splits: splits.to_vec(),
            split: splits.first().map(|split| split.column.clone()),
            keys: keys.iter().map(|key| fold(key)).collect(),
        };
        for Mapping { field, column } in &columns.mappings {
            if splits.iter().any(|split| field == "units" || *field == shortest(&prefixed(&split.dimension))) {
                return Err(format!("both --column and --split give {field}; leave that --column out"));
            }
            if let Some(first) = columns.mapped(field).filter(|first| first != column) {
                return Err(format!(
                    "--column takes {field} from two columns, {first} and {column}; choose one, or see --split"
                ));
            }
        }
        for Split { column, dimension, value } in splits {
            if splits
                .iter()
                .any(|other| (&other.column, &other.dimension) == (column, dimension) && other.value != *value)
            {
                return Err(format!("--split gives {column} two values of {dimension}"));
            }
        }
        Ok(columns)
    }

    /// Those of each event that a row makes: one for each split column, or else these.
    pub fn of_each_event(&self) -> impl Iterator<Item = Self> {
        let mut splits: IndexSet<_> = self.splits.iter().map(|split| Some(split.column.clone())).collect();
        splits.insert(self.split.clone());
        splits.into_iter().map(|split| Self { split, ..self.clone() })
    }

    /// Those that give this event its dimensions.
    pub fn splits(&self) -> impl Iterator<Item = &Split> {
        self.splits.iter().filter(|split| self.split.as_ref() == Some(&split.column))
    }

    pub fn mapped(&self, field: &str) -> Option<&str> {
        let field = fold(field);
        let mapping = self.mappings.iter().find(|mapping| mapping.field == field);
        mapping.map(|mapping| mapping.column.as_str()).or(self.split.as_deref().filter(|_| field == "units"))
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
        let mapped = self.mappings.iter().map(|mapping| &mapping.column);
        mapped.chain(self.splits.iter().map(|split| &split.column)).chain(&self.keys)
    }

    pub fn check_fields(&self, shape: &Shape) -> Result<()> {
        for Mapping { field, .. } in &self.mappings {
            let is_known = is_field(field) || shape.dimensions.iter().any(|name| shortest(&prefixed(name)) == *field);
            ensure!(is_known, "--column {field} is neither a field nor a dimension of {}", shape.name);
        }
        for Split { dimension, .. } in &self.splits {
            ensure!(shape.dimensions.contains(dimension), "--split: {dimension} is not a dimension of {}", shape.name);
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
