//! Tries changes on a copy of the configuration, by the rules that a write meets.

use std::collections::HashMap;

use sea_orm::EntityTrait;
use snug_api::dry_run::check_one_thing;
use snug_api::{Error, Result};
use snug_bucket::Limits;
use snug_proto::platform_limiter as proto;

use super::mirror::USER;
use super::names::RuleNames;
use super::rows::user;
use super::writes::{Write, check_rule_fits, check_unused, no_such_tier};
use super::{Catalog, not_found};
use crate::messages::RuleMessage;
use crate::principal::Metered;
use crate::rules::{Assignment, Kind};

pub struct DryRun {
    rules: RuleNames,
    tiers_by_user: HashMap<String, Option<String>>,
}

impl Catalog {
    pub async fn dry_run(&self) -> Result<DryRun> {
        let users = user::Entity::find().all(self.sql.reader()).await?;
        let tiers_by_user = users.into_iter().map(|row| (row.principal_id, row.tier)).collect();
        Ok(DryRun { rules: RuleNames::read(self.sql.reader()).await?, tiers_by_user })
    }
}

impl DryRun {
    pub fn make(&mut self, change: proto::Change) -> Result<()> {
        let proto::Change { delete, default_tier, tier, module, endpoint, user } = change;
        check_one_thing(&[
            default_tier.is_some(),
            tier.is_some(),
            module.is_some(),
            endpoint.is_some(),
            user.is_some(),
        ])?;
        match (tier, module, endpoint, user) {
            (Some(tier), ..) => self.change_rule(tier.name.clone(), (!delete).then_some(tier)),
            (_, Some(rule), ..) => self.change_rule(rule.module.clone(), (!delete).then_some(rule)),
            (.., Some(rule), _) => self.change_rule(rule.id.clone(), (!delete).then_some(rule)),
            (.., Some(user)) if delete => {
                let id = Metered::from_id(user.principal_id)?.id;
                self.tiers_by_user.remove(&id).map(drop).ok_or_else(|| not_found(USER, &id))
            }
            (.., Some(user)) => self.put_user(user.try_into()?),
            _ if delete => Err(Error::invalid("the default tier cannot be deleted")),
            _ => {
                let limit = default_tier.unwrap_or_default();
                Limits::new(limit.max_requests, limit.window_seconds).map(drop)
            }
        }
    }

    /// `None` deletes it.
    fn change_rule<M: RuleMessage>(&mut self, id: String, message: Option<M>) -> Result<()> {
        let (kind, exists) = (M::KIND, self.rules.has(M::KIND, &id));
        let is_new = message.is_some() && if kind == Kind::Endpoint { id.is_empty() } else { !exists };
        let write = if is_new { Write::Create } else { Write::Replace };
        write.expects(exists, kind.name(), &id)?;
        if let Some(message) = message {
            let rule = message.into_rule((!is_new).then_some(id))?;
            check_rule_fits(&self.rules, write, &rule)?;
            self.rules.set(kind, &rule.id, Some(rule.name));
            return Ok(());
        }
        if kind == Kind::Tier {
            check_unused(&id, self.tiers_by_user.values().flatten().filter(|&tier| *tier == id).count() as u64)?;
        }
        self.rules.set(kind, &id, None);
        Ok(())
    }

    fn put_user(&mut self, Assignment { principal_id, tier, .. }: Assignment) -> Result<()> {
        if let Some(tier) = tier.as_ref().filter(|tier| !self.rules.has(Kind::Tier, tier)) {
            return Err(no_such_tier(tier));
        }
        self.tiers_by_user.insert(principal_id, tier);
        Ok(())
    }
}
