//! The values by which an event can be told apart.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};
use snug_runtime::{Result, text};

const MAX_VALUE_BYTES: usize = 128;
/// No name or value holds a control character, so these cannot be mistaken.
pub const BEFORE_NAME: char = '\u{1e}';
pub const BEFORE_VALUE: char = '\u{1f}';

/// Values by name. An empty value is no value.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Dimensions(BTreeMap<String, String>);

impl Dimensions {
    pub fn new(mut values: BTreeMap<String, String>) -> Result<Self> {
        values.values().try_for_each(|value| text::optional_name("a dimension's value", value, MAX_VALUE_BYTES))?;
        values.retain(|_, value| !value.is_empty());
        Ok(Self(values))
    }

    pub fn one(name: &str, value: &str) -> Self {
        Self([(name.to_owned(), value.to_owned())].into())
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    /// These, and those of `inherited` that they lack.
    pub fn over(&self, inherited: &Self) -> Self {
        Self(inherited.0.clone().into_iter().chain(self.0.clone()).collect())
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub fn into_map(self) -> BTreeMap<String, String> {
        self.0
    }

    /// It is part of a rollup's key, so equal values have one spelling.
    pub fn stored(&self) -> String {
        self.stored_only(self.0.keys()).unwrap_or_default()
    }

    /// The stored text of just these, which are in order. `None` if it lacks one.
    pub fn stored_only<'a>(&self, names: impl IntoIterator<Item = &'a String>) -> Option<String> {
        let mut text = String::new();
        for name in names {
            text.push(BEFORE_NAME);
            text += name;
            text.push(BEFORE_VALUE);
            text += self.0.get(name)?;
        }
        Some(text)
    }

    pub fn from_stored(text: &str) -> Self {
        let pairs = text.split(BEFORE_NAME).filter_map(|pair| pair.split_once(BEFORE_VALUE));
        Self(pairs.map(|(name, value)| (name.to_owned(), value.to_owned())).collect())
    }
}

impl fmt::Display for Dimensions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.0, f)
    }
}
