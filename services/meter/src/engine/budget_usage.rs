//! Reads usage for `usage` and `top`. A budget stores none, and its is worked out from that of its sources.

use std::collections::BTreeMap;

use snug_api::{Error, Result};
use snug_base::time::Micros;
use snug_sql::Scan;

use super::rating::priced_tallies;
use super::running::Engine;
use crate::billing::Prices;
use crate::ledger::{Measurable, OwnPrices};
use crate::store::usage::{self, Grouping, UsageQuery};
use crate::values::amount::Amount;
use crate::values::tally::Tally;

/// Bounds the memory of one read.
const MAX_SUMS: usize = 1_000_000;

/// Visits the tallies in order of key. Steps are charged at their highest `per_unit`, since no one range counts them.
pub async fn tallies(
    engine: &Engine,
    scan: &mut Scan,
    query: UsageQuery<'_>,
    visit: impl FnMut(Tally) -> Result<()>,
) -> Result<()> {
    let budget = query.metric;
    if budget.measure().is_none() {
        return usage::tallies(scan, query, visit).await;
    }
    let catalog = engine.catalog.copy();
    let mut sums = BTreeMap::<(String, Micros), Amount>::new();
    // Its own events are copies that format 2 kept of sources which are gone.
    for source in budget.counted_metrics().filter_map(|id| catalog.get(id)) {
        let own = match budget.counts_cost() && source.id != budget.id {
            true => engine.catalog.own_prices.of(engine.sql.reader(), &catalog.packages, source, query.whose).await?,
            false => OwnPrices::default(),
        };
        // A budget's one dimension is its source's name.
        let is_named = matches!(query.by, Some(Grouping::Dimension(_))) && source.id != budget.id;
        let add = |prices: Prices<'_>, at, tally: Tally| {
            if !budget.counts(source.id, &tally.feeds, at) {
                return Ok(());
            }
            let usage =
                Measurable { prices, at, units: tally.units, dimensions: &tally.dimensions, price: &tally.price };
            let amount = usage.under(budget).map_or(Amount::ZERO, |measured| measured.highest());
            *sums.entry((if is_named { source.name.clone() } else { tally.key }, tally.at)).or_default() += amount;
            if sums.len() > MAX_SUMS {
                return Err(Error::invalid(format!(
                    "this needs over {MAX_SUMS} sums at once; ask for a shorter range"
                )));
            }
            Ok(())
        };
        let query = UsageQuery { metric: source, by: query.by.filter(|_| !is_named), ..query.clone() };
        priced_tallies(scan, query, &own, budget.links.counts_from(source.id).as_slice(), add).await?;
    }
    sums.into_iter()
        .map(|((key, at), sum)| Tally { key, at, units: sum.rounded_up(), ..Tally::default() })
        .try_for_each(visit)
}
