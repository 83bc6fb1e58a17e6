//! Keeps budgets and their sources fit for each other, as either is changed.

use snug_api::{Error, Result};
use snug_base::time::Micros;

use super::calendar::{DAY, WindowKind, bucket_of};
use super::catalog::Catalog;
use super::metric::{Metric, in_use};
use super::names::MetricId;
use super::sources::{Link, Links, MAX_BUDGETS};

/// Refuses a change that one of a metric's budgets cannot have. `after` is `None` for a deletion.
pub fn check_source(catalog: &Catalog, source: &Metric, after: Option<&Metric>, now: Micros) -> Result<()> {
    catalog.budgets(catalog.feeds(source.id)).try_for_each(|budget| {
        let needed = after.map_or(Some("it to exist".into()), |after| misfit(after, budget, now));
        needed.map_or(Ok(()), |needed| Err(in_use(source, budget, &needed)))
    })
}

/// The links that follow from the sources that a metric's definition names.
pub fn relink(catalog: &Catalog, budget: &Metric, now: Micros) -> Result<Links> {
    let mut sources = Vec::new();
    for name in budget.definition.sources.iter().flat_map(|sources| &sources.metrics) {
        let source = catalog.named(name).ok().filter(|source| source.id != budget.id);
        let source = source.ok_or_else(|| Error::invalid(format!("sources: there is no other metric {name:?}")))?;
        if let Some(needed) = misfit_to_join(catalog, source, budget, now) {
            return Err(cannot_join(source, &needed));
        }
        let counts_from = match budget.links.sources.iter().find(|link| link.source == source.id && link.is_current) {
            Some(link) => link.counts_from.map(|from| from.min(window_start(budget, now).unwrap_or(from))),
            None => window_start(budget, now),
        };
        sources.push(Link { source: source.id, is_current: true, counts_from });
    }
    let taken_out = |link: &&Link| budget.measure().is_some() && sources.iter().all(|it| it.source != link.source);
    let former: Vec<_> = budget.links.sources.iter().filter(taken_out).copied().collect();
    sources.extend(former.into_iter().map(|link| Link { is_current: false, counts_from: None, ..link }));

    let mut links = Links { sources, ..budget.links.clone() };
    let moved = |source: MetricId| {
        let [before, after] = [&budget.links, &links].map(|links| links.counts_from(source));
        before.into_iter().chain(after).min().filter(|_| before != after)
    };
    if let Some(from) = links.sources.iter().filter_map(|link| moved(link.source)).min() {
        links.revisions.note(now, from);
    }
    Ok(links)
}

/// A wallet that has been deleted, as it is kept for the sake of its grants.
pub fn retired(wallet: &Metric, now: Micros) -> Metric {
    let mut links = Links { is_retired: true, ..wallet.links.clone() };
    links.sources.iter_mut().for_each(|link| link.is_current = false);
    Metric { links, updated_at: now, ..wallet.clone() }
}

/// The budgets that a deleted metric had fed, without it.
pub fn without_source(catalog: &Catalog, source: MetricId, now: Micros) -> Vec<Metric> {
    let had_it = catalog.all().filter(|budget| budget.links.has(source));
    let forget = |budget: &Metric| {
        let mut links = budget.links.clone();
        links.sources.retain(|link| link.source != source);
        links.revisions.note(now, 0);
        Metric { links, updated_at: now, ..budget.clone() }
    };
    had_it.map(|budget| forget(budget)).collect()
}

pub fn cannot_join(source: &Metric, needed: &str) -> Error {
    Error::invalid(format!("sources: to have {:?}, this budget needs {needed}", source.name))
}

/// A time by which every user's current window had begun. `None` for a budget that counts only what arrives later.
fn window_start(budget: &Metric, now: Micros) -> Option<Micros> {
    match budget.quota().window_kind {
        _ if budget.is_wallet() => None,
        WindowKind::Prepaid => None,
        WindowKind::BillingCycle => Some(bucket_of(now - 32 * DAY)),
        WindowKind::Day | WindowKind::Week | WindowKind::Month => Some(budget.quota().calendar(None).window(now).start),
    }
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

fn misfit_to_join(catalog: &Catalog, source: &Metric, budget: &Metric, now: Micros) -> Option<String> {
    let others = || catalog.budgets(catalog.feeds(source.id)).filter(|other| other.id != budget.id);
    if others().count() >= MAX_BUDGETS {
        return Some(format!("it to feed fewer than {MAX_BUDGETS} others"));
    }
    if let Some(wallet) = others().find(|other| other.is_wallet() && budget.is_wallet()) {
        return Some(format!("it to feed no other wallet, but it feeds {:?}", wallet.name));
    }
    misfit(source, budget, now)
}
