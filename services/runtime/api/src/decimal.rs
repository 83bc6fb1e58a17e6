//! Decimals as callers write them.

use std::str::FromStr;

use bigdecimal::{BigDecimal, RoundingMode, Signed, ToPrimitive, Zero};

use crate::{Error, Result};

pub const MAX: u64 = 10_u64.pow(15);

/// A caller's number from 0 to 10^15, rounded half up to `places`, as a count of the last of those.
pub fn parse(field: &str, text: &str, places: u32) -> Result<u128> {
    if text.is_empty() {
        return Err(Error::invalid(format!("{field} is required")));
    }
    if let Ok(whole @ ..=MAX) = text.parse() {
        return Ok(u128::from(whole) * 10_u128.pow(places));
    }
    let wrong = || Error::invalid(format!("{field} must be a number from 0 to 10^15, not {text}"));
    // The parser would also take `1_000` and `.+5`, and work hard on a long enough number.
    let plain = text.len() <= 400 && ["_", ".+", ".-"].iter().all(|odd| !text.contains(odd));
    let number = plain.then(|| BigDecimal::from_str(text).ok()).flatten();
    let number = number.filter(|number| !number.is_negative()).ok_or_else(wrong)?;
    // Exponents are judged first, since rounding `1e-999999999` would write out its digits.
    let magnitude = (number.digits() as i64).saturating_sub(number.fractional_digit_count());
    if number.is_zero() || magnitude < -i64::from(places) {
        return Ok(0);
    }
    let rounded = (magnitude <= 16).then(|| number.with_scale_round(places.into(), RoundingMode::HalfUp));
    let count = rounded.filter(|rounded| *rounded <= MAX).and_then(|it| it.into_bigint_and_scale().0.to_u128());
    count.ok_or_else(wrong)
}
