//! Metrics, and the rules for what one may hold.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use snug_proto::meter::{self as proto, Aggregation};
use snug_runtime::time::Micros;
use snug_runtime::{Error, Result, text};

use crate::amount;
use crate::quota::Quota;

const MAX_NAME_BYTES: usize = 128;
const MAX_DIMENSIONS: usize = 8;
const MAX_LABEL_BYTES: usize = 64;

/// A stored metric.
pub struct Metric {
    pub name: String,
    /// Also the time of its creation.
    pub id: i64,
    pub definition: Definition,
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
    /// As events record it: the price of a unit, a space and the currency; or empty.
    pub price: String,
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
    Err(Error::invalid(format!(
        "a metric's name must be 1 to {MAX_NAME_BYTES} of a-z, 0-9, '.', '_' and '-', not {name:?}"
    )))
}

impl TryFrom<proto::Metric> for Definition {
    type Error = Error;

    fn try_from(metric: proto::Metric) -> Result<Self> {
        text::description(&metric.description)?;
        text::optional_name("unit", &metric.unit, MAX_LABEL_BYTES)?;
        text::count("dimensions", metric.dimensions.len(), MAX_DIMENSIONS)?;
        metric.dimensions.iter().try_for_each(|name| text::name("a dimension's name", name, MAX_LABEL_BYTES))?;
        if metric.dimensions.iter().map(|name| name.to_lowercase()).collect::<BTreeSet<_>>().len()
            < metric.dimensions.len()
        {
            return Err(Error::invalid("dimensions has a name twice, letter case aside"));
        }
        let aggregation = text::choice("aggregation", metric.aggregation, Aggregation::Sum)?;
        match (aggregation == Aggregation::UniqueCount, metric.unique_by.is_empty()) {
            (true, _) if !metric.dimensions.contains(&metric.unique_by) => {
                return Err(Error::invalid("unique_count needs unique_by to name one of the dimensions"));
            }
            (false, false) => return Err(Error::invalid("unique_by is only for the aggregation unique_count")),
            _ => {}
        }
        let definition = Self {
            description: metric.description,
            unit: metric.unit,
            aggregation,
            dimensions: metric.dimensions,
            unique_by: metric.unique_by,
            quota: metric.quota.map(Quota::try_from).transpose()?,
            price: metric.price.map(price).transpose()?.unwrap_or_default(),
        };
        if !definition.adds_up() && (definition.quota.is_some() || !definition.price.is_empty()) {
            return Err(Error::invalid("only the aggregations sum and count take a quota or a price"));
        }
        Ok(definition)
    }
}

fn price(price: proto::Price) -> Result<String> {
    text::optional_name("currency", &price.currency, 16)?;
    let currency = if price.currency.is_empty() { "USD" } else { &price.currency };
    Ok(format!("{} {currency}", amount::plain(&amount::decimal("per_unit", &price.per_unit, 18)?)))
}

impl Definition {
    /// Whether its usage accumulates, and so can be budgeted and priced.
    pub fn adds_up(&self) -> bool {
        matches!(self.aggregation, Aggregation::Sum | Aggregation::Count)
    }
}

impl Metric {
    pub fn quota(&self) -> &Quota {
        static NONE: Quota = Quota::NONE;
        self.definition.quota.as_ref().unwrap_or(&NONE)
    }

    /// The definition with the named fields taken from `changes`.
    pub fn patched(&self, changes: proto::Metric, fields: &[String]) -> Result<Definition> {
        let mut metric = proto::Metric::from(self);
        for field in fields {
            let unchanged = match field.as_str() {
                "name" => changes.name == metric.name,
                "aggregation" => changes.aggregation.max(Aggregation::Sum.into()) == metric.aggregation,
                "unique_by" => changes.unique_by == metric.unique_by,
                _ => true,
            };
            match field.as_str() {
                _ if !unchanged => return Err(Error::invalid(format!("a metric's {field} cannot be changed"))),
                "description" => metric.description.clone_from(&changes.description),
                "unit" => metric.unit.clone_from(&changes.unit),
                "dimensions" => metric.dimensions.clone_from(&changes.dimensions),
                "quota" => metric.quota.clone_from(&changes.quota),
                "price" => metric.price.clone_from(&changes.price),
                // So that a metric can be read, edited and sent back whole.
                "name" | "aggregation" | "unique_by" | "created_at" | "updated_at" => {}
                _ => return Err(Error::invalid(format!("{field:?} is not one of a metric's top-level fields"))),
            }
        }
        metric.try_into()
    }
}

impl From<&Metric> for proto::Metric {
    fn from(metric: &Metric) -> Self {
        let definition = metric.definition.clone();
        let price =
            |(per_unit, currency): (&str, &str)| proto::Price { per_unit: per_unit.into(), currency: currency.into() };
        Self {
            name: metric.name.clone(),
            description: definition.description,
            unit: definition.unit,
            aggregation: definition.aggregation.into(),
            dimensions: definition.dimensions,
            quota: definition.quota.as_ref().map(Into::into),
            price: definition.price.split_once(' ').map(price),
            unique_by: definition.unique_by,
            created_at: snug_proto::timestamp(metric.id),
            updated_at: snug_proto::timestamp(metric.updated_at),
        }
    }
}
