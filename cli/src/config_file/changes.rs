//! Works out what must change for the server to match a file, and finds the file's faults before anything does.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use anyhow::Result;
use serde_json::Value;

use super::imported_rules;
use super::kinds::Kind;
use super::order::{self, Needed, Parents};
use super::remote::Remote;
use super::started_prices::StartedPrices;
use crate::yaml::Document;
use crate::{tiers, typed};

const MAX_DIFFERENCE_BYTES: usize = 500;
/// A package's fields that hold for all of its subscribers at once.
const UNVERSIONED: [&str; 4] = ["name", "tier", "platform_tier", "features"];

pub struct Change {
    pub kind: Kind,
    pub before: Option<Value>,
    pub after: Option<Value>,
    /// Its place in its section of the file; a deletion has none.
    index: Option<usize>,
    removed_tiers: Vec<tiers::Removed>,
}

impl Change {
    pub fn name(&self) -> String {
        self.before.iter().chain(&self.after).next().map(|item| self.kind.name_of(item)).unwrap_or_default()
    }

    /// Where it comes from, for a person.
    pub fn place(&self, source: &Document) -> String {
        let section = self.kind.section();
        let name = self.name();
        match self.index {
            Some(index) => source.error(&[section, &index.to_string()], format!("{section} {name}")).to_string(),
            None => format!("pruning {section} {name}"),
        }
    }

    /// Makes a plan's update keep the tiers that it would remove, and returns the change that does remove them. That
    /// must wait until no override is on one.
    fn put_off_removing_tiers(&mut self) -> Option<Self> {
        let had = self.before.as_ref().filter(|_| self.kind == Kind::Plan)?["tiers"].as_object()?;
        let wanted = self.after.clone()?;
        let mut meanwhile = wanted.clone();
        for (name, tier) in had.iter().filter(|(name, _)| wanted["tiers"].get(name).is_none()) {
            meanwhile["tiers"][name] = tier.clone();
        }
        self.after = Some(meanwhile.clone());
        let change = Self { before: Some(meanwhile), after: Some(wanted), removed_tiers: Vec::new(), ..*self };
        Some(change).filter(|change| change.before != change.after)
    }

    fn makes_a_version(&self) -> bool {
        self.kind == Kind::Package
            && self.differences().iter().any(|(field, ..)| !UNVERSIONED.contains(&field.as_str()))
    }

    /// The fields that differ, with their old and new values.
    fn differences(&self) -> Vec<(&String, &Value, &Value)> {
        let (Some(before), Some(after)) = (&self.before, &self.after) else { return Vec::new() };
        let fields = after.as_object().into_iter().flat_map(|fields| fields.keys()).chain(unset_fields(before, after));
        fields.map(|field| (field, &before[field], &after[field])).filter(|(_, old, new)| old != new).collect()
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = match (&self.before, &self.after) {
            (None, _) => "+ create",
            (_, None) => "- delete",
            _ => "~ update",
        };
        // A kind of which there is only one has no name.
        f.write_str(format!("{verb} {} {}", self.kind.noun(), self.name()).trim_end())?;
        match (self.kind, &self.after) {
            (Kind::Metric, None) => f.write_str(", unless it has usage")?,
            (Kind::Package, None) => f.write_str(", unless it is in use")?,
            _ => {}
        }
        self.differences().into_iter().try_for_each(|(field, old, new)| write_difference(f, field, old, new))?;
        if self.makes_a_version() {
            let migrate = format!("snug meter migrate-package {}", self.name());
            write!(f, "\n    this makes a new version, and subscribers keep theirs until `{migrate}`")?;
        }
        self.removed_tiers.iter().try_for_each(|removed| write!(f, "\n    {removed}"))
    }
}

/// What is long, such as a price with many rules, is shown by the parts that differ.
fn write_difference(f: &mut fmt::Formatter<'_>, path: &str, old: &Value, new: &Value) -> fmt::Result {
    let whole = format!("{} -> {}", typed::to_string(old), typed::to_string(new));
    match (old, new) {
        _ if old == new => Ok(()),
        (Value::Object(before), Value::Object(after)) if whole.len() > MAX_DIFFERENCE_BYTES => {
            let names: BTreeSet<_> = before.keys().chain(after.keys()).collect();
            names
                .into_iter()
                .try_for_each(|name| write_difference(f, &format!("{path}.{name}"), &old[name], &new[name]))
        }
        (Value::Array(before), Value::Array(after)) if whole.len() > MAX_DIFFERENCE_BYTES => {
            // An entry that comes or goes moves all those after it, which are no different for that.
            let same = before.iter().rev().zip(after.iter().rev()).take_while(|(old, new)| old == new).count();
            let [before, after] = [before, after].map(|list| &list[..list.len() - same]);
            (0..before.len().max(after.len())).try_for_each(|index| {
                let [old, new] = [before, after].map(|list| list.get(index).unwrap_or(&Value::Null));
                write_difference(f, &format!("{path}[{index}]"), old, new)
            })
        }
        _ => write!(f, "\n    {path}: {whole}"),
    }
}

/// Deletions come last, in the reverse order of kinds, since they cannot be wholly undone. Only the removal of
/// plans' tiers follows them. Prices that are set ahead go first, since they can stand in a metric's way.
pub fn plan(remote: &mut Remote, source: &Document, prune: bool) -> Result<Vec<Change>> {
    let no_sections = || source.error(&[], "the file must have sections such as plans:, as `snug export` writes them");
    let sections = source.value.as_object().ok_or_else(no_sections)?;
    if let Some(name) = sections.keys().find(|name| Kind::ALL.iter().all(|kind| kind.section() != *name)) {
        return Err(
            source.error(&[name], format!("{name:?} is not a section; they are {:?}", Kind::ALL.map(Kind::section)))
        );
    }
    let started = StartedPrices::find(remote, source)?;
    let mut changes = Vec::new();
    let mut deletions = Vec::new();
    for kind in Kind::ALL {
        let section = kind.section();
        let items = match (sections.get(section), kind) {
            (None, _) => continue,
            (Some(item), _) if kind.is_single() => std::slice::from_ref(item),
            (Some(Value::Array(items)), _) => items,
            _ => return Err(source.error(&[section], format!("{section} must be a list; write [] for none"))),
        };
        let stored = remote
            .fetch(kind)?
            .ok_or_else(|| source.error(&[section], format!("forbidden: this token may not manage {section}")))?;
        let mut stored: BTreeMap<_, _> = stored.into_iter().map(|item| (kind.name_of(&item), item)).collect();
        let parents = Parents::of(remote, source, kind, prune)?;
        let mut seen = BTreeSet::new();
        for (index, item) in items.iter().enumerate() {
            let fault = |message: String| {
                // The line of the field that the message names first, or else the item's.
                let field = first_named(&message, item).map(|named| named.path).unwrap_or_default();
                source.error(&[&[section, &index.to_string()], &field[..]].concat(), message)
            };
            let item = &if kind == Kind::Metric { started.repriced(item) } else { Ok(item.clone()) }
                .map_err(|error| fault(error.to_string()))?;
            let mut after = kind.normalised(item).map_err(|error| fault(error.to_string()))?;
            let name = kind.name_of(&after);
            if !seen.insert(name.clone()) {
                return Err(fault(format!("{name:?} is in {section} twice")));
            }
            if let Some(missing) = parents.iter().find_map(|parents| parents.missing_for(&after)) {
                return Err(fault(missing));
            }
            let before = stored.remove(&name);
            match (kind, &before) {
                (Kind::Price, _) if started.indices.contains(&index) => continue,
                (Kind::Price, _) => keep_currency(item, before.as_ref().unwrap_or(&Value::Null), &mut after),
                (Kind::Metric, Some(before)) => {
                    keep_currency(&item["price"], &before["price"], &mut after["price"]);
                    imported_rules::keep(item, before, &mut after["price"], prune);
                }
                (Kind::Package, _) => restore_features(source, index, &mut after),
                _ => {}
            }
            let removed_tiers = before
                .as_ref()
                .map_or(Ok(Vec::new()), |before| tiers::removed(remote.api, before, &after["quota"]["tiers"]))?;
            let mut change = Change { kind, before, after: Some(after), index: Some(index), removed_tiers };
            // The server's default for this is a setting of its own.
            if let (Some(before), Some(after)) = (&change.before, &mut change.after)
                && after.get("refund_window_seconds").is_some_and(Value::is_null)
            {
                after["refund_window_seconds"] = before["refund_window_seconds"].clone();
            }
            changes.push(change);
        }
        let deletion = |item| Change { kind, before: Some(item), after: None, index: None, removed_tiers: Vec::new() };
        deletions.extend(stored.into_values().filter(|_| prune).map(deletion));
    }
    let needed = Needed::by(source);
    changes.sort_by_key(|change| needed.stage(change.kind, change.before.as_ref(), change.after.as_ref()?));
    let first: Vec<_> = deletions.extract_if(.., |change| change.kind == Kind::Price).collect();
    deletions.sort_by_key(|change| order::own_stage(change.kind, change.before.as_ref()?));
    let last: Vec<_> = changes.iter_mut().filter_map(Change::put_off_removing_tiers).collect();
    changes.retain(|change| change.before.is_none() || !change.differences().is_empty());
    Ok(first.into_iter().chain(changes).chain(deletions.into_iter().rev()).chain(last).collect())
}

/// A decimal is read as text, which will do for an amount. A feature must be what it was written as.
fn restore_features(source: &Document, index: usize, package: &mut Value) {
    for (name, value) in package.get_mut("features").and_then(Value::as_object_mut).into_iter().flatten() {
        *value = source.typed(&[Kind::Package.section(), &index.to_string(), "features", name]);
    }
}

/// A price that names no currency keeps the one that it had, or else gets its metric's from the server.
fn keep_currency(written: &Value, before: &Value, after: &mut Value) {
    let is_named = written["currency"].as_str().is_some_and(|name| !name.is_empty());
    let Some(price) = after.as_object_mut().filter(|_| !is_named) else { return };
    match before.get("currency") {
        Some(currency) => price.insert("currency".into(), currency.clone()),
        None => price.shift_remove("currency"),
    };
}

/// The fields that are set before and not after, which JSON then leaves out. An endpoint rule's `id` is the server's.
fn unset_fields<'a>(before: &'a Value, after: &'a Value) -> impl Iterator<Item = &'a String> {
    let fields = before.as_object().into_iter().flat_map(|fields| fields.keys());
    fields.filter(|field| *field != "id" && after.get(field).is_none())
}

/// A field that a message names.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Named<'a> {
    offset: usize,
    path: Vec<&'a str>,
}

fn first_named<'a>(message: &str, item: &'a Value) -> Option<Named<'a>> {
    let of_field = |(name, value): (&'a String, &'a Value)| {
        let own = message.find(name).filter(|_| name.len() > 2).map(|offset| Named { offset, path: Vec::new() });
        let mut named = own.or_else(|| first_named(message, value))?;
        named.path.insert(0, name);
        Some(named)
    };
    item.as_object()?.iter().filter_map(of_field).min()
}
