//! The values by which an event can be told apart.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize, Serializer};
use snug_api::{Result, text};

const MAX_VALUE_BYTES: usize = 128;
/// No name or value holds a control character, so these cannot be mistaken.
pub const BEFORE_NAME: char = '\u{1e}';
pub const BEFORE_VALUE: char = '\u{1f}';

/// Values by name, as the text that is stored. It is part of a rollup's key, so equal values have one spelling.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(from = "BTreeMap<String, String>")]
pub struct Dimensions(String);

impl Dimensions {
    pub const NONE: Self = Self(String::new());

    /// An empty value is no value.
    pub fn new(mut values: BTreeMap<String, String>) -> Result<Self> {
        values.retain(|_, value| !value.is_empty());
        for (name, value) in &values {
            text::optional_name("a dimension's name", name, usize::MAX)?;
            text::optional_name("a dimension's value", value, MAX_VALUE_BYTES)?;
        }
        Ok(values.into())
    }

    pub fn from_stored(text: String) -> Self {
        Self(text)
    }

    pub fn stored(&self) -> &str {
        &self.0
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.pairs().find(|(own, _)| *own == name).map(|(_, value)| value)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.pairs().map(|(name, _)| name)
    }

    /// These, and those of `inherited` that they lack.
    pub fn over(&self, inherited: &Self) -> Self {
        Self::of(BTreeMap::from_iter(inherited.pairs().chain(self.pairs())).into_iter())
    }

    /// Just those with these names.
    pub fn only(&self, names: &[String]) -> Self {
        Self::of(self.pairs().filter(|(name, _)| names.iter().any(|wanted| wanted == name)))
    }

    pub fn to_map(&self) -> BTreeMap<String, String> {
        self.pairs().map(|(name, value)| (name.to_owned(), value.to_owned())).collect()
    }

    fn pairs(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.split(BEFORE_NAME).filter_map(|pair| pair.split_once(BEFORE_VALUE))
    }

    /// They are in order of name.
    fn of<'a>(pairs: impl Iterator<Item = (&'a str, &'a str)>) -> Self {
        let mut text = String::new();
        for (name, value) in pairs {
            text.push(BEFORE_NAME);
            text += name;
            text.push(BEFORE_VALUE);
            text += value;
        }
        Self(text)
    }
}

impl From<BTreeMap<String, String>> for Dimensions {
    fn from(values: BTreeMap<String, String>) -> Self {
        Self::of(values.iter().map(|(name, value)| (name.as_str(), value.as_str())))
    }
}

impl Serialize for Dimensions {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.pairs())
    }
}

impl fmt::Debug for Dimensions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.pairs()).finish()
    }
}
