//! Tries changes on a copy of an owner's plans, by the rules that a write meets.

use std::collections::HashMap;

use snug_api::Result;
use snug_api::dry_run::check_one_thing;
use snug_api::principal::Principal;
use snug_proto::throttle as proto;

use super::load::{self, not_found};
use super::plans::Plans;
use crate::config::Config;
use crate::overrides::{Choice, Entry, Overrides, check_pattern};
use crate::plan::{Definition, Plan};

pub struct DryRun<'a> {
    store: &'a Plans,
    caller: &'a Principal,
    config: &'a Config,
    /// The stored plans that no change has named, whose overrides need no reading.
    untouched: HashMap<String, Plan>,
    drafts: HashMap<String, Draft>,
}

/// A plan as the changes so far would leave it.
struct Draft {
    definition: Definition,
    overrides: Overrides,
}

impl Plans {
    pub async fn dry_run<'a>(&'a self, caller: &'a Principal, config: &'a Config) -> Result<DryRun<'a>> {
        let untouched = self.owned_by(&caller.owner).await?.into_iter().map(|plan| (plan.id.clone(), plan)).collect();
        Ok(DryRun { store: self, caller, config, untouched, drafts: HashMap::new() })
    }
}

impl DryRun<'_> {
    pub async fn make(&mut self, proto::Change { delete, plan, entry, plan_id }: proto::Change) -> Result<()> {
        check_one_thing(&[plan.is_some(), entry.is_some()])?;
        self.read(plan.as_ref().map_or(&plan_id, |plan| &plan.id)).await?;
        match plan {
            Some(plan) if delete => self.drafts.remove(&plan.id).map(drop).ok_or_else(|| not_found(&plan.id)),
            Some(plan) => self.put_plan(plan),
            None => {
                let entry = entry.unwrap_or_default();
                let subject = entry.subject.clone();
                check_pattern(&subject)?;
                self.set_override(&plan_id, &subject, (!delete).then(|| Choice::new(entry)).transpose()?)
            }
        }
    }

    async fn read(&mut self, id: &str) -> Result<()> {
        let Some(plan) = self.untouched.remove(id) else { return Ok(()) };
        let overrides = load::overrides(self.store.sql.reader(), &plan, None).await?;
        self.drafts.insert(plan.id, Draft { definition: plan.definition, overrides });
        Ok(())
    }

    fn put_plan(&mut self, plan: proto::Plan) -> Result<()> {
        let id = plan.id.clone();
        if let Some(draft) = self.drafts.get_mut(&id) {
            let definition = Definition::new(plan, self.config)?.set_by(self.caller, Some(&draft.definition))?;
            draft.overrides.check_unused(&draft.definition.tiers_missing_from(&definition))?;
            draft.definition = definition;
        } else {
            let definition = Definition::first(self.caller, plan, self.config)?;
            self.store.check_count((self.untouched.len() + self.drafts.len()) as u64)?;
            self.drafts.insert(id, Draft { definition, overrides: Overrides::default() });
        }
        Ok(())
    }

    fn set_override(&mut self, id: &str, subject: &str, choice: Option<Choice>) -> Result<()> {
        let Draft { definition, overrides } = self.drafts.get_mut(id).ok_or_else(|| not_found(id))?;
        overrides.check_change(subject, choice.as_ref(), &definition.tiers)?;
        overrides.set(subject, Entry { choice, changed_at: 0 });
        Ok(())
    }
}
