//! Thresholds, and the alarms that they raise.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use snug_api::{Error, Result};
use snug_base::time::Micros;

use super::calendar::Window;
use super::decimal::as_text;
use super::names::UserId;
use super::units::Units;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Threshold {
    /// Of the hard limit.
    Percent(u8),
    SoftLimit,
    HardLimit,
    /// A wallet has usage that credit does not pay.
    CreditSpent,
}

as_text!(Threshold);

/// The thresholds that have fired in a window, each with the level at which it last did.
pub type Fired = BTreeMap<Threshold, Units>;

impl fmt::Display for Threshold {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Percent(percent) => write!(f, "percent_{percent}"),
            Self::SoftLimit => f.write_str("soft_limit"),
            Self::HardLimit => f.write_str("hard_limit"),
            Self::CreditSpent => f.write_str("credit_spent"),
        }
    }
}

impl FromStr for Threshold {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text {
            "soft_limit" => Ok(Self::SoftLimit),
            "hard_limit" => Ok(Self::HardLimit),
            "credit_spent" => Ok(Self::CreditSpent),
            _ => {
                let percent = text.strip_prefix("percent_").and_then(|percent| percent.parse().ok());
                percent.map(Self::Percent).ok_or_else(|| Error::internal(format_args!("{text:?} is no threshold")))
            }
        }
    }
}

/// A threshold, as a user met it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Breach {
    pub threshold: Threshold,
    /// The threshold, in units.
    pub level: Units,
    pub used: Units,
    pub window: Window,
}

#[derive(Clone, Debug)]
pub struct Alarm {
    pub id: String,
    pub user: UserId,
    pub breach: Breach,
    pub triggered_at: Micros,
    /// Orders a user's alarms that fired in one transaction.
    pub ordinal: i64,
}

impl Alarm {
    /// Whom an alarm is about, as callers are told.
    pub fn scope(user: &UserId) -> String {
        format!("user:{user}")
    }
}
