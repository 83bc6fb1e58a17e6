//! A month of the calendar. A statement belongs to the one in which its period ends.

use std::fmt;

use jiff::ToSpan;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use snug_api::{Error, Result, zone};
use snug_base::time::Micros;

/// Its first day, in the years 1970 to 8999.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Month(Date);

impl Month {
    /// `None` if the text is empty.
    pub fn optional(field: &str, text: &str) -> Result<Option<Self>> {
        let first = Date::strptime("%F", format!("{text}-01")).ok().filter(|date| (1970..9000).contains(&date.year()));
        let wrong = || Error::invalid(format!("{field} must be a month such as 2026-04, not {text:?}"));
        (!text.is_empty()).then(|| first.map(Self).ok_or_else(wrong)).transpose()
    }

    pub fn at(at: Micros, zone: &TimeZone) -> Self {
        Self(zone::local(at, zone).date().first_of_month())
    }

    /// `months` is no more than a few hundred.
    pub fn plus(self, months: i32) -> Self {
        Self(self.0.saturating_add(months.months()))
    }

    /// In UTC.
    pub fn start(self) -> Micros {
        TimeZone::UTC.to_timestamp(self.0.into()).map_or(0, |start| start.as_microsecond())
    }

    /// As it is stored, such as 202604.
    pub fn number(self) -> i64 {
        100 * i64::from(self.0.year()) + i64::from(self.0.month())
    }

    pub fn numbered(number: i64) -> Result<Self> {
        Date::new((number / 100) as i16, (number % 100) as i8, 1).map(Self).map_err(Error::internal)
    }
}

impl fmt::Display for Month {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.strftime("%Y-%m").fmt(f)
    }
}
