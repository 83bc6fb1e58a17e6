//! Writes YAML in blocks, with no line folded, and amounts and empty text in single quotes.

use anyhow::Result;
use serde::{Serialize, Serializer};
use serde_json::Value;
use serde_saphyr::SingleQuoted;

pub fn to_string(value: &Value) -> Result<String> {
    let options = serde_saphyr::ser_options! { yaml_12: true, no_lang_directive: true, folded_wrap_chars: usize::MAX };
    Ok(serde_saphyr::to_string_with_options(&Styled(value), options)?)
}

struct Styled<'a>(&'a Value);

impl Serialize for Styled<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Object(fields) => to.collect_map(fields.iter().map(|(name, field)| (name, Styled(field)))),
            Value::Array(items) => to.collect_seq(items.iter().map(Styled)),
            Value::String(text) if text.is_empty() || text.parse::<f64>().is_ok() => SingleQuoted(text).serialize(to),
            other => other.serialize(to),
        }
    }
}
