//! The calendar: quota windows, usage buckets, and times as callers write them.

use std::ops::Range;

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan, ZonedDateTime};
use serde::{Deserialize, Serialize};
use snug_runtime::time::{Micros, SECOND};
use snug_runtime::{Error, Result};

use super::units::Units;

/// Every time zone's offset is a multiple of this, so days and hours anywhere are whole buckets.
pub const BUCKET: Micros = 15 * 60 * SECOND;
/// The start of the year 9000. The calendar's arithmetic cannot fail between 0 and this.
pub const END_OF_TIME: Micros = 221_845_392_000 * SECOND;

/// When a quota's counter starts again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Period {
    Day,
    Month,
    BillingCycle,
    Prepaid,
}

/// From `start` up to `end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Window {
    pub start: Micros,
    pub end: Micros,
}

pub fn bucket_of(at: Micros) -> Micros {
    at - at.rem_euclid(BUCKET)
}

pub fn zone(name: &str) -> Result<TimeZone> {
    if name.is_empty() {
        return Ok(TimeZone::UTC);
    }
    let known = TimeZone::get(name).ok().filter(|zone| !zone.is_unknown());
    known.ok_or_else(|| Error::invalid(format!("timezone must be an IANA name such as Europe/Paris, not {name:?}")))
}

/// A Unix time above this can only be in milliseconds, or in something finer.
const MAX_SECONDS: Units = Units::whole(100_000_000_000);

/// RFC 3339 with an offset, or Unix seconds. `None` if it is neither.
pub fn instant(field: &str, text: &str) -> Result<Option<Micros>> {
    if let Ok(time) = text.parse::<Timestamp>() {
        return Ok(Some(time.as_microsecond()));
    }
    match Units::parse(field, text) {
        Ok(seconds) if seconds <= MAX_SECONDS => Ok(Some((seconds.billionths() / 1000) as Micros)),
        Err(_) if text.parse::<u128>().is_err() => Ok(None),
        _ => Err(Error::invalid(format!(
            "{field} {text} can only be milliseconds or finer; a Unix time must be in seconds"
        ))),
    }
}

/// A range, cut where it meets the buckets.
pub struct Cut {
    /// Its whole buckets.
    pub buckets: Range<Micros>,
    /// What is left at either end, of which each lies within one bucket.
    pub ends: Vec<Range<Micros>>,
}

impl Cut {
    pub fn of(range: &Range<Micros>) -> Self {
        let first = bucket_of(range.start + BUCKET - 1).min(range.end);
        let last = bucket_of(range.end).max(first);
        let ends = [range.start..first, last..range.end].into_iter().filter(|end| !end.is_empty());
        Self { buckets: first..last, ends: ends.collect() }
    }
}

pub fn local(at: Micros, zone: &TimeZone) -> ZonedDateTime {
    Timestamp::from_microsecond(at.clamp(0, END_OF_TIME)).expect("in range").to_zoned_datetime(zone.clone())
}

impl Window {
    /// A prepaid quota's, which stands for all of time.
    pub const ENDLESS: Self = Self { start: 0, end: 0 };

    pub fn range(self) -> Range<Micros> {
        if self == Self::ENDLESS { 0..END_OF_TIME } else { self.start..self.end }
    }

    /// `None` if it is endless.
    pub fn bounds(self) -> Option<Self> {
        (self != Self::ENDLESS).then_some(self)
    }

    pub fn around(at: Micros, period: Period, zone: &TimeZone, anchor: Option<Micros>) -> Self {
        Self::find(at, period, zone, anchor).expect("the calendar covers all of 1970 to 9000")
    }

    fn find(at: Micros, period: Period, zone: &TimeZone, anchor: Option<Micros>) -> Result<Self, jiff::Error> {
        let at = at.clamp(0, END_OF_TIME);
        let date = local(at, zone).date();
        let midnight = |date: Date| zone.to_timestamp(date.into());
        match (period, anchor) {
            (Period::Prepaid, _) => Ok(Self::ENDLESS),
            (Period::Day, _) => Self::holding(at, |days| midnight(date.checked_add(days.days())?)),
            (Period::BillingCycle, Some(anchor)) => {
                // Always counted from the anchor, so that a short month does not move the later ones.
                let anchor = local(anchor, zone);
                let past = i32::from(date.year() - anchor.year()) * 12 + i32::from(date.month() - anchor.month());
                Self::holding(at, |months| Ok(anchor.checked_add((past + months).months())?.timestamp()))
            }
            _ => Self::holding(at, |months| midnight(date.first_of_month().checked_add(months.months())?)),
        }
    }

    /// `start(0)` begins the window that the local date suggests, and `start(1)` the next. The date can mislead,
    /// since clocks are put back and forward across midnight.
    fn holding(at: Micros, start: impl Fn(i32) -> Result<Timestamp, jiff::Error>) -> Result<Self, jiff::Error> {
        let start = |index| start(index).map(|time| time.as_microsecond());
        let mut index = 0;
        loop {
            let window = Self { start: start(index)?, end: start(index + 1)? };
            if (window.start..window.end).contains(&at) {
                return Ok(window);
            }
            index += if at < window.start { -1 } else { 1 };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_follow_the_calendar() {
        use Period::{BillingCycle, Day, Month};
        let anchor = Some("2026-01-31T09:00Z");
        let first = Some("2009-10-01T02:30Z");
        let time = |text| instant("", text).unwrap().unwrap();
        for (period, zone_name, anchor, at, start, end) in [
            (Day, "Asia/Kolkata", None, "2026-03-01T18:29:59Z", "2026-02-28T18:30Z", "2026-03-01T18:30Z"),
            (Day, "America/New_York", None, "2026-03-08T12:00Z", "2026-03-08T05:00Z", "2026-03-09T04:00Z"),
            (Day, "America/Santiago", None, "2026-09-06T12:00Z", "2026-09-06T04:00Z", "2026-09-07T03:00Z"),
            (Month, "Pacific/Auckland", anchor, "2026-12-31T11:00Z", "2026-12-31T11:00Z", "2027-01-31T11:00Z"),
            (BillingCycle, "", None, "2026-02-10T00:00Z", "2026-02-01T00:00Z", "2026-03-01T00:00Z"),
            (BillingCycle, "", anchor, "2026-02-28T08:59:59Z", "2026-01-31T09:00Z", "2026-02-28T09:00Z"),
            (BillingCycle, "", anchor, "2026-02-28T09:00Z", "2026-02-28T09:00Z", "2026-03-31T09:00Z"),
            (BillingCycle, "", anchor, "2025-12-01T00:00Z", "2025-11-30T09:00Z", "2025-12-31T09:00Z"),
            (BillingCycle, "Europe/Paris", anchor, "2026-05-01T00:00Z", "2026-04-30T08:00Z", "2026-05-31T08:00Z"),
            // Here the clocks were put back from 00:01, into October.
            (Day, "America/St_Johns", None, "2009-11-01T03:00Z", "2009-11-01T02:30Z", "2009-11-02T03:30Z"),
            (Month, "America/St_Johns", None, "2009-11-01T03:00Z", "2009-11-01T02:30Z", "2009-12-01T03:30Z"),
            (BillingCycle, "America/St_Johns", first, "2009-11-01T03:00Z", "2009-11-01T02:30Z", "2009-12-01T03:30Z"),
        ] {
            let window = Window::around(time(at), period, &zone(zone_name).unwrap(), anchor.map(time));
            assert_eq!(window, Window { start: time(start), end: time(end) }, "{period:?} at {at}");
        }
    }
}
