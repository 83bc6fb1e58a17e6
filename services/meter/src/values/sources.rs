//! What ties metrics together: a budget's sources, and what those must keep to.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use snug_runtime::{Error, Result, text};

use super::money::Currency;
use super::names::MetricId;
use super::tariff::Tariff;

const MAX_SOURCES: usize = 64;
pub const MAX_BUDGETS: usize = 8;
/// The one dimension of what a budget counts: the source's name.
pub const SOURCE: &str = "metric";

/// Makes a metric a budget.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Sources {
    pub metrics: Vec<String>,
    pub measure: Measure,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Measure {
    Units,
    Cost(Currency),
    /// Cost, for which grants are money.
    Wallet(Currency),
}

/// What other metrics have made of this one. It is stored as JSON.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Links {
    /// Those that it feeds.
    pub budgets: Vec<MetricId>,
    /// The last that it has left. They still have what they counted, until a void takes it out.
    pub former: Vec<MetricId>,
    /// It is or has been nested, a budget or a source. Its accounts then change together with others, under one lock.
    pub joint: bool,
}

impl Sources {
    pub fn new(metrics: Vec<String>, measure: Measure) -> Result<Self> {
        text::count("sources.metrics", metrics.len(), MAX_SOURCES)?;
        if metrics.is_empty() || BTreeSet::from_iter(&metrics).len() < metrics.len() {
            return Err(Error::invalid("sources.metrics must name at least one metric, and none twice"));
        }
        Ok(Self { metrics, measure })
    }
}

impl Measure {
    pub fn currency(&self) -> Option<&Currency> {
        match self {
            Self::Units => None,
            Self::Cost(currency) | Self::Wallet(currency) => Some(currency),
        }
    }

    /// What a source with this price lacks, if anything.
    pub fn misfit(&self, tariff: Option<&Tariff>) -> Option<String> {
        let currency = self.currency()?;
        match tariff.filter(|tariff| tariff.currency() == currency) {
            None => Some(format!("a price in {}", currency.name())),
            Some(tariff) => {
                (matches!(self, Self::Wallet(_)) && tariff.has_steps()).then(|| "a price with no steps".into())
            }
        }
    }
}
