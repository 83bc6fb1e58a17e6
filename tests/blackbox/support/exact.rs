//! JSON whose numbers keep every digit.
//!
//! A `Value` holds a float, which cannot see a billionth of a large amount. serde_json's `arbitrary_precision` would
//! reach the binary under test too, and break its `flatten`. So a number that no float holds is kept as its text.

use bigdecimal::BigDecimal;
use indexmap::IndexMap;
use serde_json::value::RawValue;
use serde_json::{Value, json};

pub fn parse_exactly(json: &str) -> serde_json::Result<Value> {
    let text = serde_json::from_str::<&RawValue>(json)?.get();
    match text.as_bytes()[0] {
        b'{' => {
            let fields: IndexMap<String, &RawValue> = serde_json::from_str(text)?;
            fields.into_iter().map(|(name, value)| Ok((name, parse_exactly(value.get())?))).collect()
        }
        b'[' => serde_json::from_str::<Vec<&RawValue>>(text)?.iter().map(|item| parse_exactly(item.get())).collect(),
        b'-' | b'0'..=b'9' => {
            // serde_json's own reading of a fraction can miss the nearest float.
            let number = if text.contains('.') { json!(text.parse::<f64>().unwrap()) } else { text.parse()? };
            Ok(if decimal(&number) == text.parse::<BigDecimal>().unwrap() { number } else { text.into() })
        }
        _ => serde_json::from_str(text),
    }
}

/// Of a number, or of the text that stands for one.
#[track_caller]
pub fn decimal(amount: &Value) -> BigDecimal {
    amount.as_str().map_or_else(|| amount.to_string(), str::to_owned).parse().unwrap()
}

#[test]
fn a_billionth_of_a_large_amount_is_seen() {
    let found = parse_exactly(r#"{"a": [100000000000000.000000001, 0.1, 2.0, 9007199254740993]}"#).unwrap();
    let holds = |wanted: Value| std::panic::catch_unwind(|| super::assert_holds(&found["a"], &wanted)).is_ok();
    assert!(holds(json!(["100000000000000.000000001", 0.1, 2, 9_007_199_254_740_993_u64])));
    assert!(!holds(json!([1e14, 0.1, 2, 9_007_199_254_740_993_u64])));
    assert!(!holds(json!(["100000000000000.000000002", 0.1, 2, 9_007_199_254_740_993_u64])));
    assert!(!holds(json!(["100000000000000.000000001", 0.1, 2, 9_007_199_254_740_992_u64])));
}
