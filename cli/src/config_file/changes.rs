//! Works out what must change for the server to match a file, and finds the file's faults before anything does.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use anyhow::Result;
use serde_json::Value;
use snug_proto::options;
use snug_runtime::mask;

use super::kinds::{Kind, unset_fields};
use super::source::Source;
use crate::api::Api;
use crate::tiers;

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

    /// Where it comes from, for a person. Finding the line parses the file again, so it is only for errors.
    pub fn place(&self, source: &Source) -> String {
        let section = self.kind.section();
        let name = self.name();
        match self.index {
            Some(index) => source.error(&[section, &index.to_string(), ""], format!("{section} {name}")).to_string(),
            None => format!("pruning {section} {name}"),
        }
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
        write!(f, "{verb} {} {}", self.kind.section().trim_end_matches('s'), self.name())?;
        if self.kind == Kind::Metric && self.after.is_none() {
            f.write_str(", unless it has usage")?;
        }
        self.differences().into_iter().try_for_each(|(field, old, new)| write!(f, "\n    {field}: {old} -> {new}"))?;
        self.removed_tiers.iter().try_for_each(|removed| write!(f, "\n    {removed}"))
    }
}

/// Deletions come last, in the reverse order of kinds, since they cannot be wholly undone.
pub fn plan(api: &Api, source: &Source, prune: bool) -> Result<Vec<Change>> {
    if let Some(name) = source.sections.keys().find(|name| Kind::ALL.iter().all(|kind| kind.section() != *name)) {
        return Err(
            source.error(&[name], format!("{name:?} is not a section; they are {:?}", Kind::ALL.map(Kind::section)))
        );
    }
    let mut changes = Vec::new();
    let mut deletions = Vec::new();
    for kind in Kind::ALL {
        let section = kind.section();
        let items = match (source.sections.get(section), kind) {
            (None, _) => continue,
            (Some(limit), Kind::Default) => std::slice::from_ref(limit),
            (Some(Value::Array(items)), _) => items,
            _ => return Err(source.error(&[section], format!("{section} must be a list; write [] for none"))),
        };
        let stored = kind
            .fetch(api)?
            .ok_or_else(|| source.error(&[section], format!("forbidden: this token may not manage {section}")))?;
        let mut stored: BTreeMap<_, _> = stored.into_iter().map(|item| (kind.name_of(&item), item)).collect();
        let parents = parents(api, source, kind, prune)?;
        let mut seen = BTreeSet::new();
        for (index, item) in items.iter().enumerate() {
            let fault = |message: String| {
                // The line of the field that the message names first, or else the item's.
                let fields =
                    item.as_object().into_iter().flat_map(|fields| fields.keys()).filter(|field| field.len() > 2);
                let field =
                    fields.filter_map(|field| Some((message.find(field)?, field))).min().map(|(_, field)| field);
                source.error(&[section, &index.to_string(), field.map_or("", String::as_str)], message)
            };
            let after = kind.normalised(item).map_err(|error| fault(error.to_string()))?;
            let name = kind.name_of(&after);
            if !seen.insert(name.clone()) {
                return Err(fault(format!("{name:?} is in {section} twice")));
            }
            if let Some((field, names)) = parents
                .as_ref()
                .filter(|(field, names)| after[field].as_str().is_some_and(|name| !names.contains(name)))
            {
                return Err(fault(format!("its {field} {} is not one of {names:?}", after[field])));
            }
            let before = stored.remove(&name);
            let removed_tiers = before.as_ref().map_or(Ok(Vec::new()), |before| tiers::removed(api, before, &after))?;
            let mut change = Change { kind, before, after: Some(after), index: Some(index), removed_tiers };
            let changed = change.differences().into_iter();
            if let Some(field) =
                changed.filter_map(|(name, ..)| kind.message().get_field_by_name(name)).find(options::is_immutable)
            {
                return Err(fault(mask::unchangeable(&field).message));
            }
            // The server's default for this is a setting of its own.
            if let (Some(before), Some(after)) = (&change.before, &mut change.after)
                && after.get("refund_window_seconds").is_some_and(Value::is_null)
            {
                after["refund_window_seconds"] = before["refund_window_seconds"].clone();
            }
            if change.before.is_none() || !change.differences().is_empty() {
                changes.push(change);
            }
        }
        let deletion = |item| Change { kind, before: Some(item), after: None, index: None, removed_tiers: Vec::new() };
        deletions.extend(stored.into_values().filter(|_| prune).map(deletion));
    }
    changes.extend(deletions.into_iter().rev());
    Ok(changes)
}

/// For a kind that names another thing: that field, and the names that will exist.
fn parents(api: &Api, source: &Source, kind: Kind, prune: bool) -> Result<Option<(&'static str, BTreeSet<String>)>> {
    let (field, parent) = match kind {
        Kind::Override => ("plan", Kind::Plan),
        Kind::User => ("tier", Kind::Tier),
        _ => return Ok(None),
    };
    let wanted = source.sections.get(parent.section()).and_then(Value::as_array);
    let kept = if prune && wanted.is_some() { Vec::new() } else { parent.fetch(api)?.unwrap_or_default() };
    Ok(Some((field, kept.iter().chain(wanted.into_iter().flatten()).map(|item| parent.name_of(item)).collect())))
}
