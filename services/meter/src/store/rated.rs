//! Reads what some payers have used over some ranges, and rates it.

use snug_api::Result;
use snug_base::time::Micros;
use snug_sql::Connection;

use super::spans::{self, Span};
use crate::billing::{Rating, Usage};
use crate::values::calendar::Window;
use crate::values::tally::ValueCount;

/// A span that has had usage.
pub struct Used<'a> {
    /// Its payer's place.
    pub owner: usize,
    pub span: Span<'a>,
    /// From its first day with usage to its last.
    pub extent: Window,
}

/// Leaves out the spans that have had no usage.
pub async fn used<'a>(on: &impl Connection, wanted: Vec<(usize, Span<'a>)>) -> Result<Vec<Used<'a>>> {
    let extents = spans::extents(on, &wanted.iter().map(|(_, span)| *span).collect::<Vec<_>>()).await?;
    Ok(wanted
        .into_iter()
        .zip(extents)
        .filter_map(|((owner, span), extent)| Some(Used { owner, span, extent: extent? }))
        .collect())
}

/// For each payer, its usage in the order of `used`. No part of it spans one of that payer's `cuts`.
pub async fn rate<'a>(
    on: &impl Connection,
    used: &[Used<'a>],
    cuts: &[Vec<Micros>],
    now: Micros,
) -> Result<Vec<Vec<Usage<'a>>>> {
    let mut parts = Vec::new();
    let mut places = Vec::new();
    for (place, Used { owner, span, extent }) in used.iter().enumerate() {
        parts.extend(
            span.prices.spans(*extent, cuts[*owner].iter().copied()).into_iter().map(|range| Span { range, ..*span }),
        );
        places.resize(parts.len(), place);
    }
    let mut ratings: Vec<_> = used.iter().map(|_| Rating::default()).collect();
    let mut count = ValueCount::default();
    for (place, tallies) in places.into_iter().zip(spans::tallies(on, &parts).await?) {
        let Span { prices, range, .. } = used[place].span;
        tallies
            .iter()
            .try_for_each(|tally| ratings[place].add(prices.quote_in(range, now, tally), tally, &mut count))?;
    }
    let mut all: Vec<_> = cuts.iter().map(|_| Vec::new()).collect();
    for (Used { owner, span: Span { prices, range, .. }, .. }, rating) in used.iter().zip(ratings) {
        all[*owner].push(Usage { metric: prices.metric, range: *range, rated: rating.finish(prices.metric) });
    }
    Ok(all)
}
