//! Values for one name, or for all the names that share a prefix.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

/// A pattern is a name, or a prefix with a `*` after it.
#[derive(Clone)]
pub struct ByPattern<V> {
    exact: HashMap<Arc<str>, V>,
    /// Without their `*`.
    prefixes: HashMap<Arc<str>, V>,
    /// So that a name is looked up once for each length, however many prefixes there are.
    prefix_lengths: BTreeSet<usize>,
}

impl<V> Default for ByPattern<V> {
    fn default() -> Self {
        Self { exact: HashMap::new(), prefixes: HashMap::new(), prefix_lengths: BTreeSet::new() }
    }
}

impl<V> ByPattern<V> {
    pub fn insert(&mut self, pattern: &str, value: V) {
        match pattern.strip_suffix('*') {
            Some(prefix) => {
                self.prefix_lengths.insert(prefix.len());
                self.prefixes.insert(prefix.into(), value)
            }
            None => self.exact.insert(pattern.into(), value),
        };
    }

    /// The value of this very pattern.
    pub fn get(&self, pattern: &str) -> Option<&V> {
        match pattern.strip_suffix('*') {
            Some(prefix) => self.prefixes.get(prefix),
            None => self.exact.get(pattern),
        }
    }

    /// The values of the patterns that match a name, the closest first.
    pub fn matching(&self, name: &str) -> impl Iterator<Item = &V> {
        let prefixes = self.prefix_lengths.iter().rev().filter_map(|&length| self.prefixes.get(name.get(..length)?));
        self.exact.get(name).into_iter().chain(prefixes)
    }

    pub fn count(&self) -> usize {
        self.exact.len() + self.prefixes.len()
    }

    /// Each pattern as it was written, with its value.
    pub fn iter(&self) -> impl Iterator<Item = (String, &V)> {
        let exact = self.exact.iter().map(|(name, value)| (name.to_string(), value));
        exact.chain(self.prefixes.iter().map(|(prefix, value)| (format!("{prefix}*"), value)))
    }
}
