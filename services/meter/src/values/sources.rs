//! What ties metrics together: a budget's sources, and what those must keep to.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use snug_api::{Error, Result, text};
use snug_base::time::Micros;

use super::money::Currency;
use super::names::MetricId;
use super::revisions::Revisions;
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

/// What a budget has been fed by. It is stored as JSON.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Links {
    /// Those that were taken out stay until they are deleted, since what they fed it still counts.
    pub sources: Vec<Link>,
    pub revisions: Revisions,
    /// A wallet that was deleted. No call finds it, but its grants go on paying for the usage that it had.
    pub is_retired: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Link {
    pub source: MetricId,
    pub is_current: bool,
    /// From then the source's usage counts even if it arrived before the link was made.
    pub counts_from: Option<Micros>,
}

/// The budgets that a metric fed when some of its usage arrived.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Feeds(pub Vec<MetricId>);

impl Links {
    /// Whether it is a source, or was.
    pub fn has(&self, source: MetricId) -> bool {
        self.sources.iter().any(|link| link.source == source)
    }

    pub fn counts_from(&self, source: MetricId) -> Option<Micros> {
        self.sources.iter().find(|link| link.source == source)?.counts_from
    }
}

impl Feeds {
    pub fn has(&self, budget: MetricId) -> bool {
        self.0.contains(&budget)
    }

    /// It is part of a rollup's key, so it keeps the order in which it was read.
    pub fn stored(&self) -> String {
        self.0.iter().map(|budget| budget.0.to_string()).collect::<Vec<_>>().join(" ")
    }

    pub fn from_stored(text: &str) -> Result<Self> {
        let budgets = text.split_whitespace().map(|id| id.parse().map(MetricId).map_err(Error::internal));
        budgets.collect::<Result<_>>().map(Self)
    }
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
        let currency = self.currency().filter(|_| tariff.and_then(Tariff::factor).is_none())?;
        match tariff.filter(|tariff| tariff.currency() == currency) {
            None => Some(format!("a price in {}", currency.name())),
            Some(tariff) => {
                (matches!(self, Self::Wallet(_)) && tariff.has_steps()).then(|| "a price with no steps".into())
            }
        }
    }
}
