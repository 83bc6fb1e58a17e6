//! Turns a file's rows into events.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::{Result, anyhow, bail, ensure};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::rows::{Cells, fold};
use super::{FileOptions, values};
use crate::output::printable;

const FIELDS: [&str; 6] = ["metric", "units", "idempotency_key", "timestamp", "user_id", "allow_overage"];

/// What a row needs to know of its metric.
pub struct Shape {
    pub dimensions: Vec<String>,
    pub needs_units: bool,
}

pub struct Mapper<'a> {
    options: &'a FileOptions,
    /// The event that the command line describes, which a row's own values replace.
    defaults: &'a Value,
    pub semicolons: bool,
    ignored: BTreeSet<String>,
    /// How often each row without a key has been seen, by part of its hash: about 20 bytes for each.
    seen: HashMap<[u8; 8], u32>,
}

impl<'a> Mapper<'a> {
    pub fn new(options: &'a FileOptions, defaults: &'a Value) -> Self {
        Self { options, defaults, semicolons: false, ignored: BTreeSet::new(), seen: HashMap::new() }
    }

    /// The column that holds a field or dimension.
    fn column(&self, field: &str) -> String {
        let mapped = self.options.columns.iter().find(|(own, _)| fold(own) == fold(field));
        fold(mapped.map_or(field, |(_, header)| header))
    }

    /// `shape` is that of `--metric`, if it was given.
    pub fn check_header(&self, names: &[String], shape: Option<&Shape>) -> Result<()> {
        let has = |field: &str| names.contains(&self.column(field));
        let found = names.iter().filter(|name| !name.is_empty()).take(12).cloned().collect::<Vec<_>>().join(", ");
        let advice = "If a title is above the header, remove it or pass --skip-lines N";
        for (field, header) in &self.options.columns {
            ensure!(has(field), "the header has no column {header:?}, only: {found}. {advice}");
        }
        let dimensions = shape.iter().flat_map(|shape| &shape.dimensions).map(String::as_str);
        let needs_units = shape.is_none_or(|shape| shape.needs_units) && self.defaults["units"].is_null();
        ensure!(
            if needs_units { has("units") } else { FIELDS.into_iter().chain(dimensions).any(has) },
            "the header has no column units, only: {found}. {advice}; if it has another name, pass --column units=HEADER"
        );
        ensure!(shape.is_some() || has("metric"), "the header has no column metric; pass --metric");
        Ok(())
    }

    pub fn metric(&self, cells: &Cells) -> Result<String> {
        let own = cell(cells, &self.column("metric"))?.filter(|name| !name.is_empty());
        own.or(self.defaults["metric"].as_str())
            .map(str::to_owned)
            .ok_or_else(|| anyhow!("it names no metric; pass --metric"))
    }

    pub fn event(&mut self, cells: &Cells, metric: &str, shape: &Shape) -> Result<Value> {
        let (options, mut event) = (self.options, self.defaults.clone());
        let known = || FIELDS.into_iter().chain(shape.dimensions.iter().map(String::as_str));
        for (field, _) in &options.columns {
            ensure!(
                known().any(|name| fold(name) == fold(field)),
                "--column {field} is neither a field nor a dimension of {metric}"
            );
        }
        let columns: Vec<_> = known().map(|field| self.column(field)).collect();
        event["metric"] = metric.into();
        for (index, (field, column)) in known().zip(&columns).enumerate().skip(1) {
            let Some(text) = cell(cells, column)? else { continue };
            match (field, text) {
                _ if index >= FIELDS.len() => {
                    event["dimensions"][field] = if text.is_empty() { continue } else { text.into() }
                }
                // Falling back on now, or on the caller, would put the usage in the wrong place.
                ("timestamp" | "user_id", "") if event[field].is_null() => {
                    bail!("its {field} is empty; fill it in, or remove the row")
                }
                (_, "") => {}
                ("units", _) => event[field] = values::number(text, options.decimal_mark, self.semicolons)?.into(),
                ("timestamp", _) => {
                    event[field] =
                        values::time(text, &options.timezone, options.time_format.as_deref())?.to_string().into()
                }
                ("allow_overage", _) => {
                    event[field] = text
                        .to_lowercase()
                        .parse::<bool>()
                        .map_err(|_| anyhow!("{field} must be true or false"))?
                        .into()
                }
                _ => event[field] = text.into(),
            }
        }

        let others: BTreeMap<_, _> =
            cells.iter().filter(|(name, value)| !columns.contains(name) && !value.is_empty()).cloned().collect();
        for name in others.keys() {
            if self.ignored.len() < 100 && self.ignored.insert(name.clone()) {
                eprintln!("ignoring the column {:?}", printable(name));
            }
        }
        if event["idempotency_key"].is_null() {
            event["idempotency_key"] = self.key(&event, &others).into();
        }
        Ok(event)
    }

    /// The same for a row however it is spelled. A later release must give the same keys, or files would count twice.
    fn key(&mut self, event: &Value, others: &BTreeMap<String, String>) -> String {
        let dimensions: BTreeMap<_, _> = event["dimensions"].as_object().into_iter().flatten().collect();
        let digest = Sha256::digest(json!([event["units"], event["timestamp"], dimensions, others]).to_string());
        let hash: String = digest[..16].iter().map(|byte| format!("{byte:02x}")).collect();
        // Keys are per metric and user, so rows are counted that way too.
        let whose = Sha256::digest(json!([hash, event["metric"], event["user_id"]]).to_string());
        let count = self.seen.entry(std::array::from_fn(|n| whose[n])).or_default();
        *count += 1;
        format!("row-{hash}-{count}")
    }
}

fn cell<'a>(cells: &'a Cells, column: &str) -> Result<Option<&'a str>> {
    let mut values = cells.iter().filter(|(name, _)| name == column).map(|(_, value)| value.as_str());
    let value = values.next();
    ensure!(values.all(|other| Some(other) == value), "two columns are called {column} and differ; rename one");
    Ok(value)
}
