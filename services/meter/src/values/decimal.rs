//! Decimals as they are stored and written.

use std::fmt;
use std::str::FromStr;

use snug_api::{Error, Result};

/// A stored number's whole part, and its fraction as a count of the last of `places`.
pub(super) fn split<T: FromStr>(text: &str, places: u32) -> Result<(T, u128)> {
    let (whole, part) = text.split_once('.').unwrap_or((text, "0"));
    let read = || {
        let scale = 10_u128.pow(places.checked_sub(part.len() as u32)?);
        Some((whole.parse().ok()?, part.parse::<u128>().ok()? * scale))
    };
    read().ok_or_else(|| Error::internal(format_args!("the stored amount {text:?} cannot be read")))
}

/// With its point, and with no trailing zeros.
pub(super) fn write_fraction(f: &mut fmt::Formatter<'_>, part: u128, places: u32) -> fmt::Result {
    if part == 0 {
        return Ok(());
    }
    write!(f, ".{}", format!("{part:0width$}", width = places as usize).trim_end_matches('0'))
}

/// Has JSON and messages hold a number as its text.
macro_rules! as_text {
    ($Number:ident) => {
        impl From<$Number> for String {
            fn from(number: $Number) -> Self {
                number.to_string()
            }
        }

        impl serde::Serialize for $Number {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $Number {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }
    };
}
pub(super) use as_text;
