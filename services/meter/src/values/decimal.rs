//! Decimals as callers write them.

use std::str::FromStr;

use bigdecimal::{BigDecimal, RoundingMode, Signed, Zero};
use serde::{Deserialize, Serialize};
use snug_runtime::{Error, Result};

pub const MAX: u64 = 10_u64.pow(15);

/// A number from 0 to 10^15, rounded half up to exactly `places`.
pub fn parse(field: &str, text: &str, places: i64) -> Result<BigDecimal> {
    if text.is_empty() {
        return Err(Error::invalid(format!("{field} is required")));
    }
    let wrong = || Error::invalid(format!("{field} must be a number from 0 to 10^15, not {text}"));
    // The parser would also take `1_000` and `.+5`, which a float's does not, and work hard on a long enough number.
    let plain = text.len() <= 400 && text.parse::<f64>().is_ok();
    let number = plain.then(|| BigDecimal::from_str(text).ok()).flatten();
    let number = number.filter(|number| !number.is_negative()).ok_or_else(wrong)?;
    // Exponents are judged first, since rounding `1e-999999999` would write out its digits.
    let magnitude = (number.digits() as i64).saturating_sub(number.fractional_digit_count());
    if number.is_zero() || magnitude < -places {
        return Ok(BigDecimal::new(0.into(), places));
    }
    let rounded = (magnitude <= 16).then(|| number.with_scale_round(places, RoundingMode::HalfUp));
    rounded.filter(|rounded| *rounded <= MAX).ok_or_else(wrong)
}

/// Without an exponent or trailing zeros.
pub fn plain(number: &BigDecimal) -> String {
    number.normalized().to_plain_string()
}

/// A decimal of any sign and precision, which JSON holds as text.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Figure(pub BigDecimal);

impl Figure {
    /// Reads a caller's amount of money.
    pub fn money(field: &str, text: &str) -> Result<Self> {
        parse(field, text, 18).map(|amount| Self(amount.normalized()))
    }
}

impl From<Figure> for String {
    fn from(figure: Figure) -> Self {
        plain(&figure.0)
    }
}

impl TryFrom<String> for Figure {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse().map(Self).map_err(Error::internal)
    }
}
