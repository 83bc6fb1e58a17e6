//! Things that name others: whether those will exist, and which must be written first.

use std::collections::BTreeSet;

use anyhow::Result;
use serde_json::Value;

use super::kinds::Kind;
use super::remote::Remote;
use crate::json::items;
use crate::yaml::Document;

/// Gives the names that an item has for things of one kind.
type Naming = fn(&Value) -> Vec<&str>;

/// What the items of one kind may name, in one field.
pub struct Parents {
    field: &'static str,
    named_by: Naming,
    names: BTreeSet<String>,
}

/// When a metric and its prices, or a package, are written. What a thing names must be fit first, and what it has
/// ceased to name is free only afterwards.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Source,
    Budget,
    PackageMetric,
    Package,
    Trial,
    /// No trial may still lead to it.
    NewTrial,
    OtherMetric,
}

/// The metrics that the file's budgets and packages name.
pub struct Needed<'a> {
    by_budgets: BTreeSet<&'a str>,
    by_packages: BTreeSet<&'a str>,
}

impl Parents {
    pub fn of(remote: &mut Remote, file: &Document, kind: Kind, prune: bool) -> Result<Vec<Self>> {
        let mut parents = |field, parent: Kind, named_by: Naming| {
            let wanted = file.value[parent.section()].as_array();
            let kept = if prune && wanted.is_some() { Vec::new() } else { remote.fetch(parent)?.unwrap_or_default() };
            let names = kept.iter().chain(wanted.into_iter().flatten()).map(|item| parent.name_of(item)).collect();
            anyhow::Ok(Self { field, named_by, names })
        };
        Ok(match kind {
            Kind::Override => vec![parents("plan", Kind::Plan, |item| texts([&item["plan"]]))?],
            Kind::User => vec![parents("tier", Kind::Tier, |item| texts([&item["tier"]]))?],
            Kind::Metric => vec![parents("sources", Kind::Metric, sources)?],
            Kind::Price => vec![parents("metric", Kind::Metric, |item| texts([&item["metric"]]))?],
            Kind::Package => vec![
                parents("metric", Kind::Metric, package_metrics)?,
                parents("trial.then", Kind::Package, |item| texts([&item["trial"]["then"]]))?,
            ],
            _ => Vec::new(),
        })
    }

    /// Says so, if the item names one that will not exist.
    pub fn missing_for(&self, item: &Value) -> Option<String> {
        let Self { field, named_by, names } = self;
        let missing = named_by(item).into_iter().find(|name| !names.contains(*name))?;
        Some(format!("its {field} {missing:?} is not one of {names:?}"))
    }
}

impl<'a> Needed<'a> {
    pub fn by(file: &'a Document) -> Self {
        let all = |kind: Kind, named_by: Naming| items(&file.value[kind.section()]).iter().flat_map(named_by).collect();
        Self { by_budgets: all(Kind::Metric, sources), by_packages: all(Kind::Package, package_metrics) }
    }

    pub fn stage(&self, kind: Kind, before: Option<&Value>, after: &Value) -> Option<Stage> {
        let metric = match (kind, own_stage(kind, after)) {
            (_, Some(Stage::Trial)) if !before.is_some_and(is_trial) => return Some(Stage::NewTrial),
            (Kind::Metric, None) => after["name"].as_str()?,
            (Kind::Price, _) => kind.parent_of(after),
            (_, own) => return own,
        };
        Some(match metric {
            _ if self.by_budgets.contains(metric) => Stage::Source,
            _ if self.by_packages.contains(metric) => Stage::PackageMetric,
            _ => Stage::OtherMetric,
        })
    }
}

/// That of a budget or a package, which follows from what it names itself.
pub fn own_stage(kind: Kind, item: &Value) -> Option<Stage> {
    match kind {
        Kind::Metric if item["sources"].is_object() => Some(Stage::Budget),
        Kind::Package if is_trial(item) => Some(Stage::Trial),
        Kind::Package => Some(Stage::Package),
        _ => None,
    }
}

fn is_trial(package: &Value) -> bool {
    package["trial"].is_object()
}

fn sources(metric: &Value) -> Vec<&str> {
    texts(items(&metric["sources"]["metrics"]))
}

fn package_metrics(package: &Value) -> Vec<&str> {
    let credited = items(&package["credits"]).iter().map(|credit| &credit["metric"]);
    let mut metrics = texts(credited.chain([&package["minimum"]["wallet"]]));
    metrics.extend(package["prices"].as_object().into_iter().flat_map(|prices| prices.keys()).map(String::as_str));
    metrics
}

fn texts<'a>(values: impl IntoIterator<Item = &'a Value>) -> Vec<&'a str> {
    values.into_iter().filter_map(Value::as_str).collect()
}
