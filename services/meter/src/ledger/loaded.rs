//! The rows of one table that a transaction asked for. To read any other is a fault, and never a zero.

use std::collections::BTreeMap;
use std::fmt::Debug;

use snug_runtime::{Error, Result};

pub struct Loaded<K, V>(BTreeMap<K, Entry<V>>);

/// Boxed, since most maps hold one entry, and a map makes room for eleven.
enum Entry<V> {
    Wanted,
    Absent,
    Present { value: Box<V>, stored: bool, changed: bool },
}

/// A row that the store must write.
pub struct Changed<'a, K, V> {
    pub key: &'a K,
    pub value: &'a V,
    /// Whether it replaces a row.
    pub stored: bool,
}

impl<K, V> Default for Loaded<K, V> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<K: Ord + Debug, V> Loaded<K, V> {
    pub fn want(&mut self, key: K) {
        self.0.entry(key).or_insert(Entry::Wanted);
    }

    pub(super) fn keys(&self) -> impl Iterator<Item = &K> {
        self.0.keys()
    }

    pub fn wanted(&self) -> impl Iterator<Item = &K> {
        self.0.iter().filter(|(_, entry)| matches!(entry, Entry::Wanted)).map(|(key, _)| key)
    }

    pub fn found(&mut self, key: K, value: V) {
        self.0.insert(key, Entry::Present { value: Box::new(value), stored: true, changed: false });
    }

    /// What is still wanted was looked for, and does not exist.
    pub fn found_no_more(&mut self) {
        self.0.values_mut().filter(|entry| matches!(entry, Entry::Wanted)).for_each(|entry| *entry = Entry::Absent);
    }

    pub fn get(&self, key: &K) -> Result<Option<&V>> {
        match self.0.get(key) {
            Some(Entry::Present { value, .. }) => Ok(Some(value)),
            Some(Entry::Absent) => Ok(None),
            Some(Entry::Wanted) | None => Err(Error::internal(format_args!("{key:?} was read, but not loaded"))),
        }
    }

    pub fn values(&self) -> impl Iterator<Item = &V> {
        self.0.values().filter_map(|entry| if let Entry::Present { value, .. } = entry { Some(&**value) } else { None })
    }

    pub(super) fn put(&mut self, key: K, value: V) {
        let stored = matches!(self.0.get(&key), Some(Entry::Present { stored: true, .. }));
        self.0.insert(key, Entry::Present { value: Box::new(value), stored, changed: true });
    }

    pub fn changed(&self) -> impl Iterator<Item = Changed<'_, K, V>> {
        self.0.iter().filter_map(|(key, entry)| match entry {
            Entry::Present { value, stored, changed: true } => Some(Changed { key, value: &**value, stored: *stored }),
            _ => None,
        })
    }
}

#[test]
fn only_what_was_looked_for_can_be_absent() {
    let mut rows = Loaded::default();
    rows.want("found");
    rows.want("absent");
    rows.found("found", 1);
    assert!(rows.get(&"absent").is_err());
    rows.found_no_more();
    assert_eq!(rows.get(&"found"), Ok(Some(&1)));
    assert_eq!(rows.get(&"absent"), Ok(None));
    assert!(rows.get(&"never wanted").is_err());
}
