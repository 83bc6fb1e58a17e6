//! Changes to the configuration.

use std::time::Duration;

use sea_orm::{ActiveModelTrait, ColumnTrait, EntityTrait, IntoActiveModel, PaginatorTrait, QueryFilter};
use serde_json::json;
use snug_api::principal::Principal;
use snug_api::{Audit, Code, Editor, Error, Etag, Result};
use snug_bucket::Limits;
use snug_proto::platform_limiter as proto;
use snug_sql::{Change, ChangeLog, Follower};

use super::mirror::{EVERYTHING, USER};
use super::names::RuleNames;
use super::rows::{DEFAULT, find_rule, rule, user};
use super::{Catalog, Tables, not_found};
use crate::config::Config;
use crate::messages::default_tier;
use crate::rules::{Assignment, Kind, Rule, default_etag};

const MAX_RULES_OF_A_KIND: usize = 10_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Write {
    Create,
    Replace,
}

impl Write {
    pub(super) fn expects(self, exists: bool, what: &str, id: &str) -> Result<()> {
        match (self, exists) {
            (Self::Create, true) => Err(already_exists(what, id)),
            (Self::Replace, false) => Err(not_found(what, id)),
            _ => Ok(()),
        }
    }

    async fn store<A: ActiveModelTrait>(self, Change { transaction, .. }: &Change, row: A) -> Result<()> {
        Ok(match self {
            Self::Create => A::Entity::insert(row).exec_without_returning(transaction).await.map(drop),
            Self::Replace => A::Entity::update(row.reset_all()).exec_without_returning(transaction).await.map(drop),
        }?)
    }
}

fn already_exists(what: &str, id: &str) -> Error {
    Code::AlreadyExists.because(format!("the {what} {id:?} already exists"))
}

/// Refuses one rule too many, and a second spelling of a pattern.
pub(super) fn check_rule_fits(names: &RuleNames, write: Write, rule: &Rule) -> Result<()> {
    let kind = rule.kind.name();
    let pattern = rule.pattern.as_ref().filter(|_| rule.kind == Kind::Endpoint);
    if let Some(other) = pattern.and_then(|pattern| names.endpoint_with(pattern))
        && other.id != rule.id
    {
        return Err(already_exists(kind, &other.name));
    }
    if write == Write::Create && names.count(rule.kind) >= MAX_RULES_OF_A_KIND {
        return Err(Error::invalid(format!("there are {MAX_RULES_OF_A_KIND} {kind}s already, which is the limit")));
    }
    Ok(())
}

/// Refuses the deletion of a tier that has users.
pub(super) fn check_unused(tier: &str, users: u64) -> Result<()> {
    if users == 0 {
        return Ok(());
    }
    Err(Code::TierInUse.because(format!("the tier {tier:?} is assigned to {users} user(s); move them first")))
}

pub(super) fn no_such_tier(tier: &str) -> Error {
    Error::invalid(format!("there is no tier {tier:?}"))
}

/// The default tier's row marks a database as seeded, so a tier that was deleted stays deleted.
pub(super) async fn seed(log: &ChangeLog<Tables>, config: &Config) -> Result<()> {
    let change = log.begin().await?;
    if find_rule(&change, DEFAULT, "").await?.is_some() {
        return Ok(());
    }
    let tiers = config
        .seed_tiers
        .iter()
        .map(|(name, limits)| rule::Model::new(Kind::Tier.name(), name, name, Some(*limits), change.at));
    for row in tiers.chain([rule::Model::new(DEFAULT, "", "", None, change.at)]) {
        row.into_active_model().insert(&change.transaction).await?;
    }
    log.commit(change, EVERYTHING).await
}

/// As the API has it, for the audit trail. A row that cannot be read can still be replaced or deleted.
fn rule_shown(row: rule::Model, kind: Kind) -> Option<serde_json::Value> {
    let rule = &row.into_rule(kind).ok()?;
    Some(match kind {
        Kind::Tier => json!(proto::Tier::from(rule)),
        Kind::Module => json!(proto::ModuleRule::from(rule)),
        Kind::Endpoint => json!(proto::EndpointRule::from(rule)),
    })
}

fn user_shown(row: user::Model) -> Option<proto::User> {
    Some((&Assignment::try_from(row).ok()?).into())
}

impl Catalog {
    pub async fn set_default(&self, admin: &Editor, limits: Limits) -> Result<()> {
        let change = self.log.begin().await?;
        let before = find_rule(&change, DEFAULT, "").await?;
        let before = before.as_ref().map(|row| self.mirror.default_of(row));
        admin.check("the default tier", before.map(default_etag))?;
        let row = rule::Model::new(DEFAULT, "", "", Some(limits), change.at);
        Write::Replace.store(&change, row.into_active_model()).await?;
        self.commit(change, admin, (DEFAULT, ""), before.map(default_tier), Some(default_tier(limits))).await
    }

    pub async fn put_rule(&self, admin: &Editor, write: Write, rule: Rule) -> Result<Rule> {
        let change = self.log.begin().await?;
        let kind = rule.kind.name();
        let before = find_rule(&change, kind, &rule.id).await?;
        write.expects(before.is_some(), kind, &rule.id)?;
        admin.check(format_args!("the {kind} {:?}", rule.id), before.as_ref().map(|row| Etag::of(&row.updated_at)))?;
        let mut names = self.names.lock().await;
        names.catch_up(&self.log, &change).await?;
        check_rule_fits(&names, write, &rule)?;
        drop(names);

        let mut row = rule::Model::new(kind, &rule.id, &rule.name, Some(rule.limits), change.at);
        row.always_applies = rule.always;
        row.created_at = before.as_ref().map_or(change.at, |before| before.created_at);
        write.store(&change, row.clone().into_active_model()).await?;
        let [before, after] = [before, Some(row.clone())].map(|row| rule_shown(row?, rule.kind));
        self.commit(change, admin, (kind, &rule.id), before, after).await?;
        row.into_rule(rule.kind)
    }

    pub async fn delete_rule(&self, admin: &Editor, kind: Kind, id: &str) -> Result<()> {
        let change = self.log.begin().await?;
        let before = find_rule(&change, kind.name(), id).await?.ok_or_else(|| not_found(kind.name(), id))?;
        admin.check(format_args!("the {} {id:?}", kind.name()), Some(Etag::of(&before.updated_at)))?;
        if kind == Kind::Tier {
            check_unused(id, user::Entity::find().filter(user::Column::Tier.eq(id)).count(&change.transaction).await?)?;
        }
        before.clone().into_active_model().delete(&change.transaction).await?;
        self.commit(change, admin, (kind.name(), id), rule_shown(before, kind), None).await
    }

    pub async fn put_user(&self, admin: &Editor, write: Write, mut user: Assignment) -> Result<Assignment> {
        let change = self.log.begin().await?;
        let before = user::Entity::find_by_id(&user.principal_id).one(&change.transaction).await?;
        write.expects(before.is_some(), USER, &user.principal_id)?;
        let current = before.as_ref().map(|row| Etag::of(&row.updated_at));
        admin.check(format_args!("the user {:?}", user.principal_id), current)?;
        if let Some(tier) = &user.tier
            && find_rule(&change, Kind::Tier.name(), tier).await?.is_none()
        {
            return Err(no_such_tier(tier));
        }

        user.created_at = before.as_ref().map_or(change.at, |before| before.created_at);
        user.updated_at = change.at;
        let row = user::Model::new(&mut user, before.as_ref())?;
        write.store(&change, row.into_active_model()).await?;
        self.commit(change, admin, (USER, &user.principal_id), before.and_then(user_shown), Some((&user).into()))
            .await?;
        Ok(user)
    }

    pub async fn delete_user(&self, admin: &Editor, id: &str) -> Result<()> {
        let change = self.log.begin().await?;
        let before = user::Entity::find_by_id(id).one(&change.transaction).await?.ok_or_else(|| not_found(USER, id))?;
        admin.check(format_args!("the user {id:?}"), Some(Etag::of(&before.updated_at)))?;
        before.clone().into_active_model().delete(&change.transaction).await?;
        let touch = rule::Entity::update_many().col_expr(rule::Column::UpdatedAt, change.at.into());
        touch.filter(rule::Column::Kind.eq(DEFAULT)).exec(&change.transaction).await?;
        self.commit(change, admin, (USER, id), user_shown(before), None).await
    }

    pub async fn clear_cache(&self, admin: &Principal) -> Result<()> {
        self.commit::<()>(self.log.begin().await?, admin, (EVERYTHING, ""), None, None).await?;
        // A very large configuration finishes loading in the background.
        tokio::time::timeout(Duration::from_secs(1), self.mirror.reload()).await.unwrap_or(Ok(()))
    }

    async fn commit<T: serde::Serialize>(
        &self,
        change: Change,
        admin: &Principal,
        (kind, id): (&str, &str),
        before: Option<T>,
        after: Option<T>,
    ) -> Result<()> {
        let key = format!("{kind} {id}");
        let audit = Audit::new(admin, format!("rate-limit {kind}"), if id.is_empty() { kind } else { id })
            .change(before, after);
        change.audit(if kind == USER { audit.about(id) } else { audit }).await?;
        self.log.commit(change, &key).await?;
        // The change is stored. If it cannot be read back now, the next poll brings it.
        let _ = self.mirror.changed(&key).await;
        Ok(())
    }
}
