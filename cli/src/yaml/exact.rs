//! Keeps decimals as they were written.
//!
//! The loader gives a scalar's text only to a reader that asks for a string. So one reading shows where the floats are,
//! and a second asks for those.

use serde::de::{Deserialize, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use yaml_serde::Value;

pub fn load(text: &str) -> yaml_serde::Result<Value> {
    let mut tree = yaml_serde::from_str(text)?;
    Respell(&mut tree).deserialize(yaml_serde::Deserializer::from_str(text))?;
    Ok(tree)
}

/// Replaces each float in a value with its text.
struct Respell<'a>(&'a mut Value);

impl<'de> DeserializeSeed<'de> for Respell<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        match self.0 {
            Value::Number(number) if number.is_f64() => String::deserialize(from).map(|text| *self.0 = text.into()),
            Value::Mapping(_) => from.deserialize_map(self),
            Value::Sequence(_) => from.deserialize_seq(self),
            _ => IgnoredAny::deserialize(from).map(drop),
        }
    }
}

impl<'de> Visitor<'de> for Respell<'_> {
    type Value = ();

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("what was read the first time")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let mut values = self.0.as_mapping_mut().into_iter().flat_map(|fields| fields.values_mut());
        values
            .try_for_each(|value| map.next_entry_seed(std::marker::PhantomData::<IgnoredAny>, Respell(value)).map(drop))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        let mut items = self.0.as_sequence_mut().into_iter().flatten();
        items.try_for_each(|item| list.next_element_seed(Respell(item)).map(drop))
    }
}

#[test]
fn a_decimal_keeps_every_digit_wherever_it_is() {
    let tree = load("a: &rate 0.123456789012345678\nb: [*rate, {c: 1e-7, d: 5, e: 4.10}]").unwrap();
    let wanted = r#"{"a":"0.123456789012345678","b":["0.123456789012345678",{"c":"1e-7","d":5,"e":"4.10"}]}"#;
    assert_eq!(serde_json::to_string(&tree).unwrap(), wanted);
}
