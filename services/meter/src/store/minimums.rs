//! Works out, for a limit, what usage has fallen short of the minimums that a wallet pays.

use snug_api::Result;
use snug_sql::Connection;

use super::price_cache::PriceCache;
use super::rated;
use super::spans::Span;
use super::tables::accounts;
use crate::billing::{CycleTerms, total, usage_billed};
use crate::ledger::{CycleMinimum, OwnPrices, Rules};
use crate::values::catalog::Catalog;
use crate::values::names::UserId;
use crate::values::ranges::Ranges;

/// One for each cycle within `ranges` that has ended. Its `floor` is its shortfall, which is below 0 if it was met.
pub async fn shortfalls(
    on: &impl Connection,
    (catalog, cache): (&Catalog, &PriceCache),
    user: &UserId,
    rules: &Rules,
    ranges: &Ranges,
) -> Result<Vec<CycleMinimum>> {
    let Some(timeline) = rules.timeline.as_ref().filter(|_| rules.renewing().is_some()) else { return Ok(Vec::new()) };
    let mut cycles = Vec::new();
    for range in ranges.iter().filter(|_| timeline.has_minimum_on(rules.metric.id)) {
        let ended = timeline.cycles(range).map(|cycle| cycle.span).take_while(|span| span.end <= rules.now);
        let with_terms =
            ended.filter(|&span| span.within(range) == Some(span)).filter_map(|it| Some((it, timeline.terms_of(it)?)));
        cycles.extend(with_terms.filter(|(_, terms)| terms.wallet == Some(rules.metric.id)));
    }
    if cycles.is_empty() {
        return Ok(Vec::new());
    }
    let accounts = accounts::of_users(on, &[user]).await?.remove(0);
    let metrics = accounts.iter().filter_map(|(id, _)| catalog.get(*id)).filter(|metric| metric.measure().is_none());
    let mut own = OwnPrices { timelines: [(user.clone(), timeline.clone())].into(), ..OwnPrices::default() };
    cache.load(on, metrics.clone().map(|metric| (&**metric, user)).collect(), &mut own).await?;
    let prices: Vec<_> = metrics.map(|metric| own.of(metric, user)).collect();
    let spans =
        prices.iter().flat_map(|&prices| cycles.iter().map(move |(cycle, _)| (0, Span::new(prices, user, *cycle))));
    let usage = rated::rate(on, &rated::used(on, spans.collect()).await?, &[Vec::new()], rules.now).await?.remove(0);
    let shortfall = |(cycle, terms): (_, CycleTerms)| CycleMinimum {
        cycle,
        floor: (terms.minimum - total(&usage_billed(&usage, cycle), &terms.currency)).0,
    };
    Ok(cycles.into_iter().map(shortfall).collect())
}
