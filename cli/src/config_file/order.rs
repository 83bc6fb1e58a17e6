//! Things that name others: whether those will exist, and which must be written first.

use std::collections::BTreeSet;

use anyhow::Result;
use serde_json::Value;

use super::kinds::Kind;
use super::remote::Remote;
use crate::yaml::Document;

/// What the items of one kind may name.
pub struct Parents {
    field: &'static str,
    names: BTreeSet<String>,
}

/// When a metric is written, and then its prices. A budget needs its sources to be fit first, and a former source is free only afterwards.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Source,
    Budget,
    Other,
}

impl Parents {
    /// `None` for a kind that names nothing.
    pub fn of(remote: &mut Remote, file: &Document, kind: Kind, prune: bool) -> Result<Option<Self>> {
        let (field, parent) = match kind {
            Kind::Override => ("plan", Kind::Plan),
            Kind::User => ("tier", Kind::Tier),
            Kind::Metric => ("sources", Kind::Metric),
            Kind::Price => ("metric", Kind::Metric),
            _ => return Ok(None),
        };
        let wanted = file.value[parent.section()].as_array();
        let kept = if prune && wanted.is_some() { Vec::new() } else { remote.fetch(parent)?.unwrap_or_default() };
        let names = kept.iter().chain(wanted.into_iter().flatten()).map(|item| parent.name_of(item)).collect();
        Ok(Some(Self { field, names }))
    }

    /// Says so, if the item names one that will not exist.
    pub fn missing_for(&self, item: &Value) -> Option<String> {
        let Self { field, names } = self;
        let missing = item[field].as_str().into_iter().chain(sources(item)).find(|name| !names.contains(*name))?;
        Some(format!("its {field} {missing:?} is not one of {names:?}"))
    }
}

pub fn is_budget(metric: &Value) -> bool {
    metric["sources"].is_object()
}

pub fn sources_of(metrics: &[Value]) -> BTreeSet<&str> {
    metrics.iter().flat_map(sources).collect()
}

/// `sources` are those of all the budgets that are wanted.
pub fn stage(kind: Kind, item: &Value, sources: &BTreeSet<&str>) -> Option<Stage> {
    let metric = match kind {
        Kind::Metric if is_budget(item) => return Some(Stage::Budget),
        Kind::Metric => item["name"].as_str()?,
        Kind::Price => kind.parent_of(item),
        _ => return None,
    };
    Some(if sources.contains(metric) { Stage::Source } else { Stage::Other })
}

fn sources(metric: &Value) -> impl Iterator<Item = &str> {
    metric["sources"]["metrics"].as_array().into_iter().flatten().filter_map(Value::as_str)
}
