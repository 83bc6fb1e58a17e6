//! The configuration: tiers, module and endpoint rules, and users' assignments.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use snug_bucket::{Limits, Policy};
use snug_runtime::time::Micros;
use snug_runtime::{Error, Result};

use crate::pattern::{Index, Pattern};
use crate::principal::Metered;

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
    pub created_at: Micros,
    pub updated_at: Micros,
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

#[derive(Clone)]
pub struct CustomLimit {
    pub endpoint: String,
    pub pattern: Pattern,
    pub limits: Limits,
}

pub struct Rules {
    /// Its time also moves when an assignment is deleted, so that the time of a principal's limits never goes back.
    pub default: Policy,
    pub users: HashMap<String, Arc<Assignment>>,
    by_id: [HashMap<String, Arc<Rule>>; 3],
    /// Built on first use, so that a run of changes pays for it once.
    overrides: OnceLock<Index<Arc<Rule>>>,
}

impl Rules {
    pub fn new(default: Policy) -> Self {
        Self { default, users: HashMap::new(), by_id: Default::default(), overrides: OnceLock::new() }
    }

    pub fn of(&self, kind: Kind) -> &HashMap<String, Arc<Rule>> {
        &self.by_id[kind as usize]
    }

    pub fn assignment_of(&self, principal: &Metered) -> Option<&Assignment> {
        self.users.get(principal.assignable_id()?).map(|user| &**user)
    }

    pub fn set(&mut self, kind: Kind, id: String, rule: Option<Rule>) {
        match rule {
            Some(rule) => self.by_id[kind as usize].insert(id, Arc::new(rule)),
            None => self.by_id[kind as usize].remove(&id),
        };
        self.overrides.take();
    }

    pub fn overrides(&self) -> &Index<Arc<Rule>> {
        self.overrides.get_or_init(|| {
            let mut index = Index::default();
            for rule in self.by_id.iter().flat_map(HashMap::values) {
                rule.pattern.iter().for_each(|pattern| index.insert(pattern, rule.clone()));
            }
            index
        })
    }
}
