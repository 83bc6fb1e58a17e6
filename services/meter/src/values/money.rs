//! Currencies, and the one rule for rounding.

use bigdecimal::{BigDecimal, RoundingMode};
use serde::{Deserialize, Serialize};
use snug_runtime::{Result, text};

const MAX_CURRENCY_BYTES: usize = 16;
const USUAL_PLACES: u16 = 2;

/// Any short name, since people also price in credits of their own.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Currency(String);

impl Currency {
    pub fn new(name: &str) -> Result<Self> {
        text::optional_name("currency", name, MAX_CURRENCY_BYTES)?;
        Ok(Self(if name.is_empty() { "USD" } else { name }.to_owned()))
    }

    pub fn name(&self) -> &str {
        &self.0
    }

    /// A code of ISO 4217 in capitals, so that `usd` and `USD` share a statement.
    pub fn for_billing(&self) -> Self {
        self.standard().map_or_else(|| self.clone(), |known| Self(known.code().to_owned()))
    }

    /// To its minor unit in ISO 4217, with halves away from zero.
    pub fn round(&self, amount: &BigDecimal) -> BigDecimal {
        let places = self.standard().and_then(|known| known.exponent());
        amount.with_scale_round(places.unwrap_or(USUAL_PLACES).into(), RoundingMode::HalfUp)
    }

    fn standard(&self) -> Option<iso_currency::Currency> {
        iso_currency::Currency::from_code(&self.0.to_uppercase())
    }
}

#[test]
fn an_amount_is_rounded_to_its_currencys_minor_unit_with_halves_away_from_zero() {
    let round = |amount: &str, code| Currency::new(code).unwrap().round(&amount.parse().unwrap()).to_plain_string();
    assert_eq!([round("0.005", "USD"), round("-0.005", "credits"), round("0.00499", "")], ["0.01", "-0.01", "0.00"]);
    assert_eq!([round("10.5", "jpy"), round("1.0005", "KWD"), round("1.005", "XAU")], ["11", "1.001", "1.01"]);
}
