//! The prices in a file that were set ahead, and whose time has come since. Each then stands for its metric's `price`.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::{Result, bail};
use jiff::Timestamp;
use serde_json::Value;

use super::kinds::{Kind, without};
use super::remote::{Remote, start_of};
use crate::json::items;
use crate::yaml::Document;

#[derive(Default)]
pub struct StartedPrices {
    /// Their places in the file's section.
    pub indices: BTreeSet<usize>,
    by_metric: HashMap<String, MetricPrices>,
}

#[derive(Default)]
struct MetricPrices {
    /// As they are written, by their starts.
    prices: BTreeMap<Timestamp, Value>,
    /// All that the server has, oldest first.
    history: Vec<Value>,
}

impl StartedPrices {
    pub fn find(remote: &mut Remote, file: &Document) -> Result<Self> {
        let mut started = Self::default();
        let Some(prices) = file.value[Kind::Price.section()].as_array() else { return Ok(started) };
        let names = |metrics: &[Value]| metrics.iter().map(|it| Kind::Metric.name_of(it)).collect::<BTreeSet<_>>();
        let stored = names(&remote.fetch(Kind::Metric)?.unwrap_or_default());
        let listed = names(items(&file.value[Kind::Metric.section()]));
        for (index, written) in prices.iter().enumerate() {
            // A price that is wrong is refused with the rest of its section.
            let Some(from) = Kind::Price.normalised(written).ok().as_ref().and_then(start_of) else { continue };
            let metric = Kind::Price.parent_of(written);
            if !started.by_metric.contains_key(metric) {
                let history = if stored.contains(metric) { remote.prices_of(metric)? } else { Vec::new() };
                started.by_metric.insert(metric.to_owned(), MetricPrices { history, ..MetricPrices::default() });
            }
            let of_metric = started.by_metric.entry(metric.to_owned()).or_default();
            // For a price that it has, the server's clock decides.
            let is_stored = of_metric.place_of(from).is_some();
            let ahead_from = if is_stored { remote.next_prices.get(metric).copied() } else { Some(Timestamp::now()) };
            if ahead_from.is_some_and(|ahead_from| from >= ahead_from) {
                continue;
            }
            if !is_stored && !listed.contains(metric) {
                let why = "effective_from has passed, and a file corrects no past price; use `snug meter create-price`";
                return Err(file.error(&[Kind::Price.section(), &index.to_string(), "effective_from"], why));
            }
            of_metric.prices.insert(from, written.clone());
            started.indices.insert(index);
        }
        Ok(started)
    }

    /// A metric as it is written, with the price that the file has for now.
    pub fn repriced(&self, metric: &Value) -> Result<Value> {
        let mut current = metric.clone();
        let Some(of_metric) = self.by_metric.get(&Kind::Metric.name_of(metric)) else { return Ok(current) };
        let (Some(&first), Some((from, latest))) = (of_metric.prices.keys().next(), of_metric.prices.last_key_value())
        else {
            return Ok(current);
        };
        // A `price` that has been edited since would otherwise be ignored without a word.
        let own = &Kind::Metric.normalised(metric)?["price"];
        if let Some(place) = of_metric.place_of(first).filter(|_| !own.is_null()) {
            let replaced = of_metric.history[..place].last().unwrap_or(&Value::Null);
            if !charges_the_same(own, replaced) && !charges_the_same(own, &Kind::Price.normalised(latest)?) {
                bail!(
                    "its price has changed, but the one from {from} has begun and replaces it; remove one of the two"
                );
            }
        }
        current["price"] =
            ["id", "effective_from", "user_id", "etag"].into_iter().fold(Kind::Price.body_of(latest), without);
        Ok(current)
    }
}

impl MetricPrices {
    fn place_of(&self, from: Timestamp) -> Option<usize> {
        self.history.iter().position(|price| start_of(price) == Some(from))
    }
}

fn charges_the_same(a: &Value, b: &Value) -> bool {
    ["per_unit", "rules", "steps", "mode"].iter().all(|field| a[field] == b[field])
}
