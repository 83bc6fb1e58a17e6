//! Whole numbers as other programs write them: `10.0`, `1e3` or `"10"`.

use anyhow::{Context, Result};
use prost_reflect::{Kind, MessageDescriptor};
use serde_json::Value;

/// Up to here, a float holds every whole number.
const MAX_EXACT: f64 = (1_u64 << 53) as f64;

/// The file gives such a number as text, since only the contract says where one must be whole.
pub fn read_whole_numbers(message: &MessageDescriptor, item: &mut Value) -> Result<()> {
    for field in message.fields() {
        let Some(value) = item.get_mut(field.name()) else { continue };
        let (kind, values): (_, Vec<_>) = match (field.kind(), value) {
            (Kind::Message(entry), Value::Object(map)) if field.is_map() => {
                (entry.map_entry_value_field().kind(), map.values_mut().collect())
            }
            (kind, Value::Array(list)) => (kind, list.iter_mut().collect()),
            (kind, value) => (kind, vec![value]),
        };
        for value in values {
            match (&kind, &*value) {
                (Kind::Message(inner), _) => read_whole_numbers(inner, value)?,
                (Kind::Int64, Value::String(text)) => {
                    let wrong = || format!("{} must be a whole number, not {text}", field.name());
                    *value = whole(text).with_context(wrong)?.into();
                }
                _ => {}
            }
        }
    }
    Ok(())
}

fn whole(text: &str) -> Option<i64> {
    let number: f64 = text.trim().parse().ok()?;
    (number.fract() == 0.0 && number.abs() < MAX_EXACT).then_some(number as i64)
}
