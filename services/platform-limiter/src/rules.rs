//! The configuration: tiers, module and endpoint rules, and users' assignments.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use snug_api::{Error, Etag, ListCache, Result};
use snug_base::time::Micros;
use snug_bucket::{Limits, Policy};

use crate::custom::CustomLimit;
use crate::index::Index;
use crate::pattern::Pattern;
use crate::principal::Metered;
use crate::strictness::by_strictness;
use crate::target::Target;

const MAX_NAME_BYTES: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    Tier,
    Module,
    Endpoint,
}

impl Kind {
    /// As SQL and messages name it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Tier => "tier",
            Self::Module => "module",
            Self::Endpoint => "endpoint",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        [Self::Tier, Self::Module, Self::Endpoint].into_iter().find(|kind| kind.name() == name)
    }

    /// Checks a rule's name, and returns the paths that it stands for. A tier stands for none.
    pub fn pattern(self, name: &str) -> Result<Option<Pattern>> {
        let plain = name.len() <= MAX_NAME_BYTES
            && name.starts_with(|c: char| c.is_alphanumeric() || c == '_')
            && name.chars().all(|c| c.is_alphanumeric() || "._-".contains(c));
        match self {
            Self::Endpoint => Pattern::new(name).map(Some),
            Self::Module if plain => Pattern::new(&format!("/api/v1/{name}/**")).map(Some),
            Self::Tier if plain => Ok(None),
            _ => Err(Error::invalid(format!(
                "a {}'s name must be 1 to {MAX_NAME_BYTES} letters, digits, '.', '_' and '-', not {name:?}",
                self.name()
            ))),
        }
    }
}

/// A tier, a module rule or an endpoint rule.
#[derive(Clone)]
pub struct Rule {
    pub kind: Kind,
    pub id: String,
    pub name: String,
    pub pattern: Option<Pattern>,
    pub limits: Limits,
    pub always: bool,
    pub created_at: Micros,
    pub updated_at: Micros,
}

impl Rule {
    pub fn applies_under(&self, tier: Limits) -> bool {
        self.always || by_strictness(self.limits, tier).is_lt()
    }
}

#[derive(Clone)]
pub struct Assignment {
    pub principal_id: String,
    pub tier: Option<String>,
    pub bypass: bool,
    pub custom_limits: Vec<CustomLimit>,
    pub created_at: Micros,
    pub updated_at: Micros,
}

pub struct Rules {
    /// Its time also moves when an assignment is deleted, so that the time of a principal's limits never goes back.
    pub default: Policy,
    pub lists: Lists,
    users: HashMap<String, Arc<Assignment>>,
    by_id: [HashMap<String, Arc<Rule>>; 3],
    by_pattern: Index<Arc<Rule>>,
}

/// Each is replaced when its collection changes.
#[derive(Default)]
pub struct Lists {
    pub rules: [ListCache<Arc<Rule>>; 3],
    pub users: ListCache<Arc<Assignment>>,
    pub bypassing_users: ListCache<Arc<Assignment>>,
}

/// It is of the limit, since the default tier's time moves without an edit.
pub fn default_etag(limits: Limits) -> Etag {
    Etag::of(&(limits.max_requests(), limits.window_seconds()))
}

impl Rules {
    pub fn new(default: Policy) -> Self {
        Self {
            default,
            lists: Lists::default(),
            users: HashMap::new(),
            by_id: Default::default(),
            by_pattern: Index::default(),
        }
    }

    pub fn of(&self, kind: Kind) -> &HashMap<String, Arc<Rule>> {
        &self.by_id[kind as usize]
    }

    pub fn users(&self) -> &HashMap<String, Arc<Assignment>> {
        &self.users
    }

    pub fn set_user(&mut self, id: String, user: Option<Assignment>) {
        (self.lists.users, self.lists.bypassing_users) = Default::default();
        match user {
            Some(user) => self.users.insert(id, Arc::new(user)),
            None => self.users.remove(&id),
        };
    }

    pub fn assignment_of(&self, principal: &Metered) -> Option<&Assignment> {
        self.users.get(principal.assignable_id()?).map(|user| &**user)
    }

    pub fn set(&mut self, kind: Kind, id: String, rule: Option<Rule>) {
        self.lists.rules[kind as usize] = ListCache::default();
        if let Some(old) = self.by_id[kind as usize].remove(&id)
            && let Some(pattern) = &old.pattern
        {
            self.by_pattern.edit(&pattern.segments, |rules| rules.retain(|other| !Arc::ptr_eq(other, &old)));
        }
        let Some(rule) = rule.map(Arc::new) else { return };
        if let Some(pattern) = &rule.pattern {
            self.by_pattern.edit(&pattern.segments, |rules| rules.push(rule.clone()));
        }
        self.by_id[kind as usize].insert(id, rule);
    }

    /// The module and endpoint rules that the request might meet on any server, oldest first.
    pub fn matching(&self, target: &Target) -> Vec<&Rule> {
        let mut found: Vec<&Rule> = Vec::new();
        if self.by_pattern.is_empty() {
            return found;
        }
        for reading in target.path.readings() {
            self.by_pattern.each_match(&reading, |rule| found.push(rule));
        }
        found.retain(|rule| rule.pattern.as_ref().is_some_and(|pattern| pattern.methods.contains(target.method)));
        found.sort_unstable_by_key(|&rule| (rule.created_at, &rule.name));
        found.dedup_by(|a, b| std::ptr::eq(*a, *b));
        found
    }

    /// The tiers under which a rule does nothing, in order, with `default` for the default tier.
    pub fn ignoring(&self, rule: &Rule) -> Vec<String> {
        let named = self.of(Kind::Tier).values().map(|tier| (tier.name.as_str(), tier.limits));
        let tiers = named.chain([("default", self.default.limits)]);
        let names: BTreeSet<_> = tiers.filter(|&(_, tier)| !rule.applies_under(tier)).map(|(name, _)| name).collect();
        names.into_iter().map(Into::into).collect()
    }
}
