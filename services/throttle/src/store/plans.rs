//! Plans in SQL, behind a cache.

use std::sync::Arc;

use sea_orm::{
    ActiveModelTrait, ColumnTrait, ConnectionTrait, EntityTrait, IntoActiveModel, PaginatorTrait, QueryFilter,
};
use snug_bucket::{Space, Sweep};
use snug_proto::throttle as proto;
use snug_runtime::auth::Principal;
use snug_runtime::cache::Cache;
use snug_runtime::list::Listing;
use snug_runtime::sql::{Change, ChangeLog, Sql};
use snug_runtime::telemetry::audit;
use snug_runtime::{Code, Context, Error, Result};

use super::load::{Loader, cache_key, find, not_found};
use super::{Tables, row, sweeps};
use crate::config::Config;
use crate::plan::{Definition, Plan};

pub struct Plans {
    pub(super) sql: Sql,
    pub(super) log: ChangeLog<Tables>,
    cache: Arc<Cache<Loader>>,
    max_per_owner: u64,
}

fn to_json(definition: &Definition) -> Result<String> {
    serde_json::to_string(definition).map_err(Error::internal)
}

impl Plans {
    pub async fn open(context: &Context, config: &Config) -> anyhow::Result<Self> {
        let log = ChangeLog::open(&context.sql, &context.clock).await?;
        let cache = Arc::new(Cache::new(Arc::new(Loader(context.sql.clone())), config.plan_cache_ttl));
        log.follow(cache.clone(), &context.tasks);
        Ok(Self { sql: context.sql.clone(), log, cache, max_per_owner: config.max_plans_per_owner })
    }

    pub async fn get(&self, owner: &str, id: &str) -> Result<Arc<Plan>> {
        self.cache.get(&cache_key(owner, id)?).await?.ok_or_else(|| not_found(id))
    }

    /// An owner has few plans, so they are searched and sorted here, the same way on every database.
    pub async fn list(&self, owner: &str, tag: &str, listing: &Listing) -> Result<(Vec<Plan>, i64)> {
        let rows = row::Entity::find().filter(row::Column::Owner.eq(owner)).all(self.sql.reader()).await?;
        let mut plans: Vec<Plan> = rows.into_iter().map(Plan::try_from).collect::<Result<_>>()?;
        plans.retain(|Plan { definition, .. }| {
            (tag.is_empty() || definition.tags.iter().any(|own| own == tag)) && listing.matches(&definition.description)
        });
        Ok(listing.page_by_name_or_time(plans, |plan| (&plan.id, plan.created_at, plan.updated_at)))
    }

    pub async fn create(&self, caller: &Principal, id: String, definition: Definition) -> Result<Plan> {
        let change = self.log.begin().await?;
        let owned = row::Entity::find().filter(row::Column::Owner.eq(&caller.owner));
        if owned.clone().filter(row::Column::Id.eq(&id)).count(&change.transaction).await? > 0 {
            return Err(Code::PlanAlreadyExists.because(format!("you already have a plan {id:?}")));
        }
        if owned.count(&change.transaction).await? >= self.max_per_owner {
            return Err(
                Code::PlanLimitExceeded.because(format!("an owner may have at most {} plans", self.max_per_owner))
            );
        }
        let row = row::Model {
            owner: caller.owner.clone(),
            id,
            space: Space::random().0,
            secret: format!("{:032x}{:032x}", rand::random::<u128>(), rand::random::<u128>()),
            definition: to_json(&definition)?,
            limits_since: change.at,
            created_at: change.at,
            updated_at: change.at,
        };
        let plan = row.into_active_model().insert(&change.transaction).await?.try_into()?;
        self.commit(change, caller, None, Some(&plan)).await?;
        Ok(plan)
    }

    pub async fn update(
        &self,
        caller: &Principal,
        id: &str,
        patch: impl FnOnce(&Plan) -> Result<Definition>,
    ) -> Result<Plan> {
        let change = self.log.begin().await?;
        let mut row = find(&change.transaction, &caller.owner, id).await?;
        let before = Plan::try_from(row.clone())?;
        let definition = patch(&before)?;
        if definition.limits != before.definition.limits {
            row.limits_since = change.at;
            let seconds = definition.limits.window_seconds();
            if seconds > before.definition.limits.window_seconds() {
                sweeps::queue(&change, before.space, Sweep::Keep { seconds }).await?;
            }
        }
        row.definition = to_json(&definition)?;
        row.updated_at = change.at;
        let plan = row.into_active_model().reset_all().update(&change.transaction).await?.try_into()?;
        self.commit(change, caller, Some(&before), Some(&plan)).await?;
        Ok(plan)
    }

    pub async fn delete(&self, caller: &Principal, id: &str) -> Result<()> {
        let change = self.log.begin().await?;
        let row = find(&change.transaction, &caller.owner, id).await?;
        row.clone().into_active_model().delete(&change.transaction).await?;
        let forget = self.sql.statement("DELETE FROM throttle_overrides WHERE space = $1", [row.space.into()]);
        change.transaction.execute_raw(forget).await?;
        sweeps::queue(&change, Space(row.space), Sweep::Delete).await?;
        self.commit(change, caller, Some(&row.try_into()?), None).await
    }

    async fn commit(
        &self,
        change: Change,
        caller: &Principal,
        before: Option<&Plan>,
        after: Option<&Plan>,
    ) -> Result<()> {
        let id = before.or(after).map_or("", |plan| &plan.id);
        let log = || audit(caller, "throttle plan", id, before.map(proto::Plan::from), after.map(proto::Plan::from));
        self.publish(change, caller, id, log).await
    }

    /// Commits a change to a plan, and makes it hold on this replica. `audit` runs before the caller can next be dropped.
    pub(super) async fn publish(
        &self,
        change: Change,
        caller: &Principal,
        id: &str,
        audit: impl FnOnce(),
    ) -> Result<()> {
        let key = cache_key(&caller.owner, id)?;
        self.log.commit(change, &key).await?;
        audit();
        self.cache.written(&key).await;
        Ok(())
    }
}
