//! Serde adapters for the fields whose JSON form is not their protobuf form.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Many clients write `null` for a field that they leave unset.
pub fn null_as_default<'de, T: Deserialize<'de> + Default, D: Deserializer<'de>>(from: D) -> Result<T, D::Error> {
    Ok(Option::deserialize(from)?.unwrap_or_default())
}

/// Reads anything but a whole number as -1, so that the service refuses it as it does any other bad cost.
pub fn cost<'de, D: Deserializer<'de>>(from: D) -> Result<Option<i64>, D::Error> {
    let value = Option::<serde_json::Value>::deserialize(from)?;
    Ok(value.map(|value| value.as_f64().filter(|number| number.fract() == 0.0).map_or(-1, |number| number as i64)))
}

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

pub(crate) fn write_enum<E: TryFrom<i32> + Serialize, S: Serializer>(number: &i32, to: S) -> Result<S::Ok, S::Error> {
    E::try_from(*number).ok().filter(|_| *number != 0).serialize(to)
}

pub(crate) fn read_enum<'de, E: Deserialize<'de> + Into<i32>, D: Deserializer<'de>>(from: D) -> Result<i32, D::Error> {
    Ok(Option::<E>::deserialize(from)?.map_or(0, Into::into))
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
