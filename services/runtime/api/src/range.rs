//! The range of time that a read covers: `from` is in it, and `to` is not.

use std::ops::Range;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use snug_base::time::{Micros, SECOND};

use crate::zone::END_OF_TIME;
use crate::{Error, Result, decimal};

/// A Unix time beyond this is in a finer unit.
const MAX_SECONDS: u128 = 100_000_000_000;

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
    if let Ok(midnight) = Date::strptime("%F", text).and_then(|date| zone.to_timestamp(date.into())) {
        return Ok(Some(midnight.as_microsecond()));
    }
    // `20260801` or `2026` would pass for a Unix time in 1970.
    let at = time(field, text)?.filter(|&at| at == 0 || at > 100_000_000 * SECOND || text.contains(':'));
    let forms = "a date such as 2026-08-01, RFC 3339 (in a URL, + is %2B) or Unix seconds";
    at.map(Some).ok_or_else(|| Error::invalid(format!("{field} must be {forms}, not {text:?}")))
}

/// RFC 3339 with an offset, or Unix seconds. `None` if it is neither.
///
/// An event's time is read by this too, so a range that starts at the same text holds the event.
pub fn time(field: &str, text: &str) -> Result<Option<Micros>> {
    if let Ok(time) = text.parse::<Timestamp>() {
        return Ok(Some(time.as_microsecond()));
    }
    match decimal::parse(field, text, 9) {
        Ok(nanos) if nanos <= MAX_SECONDS * 1_000_000_000 => Ok(Some((nanos / 1000) as Micros)),
        Err(_) if text.parse::<u128>().is_err() => Ok(None),
        _ => Err(Error::invalid(format!(
            "{field} {text} can only be milliseconds or finer; a Unix time must be in seconds"
        ))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bound_drops_what_is_finer_than_a_microsecond() {
        for text in ["1767225600.1234567", "1.7672256001234567e9", "2026-01-01T00:00:00.1234567Z"] {
            assert_eq!(range(text, "", &TimeZone::UTC, 0).unwrap().start, 1_767_225_600_123_456, "{text}");
        }
    }
}
