//! Usage over time, rankings and reports.

mod report;
mod top;
mod total;
mod usage;

use std::ops::Range;

use jiff::tz::TimeZone;
use snug_runtime::time::{DAY_SECONDS, Micros, SECOND};
use snug_runtime::{Error, Result};

use crate::metric::Metric;
use crate::store::Split;
use crate::window::{self, BUCKET, bucket_of};

/// The range that a caller asked for, widened to whole buckets.
fn range(from: &str, to: &str, zone: &TimeZone, now: Micros) -> Result<Range<Micros>> {
    let read = |field: &str, text: &str, default| {
        if text.is_empty() {
            return Ok(default);
        }
        let midnight = || zone.to_timestamp(jiff::civil::Date::strptime("%F", text).ok()?.into()).ok();
        // `20260801` or `2026` would pass for a Unix time in 1970.
        let instant = || window::instant(text).filter(|&at| at == 0 || at > 100_000_000 * SECOND || text.contains(':'));
        midnight().map(|time| time.as_microsecond()).or_else(instant).ok_or_else(|| {
            Error::invalid(format!(
                "{field} must be a date such as 2026-08-01, RFC 3339 (in a URL, + is %2B) or Unix seconds, not {text:?}"
            ))
        })
    };
    let (start, end) = (read("from", from, now - 30 * Micros::from(DAY_SECONDS) * SECOND)?, read("to", to, now + 1)?);
    if start > end {
        return Err(Error::invalid("from is after to; they default to 30 days ago and now"));
    }
    Ok(bucket_of(start)..bucket_of(end + BUCKET - 1))
}

/// Splits by one of the metric's dimensions, or else by `user`.
fn split_by<'a>(field: &str, name: &'a str, metric: &Metric) -> Result<Split<'a>> {
    let dimensions = &metric.definition.dimensions;
    match name {
        _ if dimensions.iter().any(|known| known == name) => Ok(Split { dimension: Some(name), ..Split::default() }),
        "user" => Ok(Split { user: true, ..Split::default() }),
        _ => Err(Error::invalid(format!(
            "{field} must be user or one of the metric's dimensions {dimensions:?}, not {name:?}"
        ))),
    }
}
