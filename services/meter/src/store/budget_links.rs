//! Keeps budgets and their sources fit for each other, as either is changed.

use sea_orm::DatabaseTransaction;
use snug_runtime::time::Micros;
use snug_runtime::{Error, Result};

use super::locks;
use super::tables::{self, metrics, own_prices};
use crate::values::history::PriceHistory;
use crate::values::metric::{Metric, in_use};
use crate::values::sources::{Links, MAX_BUDGETS};

/// Checks a change to a metric, and returns the sources whose links change with it. `after` is `None` for a deletion.
pub(super) async fn follow(
    transaction: &DatabaseTransaction,
    before: Option<&Metric>,
    after: Option<&Metric>,
    now: Micros,
) -> Result<Vec<Metric>> {
    let Some(metric) = before.or(after) else { return Ok(Vec::new()) };
    for budget in metrics::by_ids(transaction, &metric.links.budgets).await? {
        let needed = after.map_or(Some("it to exist".into()), |after| misfit(after, &budget, now));
        needed.map_or(Ok(()), |needed| Err(in_use(metric, &budget, &needed)))?;
    }
    let shape =
        |metric: Option<&Metric>| metric.map_or((false, None), |it| (it.definition.nested, it.measure().cloned()));
    let reshaped = shape(before) != shape(after);
    if !reshaped && sources(before) == sources(after) {
        return Ok(Vec::new());
    }
    // What is under way was decided, and locked, for the metrics as they were.
    locks::take_all(transaction).await?;
    if reshaped && before.and(after).is_some() && tables::have_usage(transaction, metric.id).await? {
        let message = "nested, wallet and what sources measure cannot be changed once the metric has usage";
        return Err(Error { reason: Some("has_usage".into()), ..Error::invalid(message) });
    }

    let mut relinked = Vec::new();
    for name in sources(before).iter().filter(|name| !sources(after).contains(name)) {
        relinked.extend(metrics::find(transaction, name).await?.map(|source| with_link(source, metric, false, now)));
    }
    let Some(budget) = after else { return Ok(relinked) };
    for name in sources(after) {
        let source = metrics::find(transaction, name).await?.filter(|source| source.id != budget.id);
        let source = source.ok_or_else(|| Error::invalid(format!("sources: there is no other metric {name:?}")))?;
        if let Some(needed) = misfit_to_join(transaction, &source, budget, now).await? {
            return Err(Error::invalid(format!("sources: to have {name:?}, this budget needs {needed}")));
        }
        relinked.push(with_link(source, budget, true, now));
    }
    Ok(relinked)
}

fn sources(metric: Option<&Metric>) -> &[String] {
    metric.and_then(|metric| metric.definition.sources.as_ref()).map_or(&[], |sources| &sources.metrics)
}

fn with_link(source: Metric, budget: &Metric, is_linked: bool, now: Micros) -> Metric {
    let Links { mut budgets, mut former, .. } = source.links;
    budgets.retain(|&other| other != budget.id);
    former.retain(|&other| other != budget.id);
    if is_linked {
        budgets.push(budget.id);
    } else {
        former.insert(0, budget.id);
        former.truncate(MAX_BUDGETS);
    }
    Metric { links: Links { budgets, former, joint: true }, updated_at: now, ..source }
}

/// What a budget needs of a source that it lacks, if anything.
fn misfit(source: &Metric, budget: &Metric, now: Micros) -> Option<String> {
    if source.measure().is_some() || !source.definition.adds_up() {
        return Some("it to sum or count events of its own".into());
    }
    if source.definition.nested != budget.definition.nested {
        return Some("both to be nested, or neither".into());
    }
    source.prices.ahead(now).find_map(|dated| budget.measure()?.misfit(dated.tariff))
}

async fn misfit_to_join(
    transaction: &DatabaseTransaction,
    source: &Metric,
    budget: &Metric,
    now: Micros,
) -> Result<Option<String>> {
    let mut others = metrics::by_ids(transaction, &source.links.budgets).await?;
    others.retain(|other| other.id != budget.id);
    if others.len() >= MAX_BUDGETS {
        return Ok(Some(format!("it to feed fewer than {MAX_BUDGETS} others")));
    }
    if let Some(wallet) = others.iter().find(|other| other.is_wallet() && budget.is_wallet()) {
        return Ok(Some(format!("it to feed no other wallet, but it feeds {:?}", wallet.name)));
    }
    let own = if budget.counts_cost() { own_prices::all(transaction, source.id).await? } else { Vec::new() };
    let own_misfit = |prices: &PriceHistory| {
        let needed = prices.ahead(now).find_map(|dated| budget.measure()?.misfit(Some(dated.tariff?)))?;
        Some(format!("each user's own price to be {needed}"))
    };
    Ok(misfit(source, budget, now).or_else(|| own.iter().find_map(own_misfit)))
}
