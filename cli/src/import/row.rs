//! A row of any kind of file, and the ways to find a value in it.

use std::ops::ControlFlow;

use anyhow::{Result, ensure};
use indexmap::IndexMap;

use crate::json::Json;

pub const MAX_ROW_BYTES: usize = 1 << 20;
pub const NOT_UTF8: &str = "the text is not UTF-8; name its encoding, such as --encoding windows-1252 or utf-16le";
pub const UNSENT: &str = "no row from here on was sent";
pub const BOM: char = '\u{feff}';
/// A row with all of these is one that `snug meter events` wrote.
pub const EXPORTED: [&str; 7] =
    ["metric", "user_id", "idempotency_key", "timestamp", "units", "allow_overage", "voided"];
const DIMENSIONS: &str = "dimensions";

/// What a reader finds on a line.
pub enum Entry {
    Row(Row),
    Title,
    /// This rejects only that row.
    Unreadable(anyhow::Error),
}

impl From<Result<Row>> for Entry {
    fn from(row: Result<Row>) -> Self {
        row.map_or_else(Self::Unreadable, Self::Row)
    }
}

/// Takes each entry with its line.
pub type Sink<'a> = dyn FnMut(u64, Entry) -> Result<ControlFlow<()>> + 'a;

/// A CSV value without the byte-order mark that a joined file brought, behind which the parser sees no quotes.
pub fn unmarked(value: &str) -> &str {
    value.strip_prefix(BOM).map_or(value, |rest| rest.trim_start_matches(BOM).trim().trim_matches('"'))
}

pub fn starts_with_digit(value: &str) -> bool {
    value.trim_start().starts_with(|c: char| c.is_ascii_digit())
}

/// `User ID` and `user-id` both name `user_id`.
pub fn fold(name: &str) -> String {
    name.split(|c: char| c.is_whitespace() || c == '-')
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join("_")
        .to_lowercase()
}

pub struct Cell {
    pub name: String,
    pub folded: String,
    pub text: String,
    /// Whether it is from a JSON row's `dimensions` object.
    pub is_dimension: bool,
}

pub struct Row {
    pub cells: Vec<Cell>,
    /// `None` in CSV.
    object: Option<Json>,
}

impl Row {
    pub fn of_csv(cells: Vec<Cell>) -> Self {
        Self { cells, object: None }
    }

    /// Dimensions can be nested, as the API takes them. Any other object is one cell.
    pub fn of_json(fields: IndexMap<String, Json>) -> Self {
        let cell = |name: &String, value: &Json, is_dimension| Cell {
            name: name.clone(),
            folded: fold(name),
            text: value.to_string(),
            is_dimension,
        };
        let mut cells: Vec<_> = fields.iter().map(|(name, value)| cell(name, value, false)).collect();
        if let Some(index) = cells.iter().position(|cell| cell.folded == DIMENSIONS) {
            cells.remove(index);
            if let Json::Object(dimensions) = &fields[index] {
                cells.extend(dimensions.iter().map(|(name, value)| cell(name, value, true)));
            }
        }
        Self { cells, object: Some(Json::Object(fields)) }
    }

    pub fn is_csv(&self) -> bool {
        self.object.is_none()
    }

    pub fn is_exported(&self) -> bool {
        EXPORTED.iter().all(|name| self.has_own(name))
    }

    /// Whether the column is there, even with no value.
    pub fn has(&self, column: &str) -> bool {
        self.cells.iter().any(|cell| cell.folded == column) || !self.below(column).is_empty()
    }

    /// The same, outside JSON's `dimensions`.
    pub fn has_own(&self, column: &str) -> bool {
        self.cells.iter().any(|cell| cell.folded == column && !cell.is_dimension)
    }

    /// The trimmed value of a column outside JSON's `dimensions`.
    pub fn own(&self, column: &str) -> Result<Option<String>> {
        self.trimmed(column, self.cells.iter().filter(|cell| !cell.is_dimension))
    }

    /// The trimmed value of any column.
    pub fn flat(&self, column: &str) -> Result<Option<String>> {
        self.trimmed(column, self.cells.iter())
    }

    /// The same, or else that of a path such as `usage.total`.
    pub fn deep(&self, column: &str) -> Result<Option<String>> {
        match self.flat(column)? {
            None => only(column, self.below(column).iter().map(|text| text.trim())),
            flat => Ok(flat),
        }
    }

    /// An exported row's value, as it was before the export.
    pub fn exact(&self, column: &str, is_it: impl Fn(&Cell) -> bool) -> Result<Option<String>> {
        let values = self.cells.iter().filter(|cell| is_it(cell)).map(|cell| cell.text.as_str());
        only(column, values.map(|text| text.strip_prefix('\'').filter(|_| self.is_csv()).unwrap_or(text)))
    }

    fn trimmed<'a>(&self, column: &str, cells: impl Iterator<Item = &'a Cell>) -> Result<Option<String>> {
        let values = cells.filter(|cell| cell.folded == column).map(|cell| cell.text.trim());
        // JSON's null is the same as no column.
        only(column, values.filter(|value| self.is_csv() || !value.is_empty()))
    }

    fn below(&self, path: &str) -> Vec<String> {
        let object = self.object.iter().filter(|_| path.contains('.'));
        object.flat_map(|object| descend(object, path)).map(Json::to_string).collect()
    }
}

impl Cell {
    /// The dimension that it holds in an exported row.
    pub fn dimension(&self) -> Option<&str> {
        if self.is_dimension { Some(&self.name) } else { self.name.strip_prefix("dimensions.") }
    }
}

/// A key can itself hold a dot, so a path can lead to several values.
fn descend<'a>(json: &'a Json, path: &str) -> Vec<&'a Json> {
    let step = |name: &str, child| match path.strip_prefix(name) {
        Some("") => vec![child],
        Some(rest) => rest.strip_prefix('.').map(|rest| descend(child, rest)).unwrap_or_default(),
        None => Vec::new(),
    };
    match json {
        Json::Object(fields) => fields.iter().flat_map(|(name, child)| step(&fold(name), child)).collect(),
        Json::List(items) => {
            items.iter().enumerate().flat_map(|(index, item)| step(&index.to_string(), item)).collect()
        }
        _ => Vec::new(),
    }
}

/// The value that a column has, however often it is there.
pub fn only<'a>(column: &str, mut values: impl Iterator<Item = &'a str>) -> Result<Option<String>> {
    let value = values.next();
    ensure!(values.all(|other| Some(other) == value), "two columns are called {column} and differ; rename one");
    Ok(value.filter(|value| !value.is_empty()).map(str::to_owned))
}
