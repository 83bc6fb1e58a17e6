//! Changes to the configuration.

use std::time::Duration;

use sea_orm::{ActiveModelTrait, ColumnTrait, EntityTrait, IntoActiveModel, PaginatorTrait, QueryFilter};
use snug_bucket::Limits;
use snug_runtime::auth::Principal;
use snug_runtime::sql::{Change, ChangeLog, Follower};
use snug_runtime::{Code, Error, Result};

use super::mirror::{EVERYTHING, USER};
use super::rows::{DEFAULT, find_rule, rule, user};
use super::{Catalog, Tables, not_found};
use crate::config::Config;
use crate::rules::{Assignment, Kind, Rule};

const MAX_RULES_OF_A_KIND: usize = 10_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Write {
    Create,
    Replace,
}

impl Write {
    fn expects(self, exists: bool, what: &str, id: &str) -> Result<()> {
        match (self, exists) {
            (Self::Create, true) => Err(already_exists(what, id)),
            (Self::Replace, false) => Err(not_found(what, id)),
            _ => Ok(()),
        }
    }
}

fn already_exists(what: &str, id: &str) -> Error {
    Code::AlreadyExists.because(format!("the {what} {id:?} already exists"))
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

impl Catalog {
    pub async fn set_default(&self, admin: &Principal, limits: Limits) -> Result<()> {
        let change = self.log.begin().await?;
        let before = find_rule(&change, DEFAULT, "").await?;
        let row = rule::Model::new(DEFAULT, "", "", Some(limits), change.at);
        row.clone().into_active_model().reset_all().update(&change.transaction).await?;
        self.commit(change, admin, (DEFAULT, ""), before, Some(row)).await
    }

    pub async fn put_rule(&self, admin: &Principal, write: Write, rule: Rule) -> Result<Rule> {
        let change = self.log.begin().await?;
        let kind = rule.kind.name();
        let before = find_rule(&change, kind, &rule.id).await?;
        write.expects(before.is_some(), kind, &rule.id)?;
        self.check_room(&change, write, &rule).await?;

        let mut row = rule::Model::new(kind, &rule.id, &rule.name, Some(rule.limits), change.at);
        row.always_applies = rule.always;
        row.created_at = before.as_ref().map_or(change.at, |before| before.created_at);
        let active = row.clone().into_active_model().reset_all();
        match write {
            Write::Create => active.insert(&change.transaction).await?,
            Write::Replace => active.update(&change.transaction).await?,
        };
        self.commit(change, admin, (kind, &rule.id), before, Some(row.clone())).await?;
        row.into_rule(rule.kind)
    }

    /// Refuses one rule too many, and a second spelling of a pattern.
    async fn check_room(&self, change: &Change, write: Write, rule: &Rule) -> Result<()> {
        let kind = rule.kind.name();
        let mut census = self.census.lock().await;
        census.catch_up(&self.log, change).await?;
        let pattern = rule.pattern.as_ref().filter(|_| rule.kind == Kind::Endpoint);
        if let Some(other) = pattern.and_then(|pattern| census.endpoint_with(pattern))
            && other.id != rule.id
        {
            return Err(already_exists(kind, &other.name));
        }
        if write == Write::Create && census.count(rule.kind) >= MAX_RULES_OF_A_KIND {
            return Err(Error::invalid(format!("there are {MAX_RULES_OF_A_KIND} {kind}s already, which is the limit")));
        }
        Ok(())
    }

    pub async fn delete_rule(&self, admin: &Principal, kind: Kind, id: &str) -> Result<()> {
        let change = self.log.begin().await?;
        let before = find_rule(&change, kind.name(), id).await?.ok_or_else(|| not_found(kind.name(), id))?;
        if kind == Kind::Tier {
            let users = user::Entity::find().filter(user::Column::Tier.eq(id)).count(&change.transaction).await?;
            if users > 0 {
                return Err(
                    Code::TierInUse.because(format!("the tier {id:?} is assigned to {users} user(s); move them first"))
                );
            }
        }
        before.clone().into_active_model().delete(&change.transaction).await?;
        self.commit(change, admin, (kind.name(), id), Some(before), None).await
    }

    pub async fn put_user(&self, admin: &Principal, write: Write, mut user: Assignment) -> Result<Assignment> {
        let change = self.log.begin().await?;
        let before = user::Entity::find_by_id(&user.principal_id).one(&change.transaction).await?;
        write.expects(before.is_some(), USER, &user.principal_id)?;
        if let Some(tier) = &user.tier
            && find_rule(&change, Kind::Tier.name(), tier).await?.is_none()
        {
            return Err(Error::invalid(format!("there is no tier {tier:?}")));
        }

        user.created_at = before.as_ref().map_or(change.at, |before| before.created_at);
        user.updated_at = change.at;
        let row = user::Model::new(&mut user, before.as_ref())?;
        let active = row.clone().into_active_model().reset_all();
        match write {
            Write::Create => active.insert(&change.transaction).await?,
            Write::Replace => active.update(&change.transaction).await?,
        };
        self.commit(change, admin, (USER, &user.principal_id), before, Some(row)).await?;
        Ok(user)
    }

    pub async fn delete_user(&self, admin: &Principal, id: &str) -> Result<()> {
        let change = self.log.begin().await?;
        let before = user::Entity::find_by_id(id).one(&change.transaction).await?.ok_or_else(|| not_found(USER, id))?;
        before.clone().into_active_model().delete(&change.transaction).await?;
        let touch = rule::Entity::update_many().col_expr(rule::Column::UpdatedAt, change.at.into());
        touch.filter(rule::Column::Kind.eq(DEFAULT)).exec(&change.transaction).await?;
        self.commit(change, admin, (USER, id), Some(before), None).await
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
        self.log.commit(change, &key).await?;
        snug_runtime::telemetry::audit(admin, &format!("rate-limit {kind}"), id, before, after);
        // The change is stored. If it cannot be read back now, the next poll brings it.
        let _ = self.mirror.changed(&key).await;
        Ok(())
    }
}
