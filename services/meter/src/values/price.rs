//! What a unit costs.

use snug_runtime::{Error, Result};

use super::decimal;
use super::money::{Currency, Money};
use super::units::Units;

#[derive(Clone, Debug, PartialEq)]
pub struct Price {
    pub per_unit: Money,
}

impl Price {
    pub fn parse(per_unit: &str, currency: &str) -> Result<Self> {
        let currency = Currency::new(currency)?;
        Ok(Self { per_unit: Money::new(decimal::parse("per_unit", per_unit, 18)?, currency) })
    }

    pub fn cost(&self, units: Units) -> Money {
        self.per_unit.times(&units.to_decimal())
    }

    /// The price of a unit, a space and the currency; or empty. It is part of a rollup's key, so it has one spelling.
    pub fn stored(price: Option<&Self>) -> String {
        let text = |Self { per_unit }: &Self| format!("{} {}", per_unit.figure(), per_unit.currency().name());
        price.map(text).unwrap_or_default()
    }

    pub fn from_stored(text: &str) -> Result<Option<Self>> {
        let read = || {
            let (per_unit, currency) = text.split_once(' ')?;
            Some(Self { per_unit: Money::new(per_unit.parse().ok()?, Currency::new(currency).ok()?) })
        };
        let unreadable = || Error::internal(format_args!("the stored price {text:?} cannot be read"));
        (!text.is_empty()).then(|| read().ok_or_else(unreadable)).transpose()
    }
}

/// For serde: a price, or none, as its stored text.
pub mod as_stored {
    use serde::{Deserialize, Deserializer, Serializer, de::Error};

    use super::Price;

    pub fn serialize<S: Serializer>(price: &Option<Price>, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(&Price::stored(price.as_ref()))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Price>, D::Error> {
        Price::from_stored(&String::deserialize(from)?).map_err(D::Error::custom)
    }
}
