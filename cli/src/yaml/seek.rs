//! Finds the line on which a value is.

use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

/// The steps of `path` are keys, and indices written as text.
pub fn line(text: &str, path: &[&str]) -> usize {
    let stop = Seek(path).deserialize(yaml_serde::Deserializer::from_str(text)).err();
    stop.and_then(|error| error.location()).map_or(1, |place| place.line())
}

/// Fails on reaching a path, since the parser tells places only in its errors.
struct Seek<'a>(&'a [&'a str]);

impl<'de> DeserializeSeed<'de> for Seek<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        from.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Seek<'_> {
    type Value = ();

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("nothing")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let (Some((first, rest)), Some(key)) = (self.0.split_first(), map.next_key::<String>()?) {
            if key == *first { map.next_value_seed(Seek(rest))? } else { _ = map.next_value::<IgnoredAny>()? }
        }
        Err(serde::de::Error::custom("here"))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        if let Some((index, rest)) = self.0.split_first() {
            for _ in 0..index.parse().unwrap_or(0) {
                items.next_element::<IgnoredAny>()?;
            }
            items.next_element_seed(Seek(rest))?;
        }
        Err(serde::de::Error::custom("here"))
    }
}
