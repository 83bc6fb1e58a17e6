//! Writes YAML in blocks, with no line folded, and amounts and empty text in single quotes.

use anyhow::Result;
use serde::{Serialize, Serializer};
use serde_json::Value;
use serde_saphyr::SingleQuoted;

use crate::typed;

pub fn to_string(value: &Value) -> Result<String> {
    let options = serde_saphyr::ser_options! { yaml_12: true, no_lang_directive: true, folded_wrap_chars: usize::MAX };
    let (texts, mut mark) = (value.to_string(), String::from("Number_"));
    while texts.contains(&mark) {
        mark.push('_');
    }
    Ok(serde_saphyr::to_string_with_options(&Styled { value, mark: &mark }, options)?.replace(&mark, ""))
}

struct Styled<'a> {
    value: &'a Value,
    /// The writer would round a decimal, or quote its digits. So they follow this word, which is then taken out.
    mark: &'a str,
}

impl Serialize for Styled<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let styled = |value| Styled { value, ..*self };
        match self.value {
            value if let Some(digits) = typed::digits(value) => format!("{}{digits}", self.mark).serialize(to),
            Value::Object(fields) => to.collect_map(fields.iter().map(|(name, field)| (name, styled(field)))),
            Value::Array(items) => to.collect_seq(items.iter().map(styled)),
            Value::String(text) if text.is_empty() || text.parse::<f64>().is_ok() => SingleQuoted(text).serialize(to),
            other => other.serialize(to),
        }
    }
}

#[test]
fn a_typed_decimal_is_written_as_a_number_whatever_text_is_beside_it() {
    let value = serde_json::json!({ "a": typed::number("-0.10"), "b": "0.10", "Number_": "Number__1" });
    assert_eq!(to_string(&value).unwrap(), "a: -0.10\nb: '0.10'\nNumber_: Number__1\n");
}
