//! Where a read's range starts by default, and whether retention allows it.

use std::ops::Range;

use snug_api::Result;
use snug_base::time::Micros;

use crate::engine::Engine;
use crate::store::splits;
use crate::values::calendar::{DAY, bucket_of};
use crate::values::metric::Metric;
use crate::values::names::Whose;

const DEFAULT_AGE: Micros = 30 * DAY;

pub fn default_start(now: Micros) -> Micros {
    now - DEFAULT_AGE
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
