//! Exact decimals: amounts of units, and prices.

use std::fmt;
use std::str::FromStr;

use bigdecimal::{BigDecimal, RoundingMode, Signed, ToPrimitive, Zero};
use serde::{Deserialize, Serialize};
use snug_runtime::{Error, Result};

const BILLION: i128 = 1_000_000_000;
const MAX_UNITS: u64 = 10_u64.pow(15);

/// Billionths of a unit. One input is at most 10^24 of them, so 10^14 inputs can be summed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Amount(pub i128);

impl Amount {
    pub const ZERO: Self = Self(0);

    pub fn whole(units: i64) -> Self {
        Self(i128::from(units) * BILLION)
    }

    /// Reads a caller's amount.
    pub fn parse(field: &str, text: &str) -> Result<Self> {
        if let Ok(units @ ..=MAX_UNITS) = text.parse() {
            return Ok(Self::whole(units as i64));
        }
        let billionths = decimal(field, text, 9)?.into_bigint_and_scale().0;
        Ok(Self(billionths.to_i128().expect("at most 10^24")))
    }

    /// `None` if the text is empty.
    pub fn optional(field: &str, text: &str) -> Result<Option<Self>> {
        (!text.is_empty()).then(|| Self::parse(field, text)).transpose()
    }

    /// Billions, ones and billionths, which SQL can sum over billions of events.
    pub fn split(self) -> [i64; 3] {
        [self.0 / BILLION / BILLION, self.0 / BILLION % BILLION, self.0 % BILLION].map(|part| part as i64)
    }

    pub fn join(parts: [i64; 3]) -> Self {
        Self(parts.into_iter().fold(0, |sum, part| sum * BILLION + i128::from(part)))
    }

    /// Rounded up, so that an amount reaches the share exactly when it reaches the result.
    pub fn percent(self, percent: u32) -> Self {
        Self((self.0 * i128::from(percent) + 99) / 100)
    }

    pub fn times(self, price: &BigDecimal) -> BigDecimal {
        BigDecimal::new(self.0.into(), 9) * price
    }
}

/// A number from 0 to 10^15, rounded half up to exactly `places`.
pub fn decimal(field: &str, text: &str, places: i64) -> Result<BigDecimal> {
    if text.is_empty() {
        return Err(Error::invalid(format!("{field} is required")));
    }
    let wrong = || Error::invalid(format!("{field} must be a number from 0 to 10^15, not {text}"));
    // The parser would also take `1_000`, and work hard on a long enough number.
    let plain = text.len() <= 400 && text.bytes().all(|byte| byte.is_ascii_digit() || b".eE+-".contains(&byte));
    let number = plain
        .then(|| BigDecimal::from_str(text).ok())
        .flatten()
        .filter(|number| !number.is_negative())
        .ok_or_else(wrong)?;
    // Exponents are judged first, since rounding `1e-999999999` would write out its digits.
    let magnitude = (number.digits() as i64).saturating_sub(number.fractional_digit_count());
    if number.is_zero() || magnitude < -places {
        return Ok(BigDecimal::new(0.into(), places));
    }
    let rounded = (magnitude <= 16).then(|| number.with_scale_round(places, RoundingMode::HalfUp));
    rounded.filter(|rounded| *rounded <= MAX_UNITS).ok_or_else(wrong)
}

/// Without an exponent or trailing zeros.
pub fn plain(number: &BigDecimal) -> String {
    number.normalized().to_plain_string()
}

impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.0 / BILLION, self.0 % BILLION) {
            (units, 0) => write!(f, "{units}"),
            (units, part) => write!(f, "{units}.{}", format!("{part:09}").trim_end_matches('0')),
        }
    }
}

/// Reads what `Display` wrote, which as a sum may be above the limit for one input.
impl FromStr for Amount {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (units, part) = text.split_once('.').unwrap_or((text, "0"));
        let read = || {
            let scale = 10_i128.pow(9_u32.checked_sub(part.len() as u32)?);
            units.parse::<i128>().ok()?.checked_mul(BILLION)?.checked_add(part.parse::<i128>().ok()? * scale)
        };
        read().map(Self).ok_or_else(|| Error::internal(format_args!("the stored amount {text:?} cannot be read")))
    }
}

impl TryFrom<String> for Amount {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl From<Amount> for String {
    fn from(amount: Amount) -> Self {
        amount.to_string()
    }
}

impl std::ops::Add for Amount {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl std::ops::Sub for Amount {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_are_rounded_to_nine_places_and_survive_storage() {
        for (text, wanted) in [
            ("620.0", "620"),
            ("0.1", "0.1"),
            ("1e-9", "0.000000001"),
            ("0.0000000005", "0.000000001"),
            ("0.00000000049", "0"),
            ("1e-999999999", "0"),
            ("0e999999999", "0"),
            ("-0.0", "0"),
            ("1E15", "1000000000000000"),
            ("999999999999999.999999999", "999999999999999.999999999"),
        ] {
            let amount = Amount::parse("units", text).unwrap();
            assert_eq!(amount.to_string(), wanted);
            assert_eq!((wanted.parse(), Amount::join(amount.split())), (Ok(amount), amount));
        }
    }

    #[test]
    fn anything_else_is_refused() {
        for text in [
            "",
            "-1",
            "-1e-12",
            "1000000000000000.000000001",
            "1e999999999",
            "1e99999999999999999999",
            "1_0",
            "1,5",
            "NaN",
            ".",
            "1.-5",
            "true",
        ] {
            assert!(Amount::parse("units", text).is_err(), "{text}");
        }
    }
}
