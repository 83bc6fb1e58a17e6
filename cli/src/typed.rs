//! Users' own values, such as features, where `0.5` is not `"0.5"`.
//!
//! A `Value` has only a float for a decimal, and elsewhere text stands in for one. Here an object of one field does.

use serde_json::value::RawValue;
use serde_json::{Number, Value, json};

use crate::json::Json;

/// No name that the API takes has a control character.
const DIGITS: &str = "\0digits";

/// `None` unless JSON would write a number so.
pub fn number(text: &str) -> Option<Value> {
    let digits = json_number(text)?.get();
    let whole = digits.parse::<Number>().ok().filter(|number| !number.is_f64());
    Some(whole.map_or_else(|| json!({ DIGITS: digits }), Value::from))
}

/// Those of a value that stands for a decimal.
pub fn digits(value: &Value) -> Option<&RawValue> {
    json_number(value.get(DIGITS)?.as_str()?)
}

fn json_number(text: &str) -> Option<&RawValue> {
    serde_json::from_str(text).ok().filter(|_| text.starts_with(|first: char| first == '-' || first.is_ascii_digit()))
}

pub fn from_json(json: &Json) -> Value {
    match json {
        Json::Object(fields) => fields.iter().map(|(name, value)| (name, from_json(value))).collect(),
        Json::List(items) => items.iter().map(from_json).collect(),
        Json::Literal(raw) => number(raw.get()).unwrap_or_else(|| json.to_exact_value()),
        Json::Text(_) => json.to_exact_value(),
    }
}

/// What is sent, or shown, for a value that may hold such decimals.
pub fn to_json(value: &Value) -> Json {
    match value {
        _ if let Some(digits) = digits(value) => Json::Literal(digits.to_owned()),
        Value::Object(fields) => {
            Json::Object(fields.iter().map(|(name, value)| (name.clone(), to_json(value))).collect())
        }
        Value::Array(items) => Json::List(items.iter().map(to_json).collect()),
        Value::String(text) => Json::Text(text.clone()),
        _ => Json::Literal(serde_json::value::to_raw_value(value).expect("a value is JSON")),
    }
}

pub fn to_string(value: &Value) -> String {
    serde_json::to_string(&to_json(value)).expect("a tree is JSON")
}

#[test]
fn a_value_keeps_its_type_and_every_digit() {
    let text = r#"{"a":[0.10,"0.10",1e3,10,123456789012345678901234567890,true,null]}"#;
    assert_eq!(to_string(&from_json(&serde_json::from_str(text).unwrap())), text);
}
