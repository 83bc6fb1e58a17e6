//! A file in LiteLLM's format, and the models that are chosen from it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Result, ensure};
use glob::Pattern;
use serde_json::{Map, Value};

use super::entry::Entry;
use super::gaps::{Gap, Gaps};
use super::model::Model;
use crate::yaml::Document;

const NOT_MODELS: [&str; 2] = ["sample_spec", "fallback_generalizations"];
/// An adapter reads its responses, which name a model without the prefix that the list gives it.
const GEMINI: &str = "gemini";
/// That of a dimension's value.
const MAX_NAME_BYTES: usize = 128;

#[derive(clap::Args)]
pub struct Choice {
    /// Only the models whose names match, such as 'gpt-*', and their dated versions (repeatable)
    #[arg(long = "model", value_name = "GLOB")]
    models: Vec<Pattern>,
    /// Only this litellm_provider's models, also under their names without its prefix (repeatable)
    #[arg(long = "provider", value_name = "NAME")]
    providers: Vec<String>,
    /// Not the models whose names match (repeatable)
    #[arg(long = "exclude", value_name = "GLOB")]
    excluded: Vec<Pattern>,
    /// Also import the models whose prices are all 0
    #[arg(long)]
    allow_free: bool,
}

#[derive(Default)]
pub struct List {
    /// With those that could not be imported.
    pub chosen: BTreeSet<String>,
    pub models: BTreeMap<String, Model>,
    pub gaps: Gaps,
}

impl List {
    pub fn read(path: &Path, choice: &Choice) -> Result<Self> {
        let file = Document::read(path)?;
        let entries = file.value.as_object().filter(|entries| entries.values().any(Value::is_object));
        let entries =
            entries.ok_or_else(|| file.error(&[], "the file must be LiteLLM's list, with an entry for each model"))?;
        let mut list = Self::default();
        for (name, entry) in choice.of(entries)? {
            list.add(name, entry, choice.allow_free);
        }
        Ok(list)
    }

    fn add(&mut self, name: &str, entry: &Value, allow_free: bool) {
        let mut note = |gap| _ = self.gaps.entry(gap).or_default().insert(name.to_owned());
        self.chosen.insert(name.to_owned());
        if snug_api::text::name("model", name, MAX_NAME_BYTES).is_err() {
            return note(Gap::Unreadable("its name".into()));
        }
        let Some(entry) = entry.as_object().map(Entry) else { return note(Gap::Unreadable("its entry".into())) };
        entry.left_out().for_each(|key| note(Gap::LeftOut(key.into())));
        match entry.model(allow_free) {
            Ok(model) => {
                model.gaps().into_iter().for_each(note);
                self.models.insert(name.to_owned(), model);
            }
            Err(gap) => note(gap),
        }
    }
}

impl Choice {
    /// Entries by the names that events give them. A filter that matches nothing is likely a typo.
    fn of<'a>(&self, entries: &'a Map<String, Value>) -> Result<BTreeMap<&'a str, &'a Value>> {
        let resolved =
            |entry: &'a Value| entry["alias_of"].as_str().and_then(|name| entries.get(name)).unwrap_or(entry);
        let is_of = |entry: &Value, provider: &String| entry["litellm_provider"] == **provider;
        let listed = entries.iter().filter(|(name, _)| !NOT_MODELS.contains(&name.as_str()));
        let mut chosen: BTreeMap<_, _> = listed.map(|(name, entry)| (name.as_str(), resolved(entry))).collect();

        for provider in &self.providers {
            ensure!(chosen.values().any(|entry| is_of(entry, provider)), "the list has no provider {provider:?}");
        }
        chosen.retain(|_, entry| self.providers.is_empty() || self.providers.iter().any(|it| is_of(entry, it)));
        for provider in self.providers.iter().map(String::as_str).chain([GEMINI]) {
            for (name, entry) in chosen.clone() {
                if let Some(bare) = name.strip_prefix(provider).and_then(|rest| rest.strip_prefix('/')) {
                    chosen.entry(bare).or_insert(entry);
                }
            }
        }

        for pattern in &self.models {
            ensure!(chosen.keys().any(|name| pattern.matches(name)), "no model matches {:?}", pattern.as_str());
        }
        let matches = |patterns: &[Pattern], name: &str| patterns.iter().any(|pattern| pattern.matches(name));
        // A request for an alias is answered under a dated name, which needs a price too.
        let is_named = |name: &str| matches(&self.models, name) || matches(&self.models, undated(name));
        chosen.retain(|name, _| (self.models.is_empty() || is_named(name)) && !matches(&self.excluded, name));
        Ok(chosen)
    }
}

/// Without an ending such as `-2025-08-07`, `-20250929`, `-0613` or `-001`.
fn undated(name: &str) -> &str {
    let is_version = |rest: &str| {
        let first = rest.split('-').next().unwrap_or_default();
        first.len() >= 3 && rest.chars().all(|character| character.is_ascii_digit() || character == '-')
    };
    name.match_indices('-').find(|(at, _)| is_version(&name[at + 1..])).map_or(name, |(at, _)| &name[..at])
}
