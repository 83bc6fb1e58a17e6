//! Time zones, and their days.

use std::ops::Range;

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan, ZonedDateTime};
use snug_base::time::{Micros, SECOND};

use crate::{Error, Result};

/// The start of the year 9000. The calendar's arithmetic cannot fail between 0 and this.
pub const END_OF_TIME: Micros = 221_845_392_000 * SECOND;

/// The time in a message's field.
pub fn instant(field: &str, time: Option<prost_types::Timestamp>) -> Result<Option<Micros>> {
    let at = time.map(|time| time.seconds.saturating_mul(SECOND).saturating_add((time.nanos / 1000).into()));
    if at.is_some_and(|at| !(0..END_OF_TIME).contains(&at)) {
        return Err(Error::invalid(format!("{field} must be in the years 1970 to 8999")));
    }
    Ok(at)
}

/// The time in a message's field, or midnight on the date that another field gives in its place.
pub fn time_or_date(
    field: &str,
    time: Option<prost_types::Timestamp>,
    date: &str,
    zone: &TimeZone,
) -> Result<Option<Micros>> {
    if date.is_empty() {
        return instant(field, time);
    }
    if time.is_some() {
        return Err(Error::invalid(format!("give {field} or its date, not both")));
    }
    let midnight = Date::strptime("%F", date).and_then(|date| zone.to_timestamp(date.into()));
    let refusal = |_| Error::invalid(format!("{field} must be a date such as 2037-02-01 or RFC 3339, not {date:?}"));
    instant(field, Some(prost_types::Timestamp { seconds: midnight.map_err(refusal)?.as_second(), nanos: 0 }))
}

/// UTC if the name is empty.
pub fn named(name: &str) -> Result<TimeZone> {
    if name.is_empty() {
        return Ok(TimeZone::UTC);
    }
    let known = TimeZone::get(name).ok().filter(|zone| !zone.is_unknown());
    known.ok_or_else(|| Error::invalid(format!("timezone must be an IANA name such as Europe/Paris, not {name:?}")))
}

pub fn local(at: Micros, zone: &TimeZone) -> ZonedDateTime {
    Timestamp::from_microsecond(at.clamp(0, END_OF_TIME)).expect("in range").to_zoned_datetime(zone.clone())
}

pub fn day(at: Micros, zone: &TimeZone) -> Range<Micros> {
    let date = local(at, zone).date();
    period(at, |days| zone.to_timestamp(date.checked_add(days.days())?.into()))
}

/// The period that holds `at`. `start(0)` begins the one that the local date suggests, and `start(1)` the next. The date
/// can mislead, since clocks are put back and forward across midnight.
pub fn period(at: Micros, start: impl Fn(i32) -> Result<Timestamp, jiff::Error>) -> Range<Micros> {
    let at = at.clamp(0, END_OF_TIME);
    let start = |index| start(index).expect("the calendar covers all of 1970 to 9000").as_microsecond();
    let mut index = 0;
    loop {
        let period = start(index)..start(index + 1);
        if period.contains(&at) {
            return period;
        }
        index += if at < period.start { -1 } else { 1 };
    }
}
