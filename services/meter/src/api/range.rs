//! The range of time that a read covers: `from` is in it, and `to` is not.

use std::ops::Range;

use jiff::civil::Date;
use jiff::tz::TimeZone;
use snug_api::zone::END_OF_TIME;
use snug_api::{Error, Result};
use snug_base::time::{Micros, SECOND};

use crate::engine::Engine;
use crate::store::splits;
use crate::values::calendar::{self, DAY, bucket_of};
use crate::values::metric::Metric;
use crate::values::names::Whose;

const DEFAULT_AGE: Micros = 30 * DAY;

pub fn default_start(now: Micros) -> Micros {
    now - DEFAULT_AGE
}

pub fn range(from: &str, to: &str, zone: &TimeZone, default_start: Micros) -> Result<Range<Micros>> {
    let start = bound("from", from, zone)?.unwrap_or(default_start);
    let end = bound("to", to, zone)?.unwrap_or(END_OF_TIME.max(start));
    if start > end {
        return Err(Error::invalid("from is after to; from defaults to 30 days ago"));
    }
    Ok(start..end)
}

/// The range to read of a metric. One that would need dropped events is refused, but a default `from` moves instead.
pub async fn readable(
    engine: &Engine,
    metric: &Metric,
    whose: &Whose,
    range: Range<Micros>,
    from: &str,
) -> Result<Range<Micros>> {
    let catalog = engine.catalog.copy();
    let counted = catalog.counted_by(metric.id);
    let dropped = |at| Vec::from_iter(counted.iter().copied().filter(|metric| metric.horizon.has_dropped(at)));
    let start = if from.is_empty() && !dropped(range.start).is_empty() { bucket_of(range.start) } else { range.start };
    for at in [start, range.end] {
        splits::check(engine.sql.reader(), &dropped(at), whose, &[at]).await?;
    }
    Ok(start..range.end)
}

fn bound(field: &str, text: &str, zone: &TimeZone) -> Result<Option<Micros>> {
    if text.is_empty() {
        return Ok(None);
    }
    if let Ok(midnight) = Date::strptime("%F", text).and_then(|date| zone.to_timestamp(date.into())) {
        return Ok(Some(midnight.as_microsecond()));
    }
    // `20260801` or `2026` would pass for a Unix time in 1970.
    let at = calendar::instant(field, text)?.filter(|&at| at == 0 || at > 100_000_000 * SECOND || text.contains(':'));
    let forms = "a date such as 2026-08-01, RFC 3339 (in a URL, + is %2B) or Unix seconds";
    at.map(Some).ok_or_else(|| Error::invalid(format!("{field} must be {forms}, not {text:?}")))
}
