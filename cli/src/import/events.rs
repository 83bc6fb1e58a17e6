//! Turns a row into an event.

use anyhow::{Result, anyhow};
use jiff::tz::TimeZone;
use serde_json::Value;

use super::columns::{Columns, FIELDS};
use super::metrics::Shape;
use super::numbers::{DecimalMark, number};
use super::row::{Cell, EXPORTED, Row, fold};
use super::times::time;

/// How a file writes its numbers and times.
pub struct Notation<'a> {
    pub decimal_mark: Option<DecimalMark>,
    pub semicolons: bool,
    pub timezone: &'a TimeZone,
    pub time_format: Option<&'a str>,
}

/// How a row's values are found.
#[derive(Clone, Copy, PartialEq)]
pub enum Reading {
    /// Trimmed, from columns in any letter case. Keys are made from this reading, so it can never change.
    Flat,
    /// The same, and from nested keys.
    Deep,
    /// As an export wrote them.
    Exact,
}

impl Reading {
    pub fn of(row: &Row) -> Self {
        if row.is_exported() { Self::Exact } else { Self::Deep }
    }
}

pub struct Mapper<'a> {
    pub columns: &'a Columns,
    pub notation: Notation<'a>,
    /// The event that the command line describes, which a row's own values replace.
    pub defaults: &'a Value,
}

impl Mapper<'_> {
    pub fn metric(&self, row: &Row) -> Result<String> {
        let own = self.field(row, "metric", Reading::of(row))?;
        let default = self.defaults["metric"].as_str().map(str::to_owned);
        own.or(default).ok_or_else(|| anyhow!("it names no metric; pass --metric"))
    }

    pub fn event(&self, row: &Row, shape: &Shape, reading: Reading) -> Result<Value> {
        let mut event = self.defaults.clone();
        event["metric"] = shape.name.as_str().into();
        for field in FIELDS.into_iter().filter(|&field| field != "metric") {
            if let Some(text) = self.field(row, field, reading)? {
                event[field] = self.parse(field, text)?;
            }
        }
        if reading == Reading::Exact
            && let Some(text) = self.field(row, "voided", reading)?
            && self.parse("voided", text)? == true
        {
            event["voided"] = true.into();
        }
        for name in &shape.dimensions {
            if let Some(text) = self.dimension(row, name, reading)? {
                event["dimensions"][name] = text.into();
            }
        }
        Ok(event)
    }

    pub fn field(&self, row: &Row, field: &str, reading: Reading) -> Result<Option<String>> {
        let column = self.columns.of(field);
        match reading {
            Reading::Flat => row.flat(&column),
            Reading::Exact if EXPORTED.contains(&column.as_str()) => {
                row.exact(&column, |cell| !cell.is_dimension && cell.folded == column)
            }
            _ => row.deep(&column),
        }
    }

    /// The folded names of the cells that have a value, and are of no use to the event or its key.
    pub fn ignored<'r>(&self, row: &'r Row, shape: &Shape) -> impl Iterator<Item = &'r str> {
        let reading = Reading::of(row);
        let mut used: Vec<_> = self.columns.named().cloned().collect();
        if reading == Reading::Exact {
            used.extend(EXPORTED.map(str::to_owned));
        } else {
            used.extend(self.columns.all_of(Some(shape)));
            used.extend(shape.dimensions.iter().map(|name| prefixed(name)));
        }
        let is_used = move |cell: &Cell| {
            let leads_to = |path: &String| path.strip_prefix(&cell.folded).is_some_and(|rest| rest.starts_with('.'));
            let is_column = used.contains(&cell.folded) && !(reading == Reading::Exact && cell.is_dimension);
            is_column
                || (!row.is_csv() && used.iter().any(leads_to))
                || shape.dimensions.iter().any(|name| holds(cell, name))
        };
        row.cells.iter().filter(move |cell| !cell.text.trim().is_empty() && !is_used(cell)).map(|cell| &*cell.folded)
    }

    fn dimension(&self, row: &Row, name: &str, reading: Reading) -> Result<Option<String>> {
        // An export's dimension can share a field's name, and so its `--column`.
        let mapped = self.columns.mapped(name).filter(|_| reading != Reading::Exact || !is_exported(name));
        match (reading, mapped) {
            (Reading::Flat, _) => row.flat(&self.columns.of(name)),
            (_, Some(column)) => row.deep(column),
            (Reading::Exact, None) => row.exact(name, |cell| holds(cell, name)),
            (Reading::Deep, None) => match row.deep(&fold(name))? {
                None => row.flat(&prefixed(name)),
                own => Ok(own),
            },
        }
    }

    fn parse(&self, field: &str, text: String) -> Result<Value> {
        let Notation { decimal_mark, semicolons, timezone, time_format } = self.notation;
        Ok(match field {
            "units" => number(text.trim(), decimal_mark, semicolons)?.into(),
            "timestamp" => time(text.trim(), timezone, time_format)?.to_string().into(),
            "allow_overage" | "voided" => {
                let flag = text.trim().to_lowercase().parse::<bool>();
                flag.map_err(|_| anyhow!("{field} must be true or false"))?.into()
            }
            _ => text.into(),
        })
    }
}

fn prefixed(dimension: &str) -> String {
    fold(&format!("dimensions.{dimension}"))
}

fn is_exported(name: &str) -> bool {
    EXPORTED.contains(&fold(name).as_str())
}

/// Whether a cell has exactly this dimension's name.
fn holds(cell: &Cell, dimension: &str) -> bool {
    cell.dimension().map_or_else(|| cell.name == dimension && !is_exported(dimension), |name| name == dimension)
}
