//! Tries a change of prices on the usage that it would cover, before it is made.
//!
//! What arrives meanwhile keeps the price that was stored with it, so nothing can become free.

use std::sync::Arc;

use snug_api::{Code, Result};
use snug_base::time::Micros;

use super::rating::priced_tallies;
use super::running::Engine;
use crate::billing::{Origin, Prices, Quote};
use crate::store::usage::UsageQuery;
use crate::values::catalog::Catalog;
use crate::values::metric::{Metric, in_use};
use crate::values::names::{AccountId, UserId, Whose};
use crate::values::price_change::PriceChange;
use crate::values::sources::Measure;
use crate::values::tally::Tally;

/// Refuses one that would leave usage up to now with no price, or with one that its budget cannot count.
pub async fn check(
    engine: &Engine,
    catalog: &Catalog,
    metric: &Metric,
    user: Option<&UserId>,
    change: &PriceChange,
) -> Result<()> {
    let now = engine.clock.now();
    let budgets = || catalog.all().filter(|budget| budget.links.has(metric.id)).filter_map(|budget| budget.measure());
    let start = match change {
        PriceChange::Set { tariff, .. }
            if tariff.sheet().rate.is_some() && budgets().all(|it| it.misfit(Some(tariff)).is_none()) =>
        {
            None
        }
        PriceChange::Set { from, .. } => *from,
        PriceChange::Delete { from } => Some(from.unwrap_or(0)),
    };
    let Some(start) = start.filter(|&start| start <= now) else { return Ok(()) };

    let whose = user.cloned().map_or(Whose::Everyone, Whose::User);
    let own = engine.catalog.own_prices.of(engine.sql.reader(), &catalog.packages, metric, &whose).await?;
    let before = user.map_or(Some(&metric.prices), |user| own.histories.get(&AccountId::new(metric.id, user)));
    let mut history = before.map(|before| (**before).clone()).unwrap_or_default();
    change.clone().apply(&mut history, now)?;
    let history = Arc::new(history);
    let changed = Metric { prices: history.clone(), ..metric.clone() };
    let next = history.all().filter_map(|dated| dated.from).find(|&from| from > start);
    let range = start..next.unwrap_or(Micros::MAX).min(now + 1);

    let compare = |before: Prices<'_>, at, tally: Tally| {
        let after = if user.is_some() {
            Prices { own: Some(&history), ..before }
        } else {
            Prices { metric: &changed, ..before }
        };
        let quote = |prices: Prices<'_>| {
            prices.quote(at, &tally.dimensions, &tally.price).filter(|it| it.origin != Origin::Kept)
        };
        let Some(had) = quote(before) else { return Ok(()) };
        let Some(has) = quote(after) else {
            let (name, dimensions) = (&metric.name, &tally.dimensions);
            let why = format!(
                "this would leave usage of {name:?} with no price, such as that with the dimensions {dimensions:?}"
            );
            return Err(Code::MetricInUse.because(why));
        };
        // A wallet's usage stays its own when the source is taken out.
        let counting = catalog.counting(metric.id, &tally.feeds, at);
        counting.filter(|budget| budget.is_wallet() || catalog.feeds(metric.id).has(budget.id)).try_for_each(|budget| {
            let needed = budget.measure().and_then(|measure| misfit(measure, &had, &has));
            needed.map_or(Ok(()), |needed| Err(in_use(metric, budget, &needed)))
        })
    };
    let query = UsageQuery { by_dimensions: true, ..UsageQuery::of(metric, &whose, range) };
    priced_tallies(&mut engine.scans.begin().await?, query, &own, &history.cuts().collect::<Vec<_>>(), compare).await
}

fn misfit(measure: &Measure, had: &Quote, has: &Quote) -> Option<String> {
    let currency = measure.currency()?;
    if had.currency == *currency && has.currency != *currency {
        return Some(format!("a price in {}", currency.name()));
    }
    let gains_steps = had.rate.steps().is_empty() && !has.rate.steps().is_empty();
    (gains_steps && matches!(measure, Measure::Wallet(_))).then(|| "a price with no steps".into())
}
