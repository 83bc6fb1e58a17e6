//! A configuration file's text, and the line on which each item is.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

pub struct Source {
    text: String,
    pub sections: serde_json::Map<String, Value>,
}

impl Source {
    pub fn read(path: &Path) -> Result<Self> {
        let path = if path == "-" { Path::new("/dev/stdin") } else { path };
        let text =
            std::fs::read_to_string(path).with_context(|| format!("cannot read {} as UTF-8 text", path.display()))?;
        let text = text.trim_start_matches('\u{feff}').to_owned();
        for (number, line) in (1..).zip(text.lines()) {
            let amounts = ["_limit: ", "per_unit: "].into_iter().flat_map(|field| line.split(field).skip(1));
            let mut digits =
                amounts.map(|rest| rest.split(|c: char| !c.is_ascii_digit() && c != '.').next().unwrap_or_default());
            if let Some(long) =
                digits.find(|text| text.contains('.') && text.replace('.', "").trim_matches('0').len() > 15)
            {
                bail!("line {number}: YAML would round {long}; put it in quotes");
            }
        }
        let mut document: yaml_serde::Value = yaml_serde::from_str(&text)?;
        document.apply_merge()?;
        let Value::Object(sections) = serde_json::to_value(document)? else {
            bail!("line 1: the file must have sections such as plans:, as `snug export` writes them");
        };
        Ok(Self { text, sections })
    }

    /// An error about the value at `path`, whose steps are keys, and indices written as text.
    pub fn error(&self, path: &[&str], message: impl std::fmt::Display) -> anyhow::Error {
        let place = Seek(path)
            .deserialize(yaml_serde::Deserializer::from_str(&self.text))
            .err()
            .and_then(|error| error.location());
        anyhow!("line {}: {message}", place.map_or(1, |place| place.line()))
    }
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
