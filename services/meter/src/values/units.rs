//! An exact amount of usage. It is never negative, and its arithmetic fails rather than wrap or saturate.

use std::fmt;
use std::ops::Neg;
use std::str::FromStr;

use snug_api::{Error, Result};

use super::decimal::{self, as_text};

const BILLION: u128 = 1_000_000_000;

/// In billionths. One input is at most 10^24 of them, so 10^14 inputs can be summed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Units(u128);

as_text!(Units);

impl Units {
    pub const ZERO: Self = Self(0);

    pub const fn whole(units: u64) -> Self {
        Self(units as u128 * BILLION)
    }

    pub const fn from_billionths(billionths: u128) -> Self {
        Self(billionths)
    }

    pub fn billionths(self) -> u128 {
        self.0
    }

    /// Reads a caller's amount.
    pub fn parse(field: &str, text: &str) -> Result<Self> {
        snug_api::decimal::parse(field, text, 9).map(Self)
    }

    pub fn is_zero(&self) -> bool {
        self.0 == 0
    }

    /// `None` if the text is empty.
    pub fn optional(field: &str, text: &str) -> Result<Option<Self>> {
        (!text.is_empty()).then(|| Self::parse(field, text)).transpose()
    }

    pub fn plus(self, more: Self) -> Result<Self> {
        self.0.checked_add(more.0).map(Self).ok_or_else(|| Error::internal(format_args!("{self} + {more} overflows")))
    }

    /// Takes out what was put in, so it is a fault if that is not there.
    pub fn minus(self, part: Self) -> Result<Self> {
        self.0.checked_sub(part.0).map(Self).ok_or_else(|| Error::internal(format_args!("{self} - {part} is below 0")))
    }

    pub fn saturating_sub(self, level: Self) -> Self {
        Self(self.0.saturating_sub(level.0))
    }

    /// Rounded up, so that an amount reaches the share exactly when it reaches the result.
    pub fn percent(self, percent: u8) -> Self {
        let percent = u128::from(percent.min(100));
        Self(self.0 / 100 * percent + (self.0 % 100 * percent).div_ceil(100))
    }
}

/// Whether units are put in or taken out.
#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    In,
    Out,
}

impl Direction {
    pub fn signed<T: Neg<Output = T>>(self, size: T) -> T {
        if self == Self::In { size } else { -size }
    }
}

/// A change to a sum of units.
#[derive(Clone, Copy)]
pub struct SignedUnits {
    pub size: Units,
    pub direction: Direction,
}

/// For amounts that are parts of a sum which is known to fit, or few enough to.
impl std::iter::Sum for Units {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        Self(parts.map(|part| part.0).sum())
    }
}

impl fmt::Display for Units {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.0 / BILLION)?;
        decimal::write_fraction(f, self.0 % BILLION, 9)
    }
}

/// Reads what `Display` wrote, which as a sum may be above the limit for one input.
impl FromStr for Units {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (whole, part) = decimal::split::<u128>(text, 9)?;
        Self(whole.saturating_mul(BILLION)).plus(Self(part))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn units_are_rounded_to_nine_places_and_survive_storage() {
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
            let units = Units::parse("units", text).unwrap();
            assert_eq!(units.to_string(), wanted);
            assert_eq!(wanted.parse(), Ok(units));
        }
    }

    #[test]
    fn anything_else_is_refused() {
        let out_of_range = ["-1", "-1e-12", "1000000000000000.000000001", "1e999999999", "1e99999999999999999999"];
        for text in out_of_range.into_iter().chain(["", "1_0", "1,5", "NaN", ".", "1.-5", ".+5", ".-0", "inf", "true"])
        {
            assert!(Units::parse("units", text).is_err(), "{text}");
        }
    }

    #[test]
    fn arithmetic_fails_rather_than_give_a_wrong_amount() {
        assert!(Units(1).minus(Units(2)).is_err());
        assert!(Units(u128::MAX).plus(Units(1)).is_err());
        assert_eq!(Units(u128::MAX).percent(100), Units(u128::MAX));
        assert_eq!(Units(101).percent(50), Units(51));
    }
}
