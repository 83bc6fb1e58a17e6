//! Turns a row into an event.

use anyhow::{Result, anyhow, ensure};
use jiff::tz::TimeZone;
use serde_json::Value;

use super::columns::{Columns, FIELDS, Split, is_field, prefixed};
use super::ids;
use super::metrics::Shape;
use super::numbers::{DecimalMark, number};
use super::row::{Cell, EXPORTED, Row, fold, only, unmarked};
use super::times::time;

/// How a file writes its numbers and times.
#[derive(Clone, Copy)]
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
    /// The same, from nested keys too, and without what saving the file has added.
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
    pub columns: Columns,
    notation: Notation<'a>,
    /// The event that the command line describes, which a row's own values replace.
    defaults: Value,
}

impl<'a> Mapper<'a> {
    pub fn new(columns: Columns, notation: Notation<'a>, defaults: &Value) -> Self {
        let mut defaults = defaults.clone();
        for Split { dimension, value, .. } in columns.splits() {
            defaults["dimensions"][dimension] = value.as_str().into();
        }
        Self { columns, notation, defaults }
    }

    /// Roughly, and only if they can be read.
    pub fn units(&self, row: &Row) -> Option<f64> {
        let text = self.field(row, "units", Reading::of(row)).ok()??;
        self.parse("units", text).ok()?.as_str()?.parse().ok()
    }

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
                check_id(field, &text, row, reading)?;
                event[field] = self.parse(field, text)?;
            } else if reading == Reading::Deep && !shape.dimensions.iter().any(|name| fold(name) == field) {
                ensure!(
                    self.columns.mapped(field).is_some() || row.flat(field)?.is_none(),
                    "its {field} is among its dimensions, and {} has no such dimension; move it out of them",
                    shape.name
                );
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
        let text = match reading {
            Reading::Flat => return row.flat(&column),
            Reading::Exact if EXPORTED.contains(&column.as_str()) => {
                row.exact(&column, |cell| !cell.is_dimension && cell.folded == column)?
            }
            _ if self.columns.mapped(field).is_some() => row.deep(&column)?,
            _ => row.own(&column)?,
        };
        // A key stays as it was written, or its row would count again.
        let is_as_written = !row.is_csv() || reading == Reading::Exact || field == "idempotency_key";
        Ok(if is_as_written { text } else { text.and_then(without_mark) })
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
        let prefixed = prefixed(name);
        // A dimension can share a field's name, and so its column or its `--column`, unless it has its own.
        let is_apart = if reading == Reading::Exact { is_exported(name) } else { is_field(name) && row.has(&prefixed) };
        let mapped = self.columns.mapped(&prefixed).or(self.columns.mapped(name).filter(|_| !is_apart));
        let text = match (reading, mapped) {
            (Reading::Flat, _) => return row.flat(&self.columns.of(name)),
            (_, Some(column)) => row.deep(column)?,
            (Reading::Exact, None) => row.exact(name, |cell| holds(cell, name))?,
            (Reading::Deep, None) if is_apart => row.deep(&prefixed)?,
            (Reading::Deep, None) => {
                let values = [row.deep(&fold(name))?, row.flat(&prefixed)?];
                only(name, values.iter().flatten().map(String::as_str))?
            }
        };
        // An export's own `false` shows whether a spreadsheet has saved it since.
        let is_as_written = !row.is_csv()
            || (reading == Reading::Exact && row.own("voided")?.is_none_or(|flag| flag == flag.to_lowercase()));
        Ok(if is_as_written { text } else { text.and_then(without_mark).map(with_plain_boolean) })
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

/// An export holds the ids that are stored, however odd, but a spreadsheet can have rounded them since.
fn check_id(field: &str, text: &str, row: &Row, reading: Reading) -> Result<()> {
    match (field, reading) {
        ("user_id", Reading::Deep) => ids::check_user(text),
        ("idempotency_key", Reading::Deep) => ids::check(field, text),
        ("user_id" | "idempotency_key", Reading::Exact) if row.is_csv() => ids::check_digits(field, text),
        _ => Ok(()),
    }
}

fn without_mark(text: String) -> Option<String> {
    Some(unmarked(&text).to_owned()).filter(|text| !text.is_empty())
}

/// Spreadsheets write `TRUE`, and Python `True`.
fn with_plain_boolean(text: String) -> String {
    ["true", "false"].into_iter().find(|word| text.eq_ignore_ascii_case(word)).map_or(text, str::to_owned)
}

fn is_exported(name: &str) -> bool {
    EXPORTED.contains(&fold(name).as_str())
}

/// Whether a cell has exactly this dimension's name.
fn holds(cell: &Cell, dimension: &str) -> bool {
    cell.dimension().map_or_else(|| cell.name == dimension && !is_exported(dimension), |name| name == dimension)
}
