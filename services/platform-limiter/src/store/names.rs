//! What a writer must know of all the other rules. The mirror can lag; this is brought up to date under the write lock,
//! from the changes since its last use, so a write does not slow with the number of rules.

use std::collections::HashMap;

use sea_orm::{ConnectionTrait, EntityTrait};
use snug_api::Result;
use snug_base::time::Micros;
use snug_sql::{Change, ChangeLog};

use super::Tables;
use super::mirror::EVERYTHING;
use super::rows::{find_rule, rule};
use crate::pattern::Pattern;
use crate::rules::Kind;

/// Further behind than this, it reads every rule again.
const CHANGES_FOLLOWED: u32 = 32;

#[derive(Default)]
pub struct RuleNames {
    /// The time of the last change that it holds.
    as_of: Option<Micros>,
    /// For each kind, the rules' patterns by their ids.
    by_id: [HashMap<String, Option<Pattern>>; 3],
    endpoints: HashMap<Pattern, Endpoint>,
}

pub struct Endpoint {
    pub id: String,
    pub name: String,
}

impl RuleNames {
    pub async fn read(on: &impl ConnectionTrait) -> Result<Self> {
        let mut names = Self::default();
        for row in rule::Entity::find().all(on).await? {
            let Some(kind) = Kind::named(&row.kind) else { continue };
            names.set(kind, &row.id, Some(row.name));
        }
        Ok(names)
    }

    pub fn has(&self, kind: Kind, id: &str) -> bool {
        self.by_id[kind as usize].contains_key(id)
    }

    pub fn count(&self, kind: Kind) -> usize {
        self.by_id[kind as usize].len()
    }

    pub fn endpoint_with(&self, pattern: &Pattern) -> Option<&Endpoint> {
        self.endpoints.get(pattern)
    }

    pub async fn catch_up(&mut self, log: &ChangeLog<Tables>, change: &Change) -> Result<()> {
        let latest = log.latest(change, CHANGES_FOLLOWED).await?;
        let missed = latest.iter().position(|entry| Some(entry.at) == self.as_of).map(|known| &latest[..known]);
        if let Some(missed) = missed.filter(|missed| missed.iter().all(|entry| !entry.key.starts_with(EVERYTHING))) {
            for entry in missed {
                let (kind, id) = entry.key.split_once(' ').unwrap_or_default();
                let Some(kind) = Kind::named(kind) else { continue };
                self.set(kind, id, find_rule(change, kind.name(), id).await?.map(|row| row.name));
            }
        } else {
            *self = Self::read(&change.transaction).await?;
        }
        self.as_of = latest.first().map(|entry| entry.at);
        Ok(())
    }

    pub fn set(&mut self, kind: Kind, id: &str, name: Option<String>) {
        // Another rule may have taken its old pattern since.
        if let Some(Some(old)) = self.by_id[kind as usize].remove(id)
            && self.endpoints.get(&old).is_some_and(|endpoint| endpoint.id == id)
        {
            self.endpoints.remove(&old);
        }
        let Some(name) = name else { return };
        let pattern = (kind == Kind::Endpoint).then(|| Pattern::new(&name).ok()).flatten();
        self.endpoints.extend(pattern.clone().map(|pattern| (pattern, Endpoint { id: id.into(), name })));
        self.by_id[kind as usize].insert(id.into(), pattern);
    }
}
