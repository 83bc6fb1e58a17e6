//! The metrics. A source used to list its budgets, and now a budget lists its sources.

use std::sync::Arc;

use serde::Deserialize;
use snug_api::Result;
use snug_base::time::Micros;
use snug_sql::Transaction;

use crate::store::query::{self, Row, from_json, from_json_or_empty, row};
use crate::store::tables::metrics;
use crate::values::history::PriceHistory;
use crate::values::metric::Metric;
use crate::values::names::MetricId;
use crate::values::price::StoredPrice;
use crate::values::rate::Rate;
use crate::values::sources::{Link, Links};
use crate::values::tariff::{Sheet, Tariff};

row! {
    struct OldMetric { id: i64, name: String, definition: String, updated_at: i64, price_history: String }
}

row! {
    struct Linked { id: i64, links: String }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct OldLinks {
    budgets: Vec<MetricId>,
    former: Vec<MetricId>,
}

/// Format 1 kept its one price in the definition. Where the history has another, format 1 made the last change.
#[derive(Deserialize)]
struct OnePrice {
    price: Option<StoredPrice>,
}

pub async fn copy(on: &Transaction, now: Micros) -> Result<()> {
    let linked = query::all(on, "SELECT id, links FROM meter_old_metrics", []).await?;
    let linked =
        linked.into_iter().map(|Linked { id, links }| Ok((MetricId(id), from_json_or_empty::<OldLinks>(&links)?)));
    let linked = linked.collect::<Result<Vec<_>>>()?;
    let priced: Vec<i64> = query::all(on, "SELECT DISTINCT metric_id FROM meter_old_own_prices", []).await?;
    for &(id, _) in &linked {
        let select = format!("SELECT {} FROM meter_old_metrics WHERE id = $1", OldMetric::columns());
        let Some(old) = query::first::<OldMetric>(on, &select, [id.0.into()]).await? else { continue };
        let link = |(source, OldLinks { budgets, former }): &(MetricId, OldLinks)| {
            let is_current = budgets.contains(&id);
            (is_current || former.contains(&id)).then_some(Link { source: *source, is_current, counts_from: None })
        };
        let metric = Metric {
            horizon: Default::default(),
            id,
            prices: Arc::new(prices(&old, now)?),
            own_prices_version: priced.contains(&id.0).into(),
            links: Links { sources: linked.iter().filter_map(link).collect(), ..Links::default() },
            name: old.name,
            definition: from_json(&old.definition)?,
            updated_at: old.updated_at,
        };
        metrics::save(on, &metric, true).await?;
    }
    Ok(())
}

fn prices(old: &OldMetric, now: Micros) -> Result<PriceHistory> {
    let mut prices: PriceHistory = from_json(&old.price_history)?;
    let OnePrice { price } = from_json(&old.definition)?;
    if price != from_json::<OnePrice>(&old.price_history)?.price {
        let flat = |(price, currency)| {
            Tariff::from(Sheet { currency, rate: Some(Rate::PerUnit(price)), rules: Vec::new(), factor: None })
        };
        let tariff = price.and_then(|price| price.read()).map(flat);
        if prices.is_as_stored(Micros::MAX) {
            prices = PriceHistory::opening_with(tariff);
        } else {
            prices.set(old.updated_at, tariff, old.updated_at)?;
        }
    }
    // Usage that had lost its price gets none back.
    prices.keeps_from = now;
    // Nothing marked what had changed in closed periods, so each payer's next close reads them all.
    prices.revisions.note(1, 0);
    Ok(prices)
}
