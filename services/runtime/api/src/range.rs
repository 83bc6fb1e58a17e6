//! The range of time that a read covers: `from` is in it, and `to` is not.

use std::ops::Range;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use snug_base::time::{Micros, SECOND};

use crate::zone::END_OF_TIME;
use crate::{Error, Result};

/// Below it, `20260801` or `2026` would pass for a Unix time in 1970.
const FIRST_SECOND: f64 = 1e8;
const LAST_SECOND: f64 = 1e11;

pub fn range(from: &str, to: &str, zone: &TimeZone, default_start: Micros) -> Result<Range<Micros>> {
    let start = bound("from", from, zone)?.unwrap_or(default_start);
    let end = bound("to", to, zone)?.unwrap_or(END_OF_TIME.max(start));
    if start > end {
        let default = if default_start > 0 { "; from defaults to 30 days ago" } else { "" };
        return Err(Error::invalid(format!("from is after to{default}")));
    }
    Ok(start..end)
}

fn bound(field: &str, text: &str, zone: &TimeZone) -> Result<Option<Micros>> {
    if text.is_empty() {
        return Ok(None);
    }
    let midnight = Date::strptime("%F", text).and_then(|date| zone.to_timestamp(date.into()));
    if let Ok(time) = midnight.or_else(|_| text.parse::<Timestamp>()) {
        return Ok(Some(time.as_microsecond()));
    }
    let forms = "a date such as 2026-08-01, RFC 3339 (in a URL, + is %2B) or Unix seconds";
    match text.parse::<f64>().ok().filter(|seconds| seconds.is_finite()) {
        Some(seconds) if seconds > LAST_SECOND => Err(Error::invalid(format!(
            "{field} {text} can only be milliseconds or finer; a Unix time must be in seconds"
        ))),
        Some(seconds) if seconds == 0.0 || seconds > FIRST_SECOND => {
            Ok(Some((seconds * SECOND as f64).round() as Micros))
        }
        _ => Err(Error::invalid(format!("{field} must be {forms}, not {text:?}"))),
    }
}
