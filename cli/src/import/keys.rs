//! Keys for rows that have none. Every release must make the same ones, or a file would count twice.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::events::{Mapper, Reading};
use super::metrics::Shape;
use super::row::Row;

const MAX_NAMED: usize = 100;

#[derive(Default)]
pub struct Keys {
    /// How often each row has been seen, by part of its hash: about 20 bytes for each.
    seen: HashMap<[u8; 8], u32>,
    /// The columns that have gone into a key.
    made_of: BTreeSet<String>,
}

impl Keys {
    /// The key of one of a row's events.
    pub fn of(&mut self, mapper: &Mapper, row: &Row, shape: &Shape, event: &Value) -> Result<String> {
        match (event["idempotency_key"].as_str(), &mapper.columns.split) {
            (Some(own), Some(column)) => Ok(format!("{own}:{column}")),
            (Some(own), None) => Ok(own.to_owned()),
            (None, _) => self.make(mapper, row, shape, event),
        }
    }

    /// The same for a row however its units and time are spelled.
    fn make(&mut self, mapper: &Mapper, row: &Row, shape: &Shape, event: &Value) -> Result<String> {
        let values = if mapper.columns.keys.is_empty() {
            self.all_values(mapper, row, shape, event)
        } else {
            let values = self.chosen_values(mapper, row, event)?;
            mapper.columns.split.as_ref().map_or_else(|| values.clone(), |column| json!([values, column]))
        };
        let digest = Sha256::digest(values.to_string());
        let hash = hex::encode(&digest[..16]);
        // Keys are per metric and user, so rows are counted that way too.
        let whose = Sha256::digest(json!([hash, event["metric"], event["user_id"]]).to_string());
        let count = self.seen.entry(std::array::from_fn(|n| whose[n])).or_default();
        *count += 1;
        Ok(format!("row-{hash}-{count}"))
    }

    /// What the keys were made of, if any was made.
    pub fn note(&self, mapper: &Mapper) -> Option<String> {
        let names = self.made_of.iter().map(|name| format!("{name:?}, ")).collect::<String>();
        let advice = if mapper.columns.keys.is_empty() {
            "A row in which one of these changes counts again; --key-column chooses them"
        } else {
            "Pass the same --key-column whenever you load these rows"
        };
        let note = format!("keys for rows without one were made of {names}and the place among equal rows. {advice}");
        (!self.seen.is_empty()).then_some(note)
    }

    /// A nested value goes in as part of its whole object, among the others.
    fn all_values(&mut self, mapper: &Mapper, row: &Row, shape: &Shape, event: &Value) -> Value {
        // The flat reading fails on some rows that can be read, such as one with a dimension called `units`.
        let event = mapper.event(row, shape, Reading::Flat).unwrap_or_else(|_| event.clone());
        let dimensions: BTreeMap<_, _> = event["dimensions"].as_object().into_iter().flatten().collect();
        let known = mapper.columns.all_of(Some(shape));
        let filled = row.cells.iter().map(|cell| (&cell.folded, cell.text.trim())).filter(|(_, text)| !text.is_empty());
        let others: BTreeMap<_, _> = filled.filter(|(name, _)| !known.contains(name)).collect();

        let fields = ["units", "timestamp"].into_iter().filter(|field| !event[field].is_null());
        self.name(fields.chain(dimensions.keys().chain(others.keys()).map(|name| name.as_str())));
        json!([event["units"], event["timestamp"], dimensions, others])
    }

    fn chosen_values(&mut self, mapper: &Mapper, row: &Row, event: &Value) -> Result<Value> {
        let mut values = BTreeMap::new();
        for column in &mapper.columns.keys {
            let Some(text) = row.deep(column)? else { continue };
            let field = ["units", "timestamp"].into_iter().find(|field| mapper.columns.of(field) == *column);
            values.insert(column, field.map_or(text.into(), |field| event[field].clone()));
        }
        ensure!(!values.is_empty(), "it has no value in any --key-column; fill one in, or remove the row");
        self.name(values.keys().map(|name| name.as_str()));
        Ok(json!(values))
    }

    fn name<'a>(&mut self, columns: impl Iterator<Item = &'a str>) {
        for column in columns {
            if self.made_of.len() < MAX_NAMED && !self.made_of.contains(column) {
                self.made_of.insert(column.to_owned());
            }
        }
    }
}
