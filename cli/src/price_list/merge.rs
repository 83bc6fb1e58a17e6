//! Puts a list's rules among those that a price already has.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::amount::{self, Markup};
use super::dimensions::{KIND, Kind, MODEL, Request, When, imported_model};
use super::list::List;
use super::rules::{self, Scope};

const PER_UNIT: &str = "per_unit";

/// As the API has it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Rule {
    pub when: When,
    #[serde(flatten)]
    rate: Map<String, Value>,
}

impl Rule {
    /// For a person.
    fn figure(&self) -> String {
        self.rate
            .get(PER_UNIT)
            .and_then(amount::read)
            .map_or("steps".into(), |price| price.normalized().to_plain_string())
    }
}

/// A rule that is added has no `before`, and one that is removed has no `after`.
#[derive(Serialize)]
pub struct Difference {
    pub when: When,
    pub before: Option<String>,
    pub after: Option<String>,
}

pub struct Merged {
    pub rules: Vec<Rule>,
    /// By model.
    pub differences: Vec<Difference>,
}

/// With `prune`, the models that were not chosen lose their rules.
pub fn merge(stored: Vec<Rule>, list: &List, markup: &Markup, prune: bool) -> Merged {
    let is_kept = |rule: &Rule| {
        let Some(name) = imported_model(&rule.when) else { return true };
        let Some(model) = list.models.get(name) else { return !prune || list.chosen.contains(name) };
        // It fills a gap in the list.
        let kind = rule.when.get(KIND).and_then(|name| Kind::named(name));
        kind.is_some_and(|kind| model.price(kind, Request::named(&rule.when).unwrap_or(Request::PLAIN)).is_none())
    };
    let (mut merged, replaced): (Vec<_>, Vec<_>) = stored.into_iter().partition(is_kept);
    let mut replaced: HashMap<_, _> = replaced.into_iter().map(|rule| (rule.when.clone(), rule.figure())).collect();
    let general = merged.iter().filter(|rule| !rule.when.contains_key(MODEL));
    let general: Vec<_> = general.filter_map(|rule| Scope::of(&rule.when)).collect();

    let mut differences = Vec::new();
    for (when, price) in list.models.iter().flat_map(|(name, model)| rules::of(name, model, &general)) {
        let (before, per_unit) = (replaced.remove(&when), markup.added_to(price));
        if before.as_ref() != Some(&per_unit) {
            differences.push(Difference { when: when.clone(), before, after: Some(per_unit.clone()) });
        }
        merged.push(Rule { when, rate: Map::from_iter([(PER_UNIT.into(), per_unit.into())]) });
    }
    differences.extend(replaced.into_iter().map(|(when, before)| Difference {
        when,
        before: Some(before),
        after: None,
    }));
    differences.sort_by_cached_key(|it| (it.when.get(MODEL).cloned(), it.when.len(), it.when.clone()));
    Merged { rules: merged, differences }
}
