//! Where a cache reads from.

use std::collections::HashSet;

use snug_api::Result;

pub trait Source: Send + Sync + 'static {
    type Value: Send + Sync;

    /// `known` is the value that this one replaces.
    fn load(&self, key: &str, known: Option<&Self::Value>) -> impl Future<Output = Result<Option<Self::Value>>> + Send;

    /// Those of the keys that have a value, by one query.
    fn existing(&self, keys: &[&str]) -> impl Future<Output = Result<HashSet<String>>> + Send;
}
