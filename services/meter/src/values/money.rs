//! Money, currencies, and the one rule for rounding.

use std::fmt;
use std::iter::Sum;
use std::ops::{Add, AddAssign, Neg, Sub, SubAssign};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use snug_api::{Result, text};

use super::amount::{Amount, arithmetic};

const MAX_CURRENCY_BYTES: usize = 16;
const USUAL_PLACES: u16 = 2;

/// Exact, and of either sign. Only a price, a charge or a wallet's grant makes it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Money(pub Amount);

arithmetic!(Money);

impl Money {
    pub const ZERO: Self = Self(Amount::ZERO);

    pub fn times(self, count: u32) -> Self {
        Self(self.0.times(count))
    }
}

impl fmt::Display for Money {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Any short name, since people also price in credits of their own. A code of ISO 4217 is in capitals.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "String")]
pub struct Currency(Arc<str>);

impl From<String> for Currency {
    fn from(name: String) -> Self {
        Self(iso_currency::Currency::from_code(&name.to_uppercase()).map_or(&*name, |known| known.code()).into())
    }
}

impl Default for Currency {
    fn default() -> Self {
        Self("USD".into())
    }
}

impl Currency {
    /// `None` if the name is empty.
    pub fn optional(name: &str) -> Result<Option<Self>> {
        text::optional_name("currency", name, MAX_CURRENCY_BYTES)?;
        Ok((!name.is_empty()).then(|| name.to_owned().into()))
    }

    pub fn name(&self) -> &str {
        &self.0
    }

    /// To its minor unit in ISO 4217, with halves away from zero.
    pub fn round(&self, money: Money) -> Money {
        Money(money.0.rounded(self.places().into()))
    }

    /// Rounded, and with every place of its minor unit.
    pub fn write(&self, money: Money) -> String {
        let text = self.round(money).to_string();
        match (text.split_once('.').unwrap_or((&text, "")), self.places().into()) {
            (_, 0) => text,
            ((whole, part), places) => format!("{whole}.{part:0<places$}"),
        }
    }

    fn places(&self) -> u16 {
        iso_currency::Currency::from_code(&self.0).and_then(|known| known.exponent()).unwrap_or(USUAL_PLACES)
    }
}

#[test]
fn an_amount_is_rounded_to_its_currencys_minor_unit_with_halves_away_from_zero() {
    let round = |amount: &str, code: &str| Currency::from(code.to_owned()).write(Money(amount.parse().unwrap()));
    assert_eq!([round("0.005", "USD"), round("-0.005", "credits"), round("0.00499", "usd")], ["0.01", "-0.01", "0.00"]);
    assert_eq!([round("10.5", "jpy"), round("1.0005", "KWD"), round("1.005", "XAU")], ["11", "1.001", "1.01"]);
}
