//! Lists and maps that serde refuses at the first entry too many, before that entry takes any memory.

use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;

use serde::de::{Deserialize, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};

/// For a field with no `max_entries` option.
pub const MAX_ENTRIES: usize = 1000;

pub struct List<T, const MAX: usize = MAX_ENTRIES>(pub Vec<T>);

pub struct Map<V, const MAX: usize = MAX_ENTRIES>(pub BTreeMap<String, V>);

/// Reads a field, with `null` as no entries.
pub(crate) fn list<'de, const MAX: usize, T: Deserialize<'de>, D: Deserializer<'de>>(
    from: D,
) -> Result<Vec<T>, D::Error> {
    Ok(Option::<List<T, MAX>>::deserialize(from)?.map(|list| list.0).unwrap_or_default())
}

/// Reads a field, with `null` as no entries.
pub(crate) fn map<'de, const MAX: usize, V: Deserialize<'de>, D: Deserializer<'de>>(
    from: D,
) -> Result<BTreeMap<String, V>, D::Error> {
    Ok(Option::<Map<V, MAX>>::deserialize(from)?.map(|map| map.0).unwrap_or_default())
}

pub(crate) fn excess(max: usize) -> String {
    format!("there are more entries than the limit of {max}")
}

struct Reader<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>, const MAX: usize> Deserialize<'de> for List<T, MAX> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_seq(Reader::<Self>(PhantomData))
    }
}

impl<'de, T: Deserialize<'de>, const MAX: usize> Visitor<'de> for Reader<List<T, MAX>> {
    type Value = List<T, MAX>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a sequence")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut from: A) -> Result<Self::Value, A::Error> {
        let mut items = Vec::new();
        while items.len() < MAX {
            let Some(item) = from.next_element()? else { return Ok(List(items)) };
            items.push(item);
        }
        from.next_element::<IgnoredAny>()?.map_or(Ok(List(items)), |_| Err(A::Error::custom(excess(MAX))))
    }
}

impl<'de, V: Deserialize<'de>, const MAX: usize> Deserialize<'de> for Map<V, MAX> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_map(Reader::<Self>(PhantomData))
    }
}

impl<'de, V: Deserialize<'de>, const MAX: usize> Visitor<'de> for Reader<Map<V, MAX>> {
    type Value = Map<V, MAX>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut from: A) -> Result<Self::Value, A::Error> {
        let mut entries = BTreeMap::new();
        for _ in 0..MAX {
            let Some((name, value)) = from.next_entry()? else { return Ok(Map(entries)) };
            entries.insert(name, value);
        }
        from.next_key::<IgnoredAny>()?.map_or(Ok(Map(entries)), |_| Err(A::Error::custom(excess(MAX))))
    }
}
