//! The values by which an event can be told apart.

use std::collections::BTreeMap;

use snug_runtime::{Result, text};

const MAX_VALUE_BYTES: usize = 128;
/// No name or value holds a control character, so these cannot be mistaken.
pub const BEFORE_NAME: char = '\u{1e}';
pub const BEFORE_VALUE: char = '\u{1f}';

/// Values by name. An empty value is no value.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Dimensions(BTreeMap<String, String>);

impl Dimensions {
    pub fn new(mut values: BTreeMap<String, String>) -> Result<Self> {
        values.values().try_for_each(|value| text::optional_name("a dimension's value", value, MAX_VALUE_BYTES))?;
        values.retain(|_, value| !value.is_empty());
        Ok(Self(values))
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
        self.0.iter().map(|(name, value)| format!("{BEFORE_NAME}{name}{BEFORE_VALUE}{value}")).collect()
    }

    pub fn from_stored(text: &str) -> Self {
        let pairs = text.split(BEFORE_NAME).filter_map(|pair| pair.split_once(BEFORE_VALUE));
        Self(pairs.map(|(name, value)| (name.to_owned(), value.to_owned())).collect())
    }
}
