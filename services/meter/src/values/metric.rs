//! Metrics, and the rules for what one may hold.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use snug_runtime::time::Micros;
use snug_runtime::{Code, Error, Result, text};

use super::dimensions::Dimensions;
use super::names::MetricId;
use super::price::{self, Price, PriceHistory};
use super::quota::Quota;

const MAX_NAME_BYTES: usize = 128;
const MAX_DIMENSIONS: usize = 8;
const MAX_LABEL_BYTES: usize = 64;

/// A stored metric.
pub struct Metric {
    pub name: String,
    pub id: MetricId,
    pub definition: Definition,
    pub price_history: PriceHistory,
    pub updated_at: Micros,
}

/// What an admin sets. It is stored as JSON, so a field that is added needs `#[serde(default)]`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Definition {
    pub description: String,
    pub unit: String,
    pub aggregation: Aggregation,
    pub dimensions: Vec<String>,
    pub unique_by: String,
    pub quota: Option<Quota>,
    #[serde(with = "price::as_stored")]
    pub price: Option<Price>,
    #[serde(default)]
    pub delegates_only: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Aggregation {
    Sum,
    Count,
    Max,
    Latest,
    UniqueCount,
}

pub fn is_valid_name(name: &str) -> bool {
    // No URL can name `.` or `..`.
    !matches!(name, "" | "." | "..")
        && name.len() <= MAX_NAME_BYTES
        && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'.' | b'_' | b'-'))
}

pub fn check_name(name: &str) -> Result<()> {
    if is_valid_name(name) {
        return Ok(());
    }
    let rule = format!("1 to {MAX_NAME_BYTES} of a-z, 0-9, '.', '_' and '-'");
    Err(Error::invalid(format!("a metric's name must be {rule}, not {name:?}")))
}

pub fn not_found(name: &str) -> Error {
    Code::MetricNotFound.because(format!("there is no metric {name:?}"))
}

impl Definition {
    pub fn checked(self) -> Result<Self> {
        text::description(&self.description)?;
        text::optional_name("unit", &self.unit, MAX_LABEL_BYTES)?;
        text::count("dimensions", self.dimensions.len(), MAX_DIMENSIONS)?;
        self.dimensions.iter().try_for_each(|name| text::name("a dimension's name", name, MAX_LABEL_BYTES))?;
        let distinct: BTreeSet<_> = self.dimensions.iter().map(|name| name.to_lowercase()).collect();
        if distinct.len() < self.dimensions.len() {
            return Err(Error::invalid("dimensions has a name twice, letter case aside"));
        }
        let counts_values = self.aggregation == Aggregation::UniqueCount;
        if counts_values && !self.has_dimension(&self.unique_by) {
            return Err(Error::invalid("unique_count needs unique_by to name one of the dimensions"));
        }
        if !counts_values && !self.unique_by.is_empty() {
            return Err(Error::invalid("unique_by is only for the aggregation unique_count"));
        }
        if !self.adds_up() && (self.quota.is_some() || self.price.is_some()) {
            return Err(Error::invalid("only the aggregations sum and count take a quota or a price"));
        }
        Ok(self)
    }

    /// Whether its usage accumulates, and so can be budgeted and priced.
    pub fn adds_up(&self) -> bool {
        matches!(self.aggregation, Aggregation::Sum | Aggregation::Count)
    }

    pub fn has_dimension(&self, name: &str) -> bool {
        self.dimensions.iter().any(|known| known == name)
    }

    /// The dimension whose values are counted, if any is.
    pub fn counted_dimension(&self) -> Option<&str> {
        Some(self.unique_by.as_str()).filter(|name| !name.is_empty())
    }
}

impl Metric {
    pub fn new(name: String, definition: Definition, now: Micros) -> Self {
        Self { name, id: MetricId(now), definition, price_history: PriceHistory::default(), updated_at: now }
    }

    pub fn redefined(&self, definition: Definition, now: Micros) -> Self {
        let mut price_history = self.price_history.clone();
        price_history.note(now, self.definition.price.as_ref(), definition.price.as_ref());
        Self { name: self.name.clone(), id: self.id, definition, price_history, updated_at: now }
    }

    pub fn price_at(&self, at: Micros) -> Option<&Price> {
        self.price_history.price_at(at, self.definition.price.as_ref())
    }

    /// Whether a new event may have these.
    pub fn check_dimensions(&self, dimensions: &Dimensions) -> Result<()> {
        if let Some(name) = dimensions.names().find(|name| !self.definition.has_dimension(name)) {
            return Err(Error::invalid(format!("the metric {:?} has no dimension {name:?}", self.name)));
        }
        if let Some(name) = self.definition.counted_dimension().filter(|name| !dimensions.has(name)) {
            return Err(Error::invalid(format!("the dimension {name:?} is required, since its values are counted")));
        }
        Ok(())
    }

    pub fn quota(&self) -> &Quota {
        static NONE: Quota = Quota::NONE;
        self.definition.quota.as_ref().unwrap_or(&NONE)
    }
}
