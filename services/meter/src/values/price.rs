//! A figure in a price list, and the one that is stored with an event.

use std::fmt;
use std::str::FromStr;

use ethnum::U256;
use serde::{Deserialize, Serialize};
use snug_api::{Error, Result};

use super::amount::Amount;
use super::decimal::{self, as_text};
use super::money::{Currency, Money};
use super::units::Units;

const PLACES: u32 = 18;
const ONE: u128 = 10_u128.pow(PLACES);
const MAX_FACTOR: u128 = 100;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Price(u128);

as_text!(Price);

impl Price {
    /// Reads a caller's figure.
    pub fn parse(field: &str, text: &str) -> Result<Self> {
        snug_api::decimal::parse(field, text, PLACES).map(Self)
    }

    /// A caller's factor on other prices.
    pub fn parse_factor(text: &str) -> Result<Self> {
        let factor = Self::parse("factor", text).ok().filter(|factor| factor.0 <= MAX_FACTOR * ONE);
        factor.ok_or_else(|| Error::invalid(format!("factor must be a number from 0 to {MAX_FACTOR}, not {text}")))
    }

    /// Rounded half up to a price's places, and no more than a price can be.
    pub fn scaled(self, factor: Self) -> Self {
        let product = (U256::from(self.0) * factor.0 + ONE / 2) / ONE;
        Self(product.min(U256::from(u128::from(snug_api::decimal::MAX) * ONE)).as_u128())
    }

    pub fn times(self, units: Units) -> Money {
        Money(Amount::product(units, self.0))
    }
}

impl From<Price> for Money {
    fn from(price: Price) -> Self {
        price.times(Units::whole(1))
    }
}

impl fmt::Display for Price {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.0 / ONE)?;
        decimal::write_fraction(f, self.0 % ONE, PLACES)
    }
}

impl FromStr for Price {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        decimal::split::<u64>(text, PLACES).map(|(whole, part)| Self(u128::from(whole) * ONE + part))
    }
}

/// The most that a unit could cost on arrival, a space and the currency; or empty. It is part of a rollup's key, so it
/// stays as it was written.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct StoredPrice(pub String);

impl StoredPrice {
    pub fn new(price: Price, currency: &Currency) -> Self {
        Self(format!("{price} {}", currency.name()))
    }

    pub fn read(&self) -> Option<(Price, Currency)> {
        let (price, currency) = self.0.split_once(' ')?;
        Some((price.parse().ok()?, currency.to_owned().into()))
    }
}
