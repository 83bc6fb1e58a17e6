//! Usage events, and the rules for a valid one.

use std::collections::BTreeMap;

use snug_proto::meter::{self as proto, Aggregation};
use snug_runtime::time::{DAY_SECONDS, Micros, SECOND};
use snug_runtime::{Error, Result, text};

use crate::amount::Amount;
use crate::metric::Metric;
use crate::window;

const MAX_VALUE_BYTES: usize = 128;
const MAX_LEAD: Micros = 5 * 60 * SECOND;
/// No name or value holds a control character, so these cannot be mistaken.
pub const BEFORE_NAME: char = '\u{1e}';
pub const BEFORE_VALUE: char = '\u{1f}';

/// A valid event.
#[derive(Clone, Debug)]
pub struct Event {
    pub key: String,
    pub at: Micros,
    pub units: Amount,
    /// As [`dimensions`] writes them.
    pub dimensions: String,
    pub allow_overage: bool,
}

impl Event {
    /// `max_age_days` is `None` for a backfill.
    pub fn new(event: &proto::Event, metric: &Metric, now: Micros, max_age_days: Option<u32>) -> Result<Self> {
        text::name("idempotency_key", &event.idempotency_key, text::MAX_KEY_BYTES)?;
        let units = match metric.definition.aggregation {
            Aggregation::Count | Aggregation::UniqueCount => {
                Amount::optional("units", &event.units).map(|_| Amount::whole(1))?
            }
            _ => Amount::parse("units", &event.units)?,
        };
        let unique_by = &metric.definition.unique_by;
        if !unique_by.is_empty() && event.dimensions.get(unique_by).is_none_or(String::is_empty) {
            return Err(Error::invalid(format!(
                "the dimension {unique_by:?} is required, since its values are counted"
            )));
        }
        Ok(Self {
            key: event.idempotency_key.clone(),
            at: if event.timestamp.is_empty() { now } else { time(&event.timestamp, now, max_age_days)? },
            units,
            dimensions: dimensions(&event.dimensions, metric)?,
            allow_overage: event.allow_overage,
        })
    }
}

fn time(text: &str, now: Micros, max_age_days: Option<u32>) -> Result<Micros> {
    let wrong = |why: &str| Err(Error::invalid(format!("timestamp {text} {why}")));
    match (window::instant(text), max_age_days) {
        (None, _) => wrong("is neither RFC 3339 with an offset nor Unix seconds"),
        (Some(at), _) if at > now + MAX_LEAD => wrong("is over 5 minutes ahead (a Unix time must be in seconds)"),
        (Some(..0), _) => wrong("is before 1970"),
        (Some(at), Some(days)) if at < now - Micros::from(days) * Micros::from(DAY_SECONDS) * SECOND => {
            wrong(&format!("is over {days} days old, which needs backfill and the meter:admin scope"))
        }
        (Some(at), _) => Ok(at),
    }
}

/// The values as one text, which is the same for equal values. An empty value is no value.
pub fn dimensions(values: &BTreeMap<String, String>, metric: &Metric) -> Result<String> {
    let mut text = String::new();
    for (name, value) in values {
        if !metric.definition.dimensions.contains(name) {
            return Err(Error::invalid(format!("the metric {:?} has no dimension {name:?}", metric.name)));
        }
        text::optional_name("a dimension's value", value, MAX_VALUE_BYTES)?;
        if !value.is_empty() {
            text.extend([BEFORE_NAME].into_iter().chain(name.chars()).chain([BEFORE_VALUE]).chain(value.chars()));
        }
    }
    Ok(text)
}

const RANK_DIGITS: usize = 25;

/// Text whose order is the order of events under `max` or `latest`, so that SQL's `MAX` finds the winner.
/// Of two events at one time, the later to be written is the latest.
pub fn rank(aggregation: Aggregation, units: Amount, at: Micros, written: Micros) -> String {
    match aggregation {
        Aggregation::Max => format!("{:0RANK_DIGITS$}", units.0),
        Aggregation::Latest => format!("{at:018}{written:018}{:0RANK_DIGITS$}", units.0),
        _ => String::new(),
    }
}

pub fn units_of_rank(rank: &str) -> Amount {
    Amount(
        rank.get(rank.len().saturating_sub(RANK_DIGITS)..).and_then(|digits| digits.parse().ok()).unwrap_or_default(),
    )
}
