//! Serde adapters for the fields whose JSON form is not their protobuf form.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;

/// Many clients write `null` for a field that they leave unset.
pub fn null_as_default<'de, T: Deserialize<'de> + Default, D: Deserializer<'de>>(from: D) -> Result<T, D::Error> {
    Ok(Option::deserialize(from)?.unwrap_or_default())
}

/// Reads anything but a whole number as -1, so that the service refuses it as it does any other bad cost.
pub fn cost<'de, D: Deserializer<'de>>(from: D) -> Result<Option<i64>, D::Error> {
    let value = Option::<Box<RawValue>>::deserialize(from)?;
    let whole = |raw: &RawValue| raw.get().parse::<f64>().ok().filter(|number| number.fract() == 0.0);
    Ok(value.map(|raw| whole(&raw).map_or(-1, |number| number as i64)))
}

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// The field is an `i32`, or an `Option` of one.
pub(crate) fn write_enum<E: TryFrom<i32> + Serialize, S: Serializer>(
    field: &(impl Copy + Into<Option<i32>>),
    to: S,
) -> Result<S::Ok, S::Error> {
    (*field).into().filter(|&number| number != 0).and_then(|number| E::try_from(number).ok()).serialize(to)
}

pub(crate) fn read_enum<'de, E: Deserialize<'de> + Into<i32>, F: From<i32> + Default, D: Deserializer<'de>>(
    from: D,
) -> Result<F, D::Error> {
    Ok(Option::<E>::deserialize(from)?.map(|value| value.into().into()).unwrap_or_default())
}

/// RFC 3339: written in UTC, read with any offset.
pub(crate) mod time {
    use prost_types::Timestamp;
    use serde::{Deserialize, Deserializer, Serialize, Serializer, ser::Error};

    pub fn serialize<S: Serializer>(time: &Option<Timestamp>, to: S) -> Result<S::Ok, S::Error> {
        let time = time.map(|time| jiff::Timestamp::new(time.seconds, time.nanos));
        time.transpose().map_err(S::Error::custom)?.serialize(to)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Timestamp>, D::Error> {
        Ok(Option::<jiff::Timestamp>::deserialize(from)?.and_then(|time| crate::timestamp(time.as_microsecond())))
    }
}

/// JSON that is kept as it was written.
pub(crate) mod value {
    use serde::{Deserialize, Deserializer, Serialize, Serializer, ser::Error};
    use serde_json::value::RawValue;

    pub fn serialize<S: Serializer>(json: &str, to: S) -> Result<S::Ok, S::Error> {
        let value = (!json.is_empty()).then(|| serde_json::from_str::<&RawValue>(json));
        value.transpose().map_err(S::Error::custom)?.serialize(to)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<String, D::Error> {
        Ok(Option::<Box<RawValue>>::deserialize(from)?.map(|raw| raw.get().to_owned()).unwrap_or_default())
    }
}

/// A string's content, or any other value as it was written, for the service to judge. `None` for `null`.
fn as_written(raw: &RawValue) -> Option<String> {
    match serde_json::from_str::<Option<String>>(raw.get()) {
        // An empty string must not pass for an unset field.
        Ok(text) if text.as_deref() != Some("") => text,
        _ => Some(raw.get().to_owned()),
    }
}

/// Numbers keep every digit, since they never pass through a float.
pub fn text_or_number<'de, D: Deserializer<'de>>(from: D) -> Result<String, D::Error> {
    Ok(as_written(&Box::<RawValue>::deserialize(from)?).unwrap_or_default())
}

/// A limit that is inherited if it is left out, and lifted if it is `null`.
pub(crate) fn own_limit<'de, D: Deserializer<'de>>(from: D) -> Result<String, D::Error> {
    Ok(as_written(&Box::<RawValue>::deserialize(from)?).unwrap_or_else(|| crate::meter::NO_LIMIT.to_owned()))
}

/// A decimal string as a JSON number, always with a point.
pub fn amount<S: Serializer>(text: &str, to: S) -> Result<S::Ok, S::Error> {
    if text.is_empty() || text == crate::meter::NO_LIMIT {
        return to.serialize_none();
    }
    let number = if text.contains('.') { text.to_owned() } else { format!("{text}.0") };
    RawValue::from_string(number).map_err(serde::ser::Error::custom)?.serialize(to)
}

/// Numbers and booleans count as their text, and `null` as no value.
pub(crate) fn dimensions<'de, const MAX: usize, D: Deserializer<'de>>(
    from: D,
) -> Result<BTreeMap<String, String>, D::Error> {
    let values = crate::bounded::map::<MAX, Box<RawValue>, _>(from)?;
    let value = |(name, raw): (String, Box<RawValue>)| match raw.get().as_bytes() {
        [b'{' | b'[', ..] => {
            Some(Err(serde::de::Error::custom(format!("dimension {name:?} must be text or a number"))))
        }
        b"\"\"" => Some(Ok((name, String::new()))),
        _ => Some(Ok((name, as_written(&raw)?))),
    };
    values.into_iter().filter_map(value).collect()
}

/// Keeps each value as it was written, so that a number keeps every digit.
pub(crate) fn read_values<'de, const MAX: usize, D: Deserializer<'de>>(
    from: D,
) -> Result<BTreeMap<String, String>, D::Error> {
    let values = crate::bounded::map::<MAX, Box<RawValue>, _>(from)?;
    Ok(values.into_iter().map(|(name, raw)| (name, raw.get().to_owned())).collect())
}

pub fn write_values<S: Serializer>(values: &BTreeMap<String, String>, to: S) -> Result<S::Ok, S::Error> {
    let raw = values.iter().map(|(name, json)| Ok((name, serde_json::from_str::<&RawValue>(json)?)));
    to.collect_map(raw.collect::<serde_json::Result<Vec<_>>>().map_err(serde::ser::Error::custom)?)
}
