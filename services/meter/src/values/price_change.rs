//! A change to a history of prices, and what a metric and its budgets allow.

use snug_api::{Code, Error, Etag, Result};
use snug_base::time::Micros;

use super::catalog::Catalog;
use super::history::PriceHistory;
use super::metric::{Metric, in_use};
use super::tariff::Tariff;

#[derive(Clone)]
pub enum PriceChange {
    /// From a time, or else from now.
    Set { from: Option<Micros>, tariff: Tariff },
    /// The price with this start.
    Delete { from: Option<Micros> },
}

pub struct PriceChanged {
    /// Of the price that was set or deleted.
    pub start: Option<Micros>,
    /// The metric's new one.
    pub etag: Etag,
}

impl PriceChange {
    pub fn starting_by(self, now: Micros) -> Self {
        match self {
            Self::Set { from, tariff } => Self::Set { from: from.or(Some(now)), tariff },
            deletion => deletion,
        }
    }

    pub fn check(&self, metric: &Metric, catalog: &Catalog) -> Result<()> {
        let Self::Set { tariff, .. } = self else { return Ok(()) };
        metric.definition.check_tariff(tariff)?;
        catalog.budgets(catalog.feeds(metric.id)).try_for_each(|budget| {
            let misfit = budget.measure().and_then(|measure| measure.misfit(Some(tariff)));
            misfit.map_or(Ok(()), |needed| Err(in_use(metric, budget, &needed)))
        })
    }

    /// Returns the price's start.
    pub fn apply(self, prices: &mut PriceHistory, now: Micros) -> Result<Option<Micros>> {
        match self {
            Self::Set { from: Some(from), tariff } => prices.set(from, Some(tariff), now).map(|()| Some(from)),
            Self::Set { from: None, tariff } => prices.set_now(now, Some(tariff)),
            Self::Delete { from } => prices.remove(from, now).then_some(from).ok_or_else(no_such_price),
        }
    }
}

pub fn no_such_price() -> Error {
    Code::NotFound.because("the metric has no price with that id")
}
