//! The parameters that reads share.

use std::ops::Range;

use jiff::tz::TimeZone;
use snug_runtime::time::{DAY_SECONDS, Micros, SECOND};
use snug_runtime::{Error, Result};

use crate::store::usage::Grouping;
use crate::values::calendar::{self, BUCKET, bucket_of};
use crate::values::metric::Metric;

const DEFAULT_AGE: Micros = 30 * DAY_SECONDS as Micros * SECOND;

/// The range that a caller asked for, widened to whole buckets.
pub fn range(from: &str, to: &str, zone: &TimeZone, now: Micros) -> Result<Range<Micros>> {
    let start = bound("from", from, zone)?.unwrap_or(now - DEFAULT_AGE);
    let end = bound("to", to, zone)?.unwrap_or(now + 1);
    if start > end {
        return Err(Error::invalid("from is after to; they default to 30 days ago and now"));
    }
    Ok(bucket_of(start)..bucket_of(end + BUCKET - 1))
}

fn bound(field: &str, text: &str, zone: &TimeZone) -> Result<Option<Micros>> {
    if text.is_empty() {
        return Ok(None);
    }
    let midnight = || zone.to_timestamp(jiff::civil::Date::strptime("%F", text).ok()?.into()).ok();
    // `20260801` or `2026` would pass for a Unix time in 1970.
    let instant = || calendar::instant(text).filter(|&at| at == 0 || at > 100_000_000 * SECOND || text.contains(':'));
    let forms = "a date such as 2026-08-01, RFC 3339 (in a URL, + is %2B) or Unix seconds";
    let at = midnight().map(|time| time.as_microsecond()).or_else(instant);
    at.map(Some).ok_or_else(|| Error::invalid(format!("{field} must be {forms}, not {text:?}")))
}

/// One of the metric's dimensions, or else `user`.
pub fn grouping<'a>(field: &str, name: &'a str, metric: &Metric) -> Result<Grouping<'a>> {
    match name {
        _ if metric.definition.has_dimension(name) => Ok(Grouping::Dimension(name)),
        "user" => Ok(Grouping::User),
        _ => {
            let known = &metric.definition.dimensions;
            Err(Error::invalid(format!(
                "{field} must be user or one of the metric's dimensions {known:?}, not {name:?}"
            )))
        }
    }
}
