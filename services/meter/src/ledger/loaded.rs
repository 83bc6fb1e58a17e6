//! The rows of one table that a transaction asked for. To read any other is a fault, and never an absence.

use std::collections::HashMap;
use std::fmt::Debug;
use std::hash::Hash;

use snug_api::{Error, Result};

pub struct Loaded<K, V> {
    rows: HashMap<K, Row<V>>,
    wanted: Vec<K>,
}

struct Row<V> {
    stored: Option<Box<V>>,
    changed: Option<Box<V>>,
}

/// A row that the store must write.
pub struct Changed<'a, K, V> {
    pub key: &'a K,
    pub value: &'a V,
    /// What it replaces.
    pub stored: Option<&'a V>,
}

impl<K, V> Default for Loaded<K, V> {
    fn default() -> Self {
        Self { rows: HashMap::new(), wanted: Vec::new() }
    }
}

impl<K: Eq + Hash + Debug, V> Loaded<K, V> {
    /// `None` until it has been looked for.
    pub(super) fn want(&mut self, key: K) -> Option<Option<&V>> {
        let row = self.rows.get(&key);
        self.wanted.extend(row.is_none().then_some(key));
        row.map(Row::value)
    }

    /// Each then counts as absent, unless it is found.
    pub fn take_wanted(&mut self) -> Vec<K>
    where
        K: Clone,
    {
        let mut wanted = std::mem::take(&mut self.wanted);
        wanted.retain(|key| self.rows.insert(key.clone(), Row { stored: None, changed: None }).is_none());
        wanted
    }

    pub fn found(&mut self, key: K, value: V) {
        self.rows.insert(key, Row { stored: Some(Box::new(value)), changed: None });
    }

    pub(super) fn get(&self, key: &K) -> Result<Option<&V>> {
        self.rows
            .get(key)
            .map(Row::value)
            .ok_or_else(|| Error::internal(format_args!("{key:?} was read, but not loaded")))
    }

    pub(super) fn put(&mut self, key: K, value: V) {
        self.rows.entry(key).or_insert(Row { stored: None, changed: None }).changed = Some(Box::new(value));
    }

    pub fn changed(&self) -> impl Iterator<Item = Changed<'_, K, V>> {
        self.rows.iter().filter_map(|(key, row)| {
            Some(Changed { key, value: row.changed.as_deref()?, stored: row.stored.as_deref() })
        })
    }
}

impl<V> Row<V> {
    fn value(&self) -> Option<&V> {
        self.changed.as_deref().or(self.stored.as_deref())
    }
}

#[test]
fn only_what_was_looked_for_can_be_absent() {
    let mut rows = Loaded::default();
    assert_eq!([rows.want("found").is_none(), rows.want("absent").is_none(), rows.want("found").is_none()], [true; 3]);
    assert!(rows.get(&"absent").is_err());
    assert_eq!(rows.take_wanted(), ["found", "absent"]);
    rows.found("found", 1);
    assert_eq!([rows.get(&"found"), rows.get(&"absent")], [Ok(Some(&1)), Ok(None)]);
    assert!(rows.get(&"never wanted").is_err());
}
