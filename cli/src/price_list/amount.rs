//! Exact prices, and the markup on them.

use std::str::FromStr;

use bigdecimal::{BigDecimal, RoundingMode, Signed, Zero};
use serde_json::Value;

/// As many as the server keeps. Rounding to them also drops the noise of a figure that was once a float.
const PLACES: i64 = 18;
/// Rounding `1e-999999999` would write out its digits.
const MAX_DIGITS: usize = 64;

/// `None` unless it is a price that Snug can hold. One that would round to 0 is not.
pub fn read(value: &Value) -> Option<BigDecimal> {
    let exact = decimal(&value.as_str().map_or_else(|| value.to_string(), str::to_owned))?;
    Some(rounded(&exact)).filter(|rounded| rounded.is_zero() == exact.is_zero())
}

/// `price` times `new` over `old`, unless that is 0 or undefined.
pub fn scaled(price: &BigDecimal, new: &BigDecimal, old: &BigDecimal) -> Option<BigDecimal> {
    (!old.is_zero()).then(|| rounded(&(price * new / old))).filter(|scaled| !scaled.is_zero())
}

fn decimal(text: &str) -> Option<BigDecimal> {
    let number: BigDecimal = Some(text).filter(|text| text.len() <= MAX_DIGITS)?.parse().ok()?;
    (!number.is_negative() && number.fractional_digit_count().unsigned_abs() <= MAX_DIGITS as u64).then_some(number)
}

fn rounded(number: &BigDecimal) -> BigDecimal {
    number.with_scale_round(PLACES, RoundingMode::HalfUp)
}

#[derive(Clone)]
pub struct Markup {
    factor: BigDecimal,
}

impl Markup {
    pub fn added_to(&self, price: &BigDecimal) -> String {
        rounded(&(price * &self.factor)).normalized().to_plain_string()
    }
}

/// The sign is required, since `1.2` could be meant as a factor.
impl FromStr for Markup {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let percent = text.strip_suffix('%').and_then(|number| decimal(number.trim()));
        let percent = percent.ok_or("write a percentage of 0 or more with its sign: 20% charges 1.2 times the list")?;
        Ok(Self { factor: (percent + 100) * BigDecimal::new(1.into(), 2) })
    }
}
