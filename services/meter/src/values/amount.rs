//! An exact decimal of either sign. A limit counts in it, whether that is of units or of money.

use std::fmt;
use std::iter::Sum;
use std::ops::{Add, AddAssign, Neg, Sub, SubAssign};
use std::str::FromStr;

use ethnum::I256;
use snug_api::{Error, Result};

use super::decimal::{self, as_text};
use super::units::Units;

/// Those of units and those of a price together, so that no cost is ever rounded.
const PLACES: u32 = 27;
const ONE: u128 = 10_u128.pow(PLACES);
const BILLIONTH: u128 = ONE / 1_000_000_000;

/// The dearest event costs 10^57 of its steps, and it holds 10^76, so no sum overflows.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Amount(I256);

as_text!(Amount);

impl Amount {
    pub const ZERO: Self = Self(I256::ZERO);
    /// Far above what a sum of shares loses at its last place, and far below a billionth.
    pub const SLACK: Self = Self(I256::new(1_000_000));

    /// Some units times a number that has 18 places.
    pub(super) fn product(units: Units, factor: u128) -> Self {
        Self(I256::from(units.billionths()) * I256::from(factor))
    }

    pub fn times(self, count: u32) -> Self {
        Self(self.0 * I256::from(count))
    }

    /// Cut off at the last place.
    pub fn share(self, part: i64, whole: i64) -> Self {
        Self(self.0 * I256::from(part) / I256::from(whole))
    }

    pub fn is_zero(&self) -> bool {
        *self == Self::ZERO
    }

    pub fn saturating_sub(self, less: Self) -> Self {
        (self - less).max(Self::ZERO)
    }

    /// For what has been used, which is never shown as less than it is.
    pub fn rounded_up(self) -> Units {
        (self + Self(I256::from(BILLIONTH - 1))).rounded_down()
    }

    /// For what is left. Below 0 it is 0.
    pub fn rounded_down(self) -> Units {
        Units::from_billionths((self.0.max(I256::ZERO) / I256::from(BILLIONTH)).try_into().unwrap_or(u128::MAX))
    }

    /// With halves away from zero.
    pub(super) fn rounded(self, places: u32) -> Self {
        let step = I256::from(10_u128.pow(PLACES - places));
        Self((self.0 + self.0.signum() * (step / 2)) / step * step)
    }
}

impl From<Units> for Amount {
    fn from(units: Units) -> Self {
        Self::product(units, BILLIONTH)
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (whole, part) = self.0.abs().div_rem(ONE.into());
        write!(f, "{}{whole}", if self.0.is_negative() { "-" } else { "" })?;
        decimal::write_fraction(f, part.as_u128(), PLACES)
    }
}

impl fmt::Debug for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Reads what `Display` wrote.
impl FromStr for Amount {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if let Some(size) = text.strip_prefix('-') {
            return size.parse().map(Self::neg);
        }
        let (whole, part) = decimal::split::<I256>(text, PLACES)?;
        Ok(Self(whole * I256::from(ONE) + I256::from(part)))
    }
}

/// Gives a wrapper of a number its sums and differences.
macro_rules! arithmetic {
    ($Number:ident) => {
        impl Add for $Number {
            type Output = Self;

            fn add(self, more: Self) -> Self {
                Self(self.0 + more.0)
            }
        }

        impl Sub for $Number {
            type Output = Self;

            fn sub(self, less: Self) -> Self {
                Self(self.0 - less.0)
            }
        }

        impl Neg for $Number {
            type Output = Self;

            fn neg(self) -> Self {
                Self(-self.0)
            }
        }

        impl AddAssign for $Number {
            fn add_assign(&mut self, more: Self) {
                self.0 += more.0;
            }
        }

        impl SubAssign for $Number {
            fn sub_assign(&mut self, less: Self) {
                self.0 -= less.0;
            }
        }

        impl Sum for $Number {
            fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
                parts.fold(Self::ZERO, Self::add)
            }
        }
    };
}
pub(super) use arithmetic;

arithmetic!(Amount);

#[test]
fn an_amount_keeps_every_digit_of_the_largest_and_the_smallest_cost() {
    let dearest = Amount::product(Units::whole(snug_api::decimal::MAX), 10_u128.pow(33));
    let least = Amount::product(Units::from_billionths(1), 1);
    let text = format!("-1{}.{}1", "0".repeat(30), "0".repeat(26));
    assert_eq!((-dearest - least).to_string(), text);
    assert_eq!(text.parse(), Ok(-dearest - least));
    assert_eq!([least.rounded_up(), least.rounded_down(), (-least).rounded_up()].map(Units::billionths), [1, 0, 0]);
}
