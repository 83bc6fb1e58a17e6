//! Plans in SQL, behind a cache.

use std::sync::Arc;

use sea_orm::{ActiveModelTrait, ColumnTrait, EntityTrait, IntoActiveModel, PaginatorTrait, QueryFilter};
use snug_api::list::Listing;
use snug_api::principal::Principal;
use snug_api::{Audit, Code, Editor, Result};
use snug_bucket::Space;
use snug_proto::throttle as proto;
use snug_sql::cache::Cache;
use snug_sql::{Change, ChangeLog, Context, Sql, lists};

use super::Tables;
use super::load::{self, Loader, cache_key, find, not_found};
use super::rows::{overrides, plans};
use super::sweeps::{self, Sweep};
use crate::config::Config;
use crate::plan::{Definition, Plan};
use crate::versioned;

pub struct Plans {
    pub(super) sql: Sql,
    pub(super) log: ChangeLog<Tables>,
    cache: Arc<Cache<Loader>>,
    max_per_owner: u64,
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

    /// The plan of each id, in order.
    pub async fn get_all(&self, owner: &str, ids: Vec<&str>) -> Vec<Result<Arc<Plan>>> {
        let keys: Vec<_> = ids.iter().map(|id| cache_key(owner, id).ok()).collect();
        let found = self.cache.get_all(keys.iter().flatten().map(String::as_str).collect()).await;
        let plan = |key: Option<String>| found.get(&key?).cloned();
        keys.into_iter().zip(ids).map(|(key, id)| plan(key).unwrap_or_else(|| Err(not_found(id)))).collect()
    }

    pub async fn list(&self, owner: &str, tag: &str, listing: &Listing) -> Result<(Vec<Plan>, i64)> {
        let owned = plans::Entity::find().filter(plans::Column::Owner.eq(owner));
        let order: &[_] = if listing.sort_by == "id" { &["id"] } else { &[listing.sort_by, "id"] };
        let read = |rows: Vec<plans::Model>| rows.into_iter().map(Plan::try_from).collect::<Result<Vec<_>>>();
        if tag.is_empty() && listing.words().is_empty() {
            let (rows, total) = lists::page(self.sql.reader(), owned, order, listing).await?;
            return Ok((read(rows)?, total));
        }
        let candidates = owned.filter(lists::may_hold("definition", &[&[tag.to_owned()], listing.words()].concat()));
        let mut plans = read(lists::sorted(candidates, order, listing).all(self.sql.reader()).await?)?;
        plans.retain(|Plan { definition, .. }| {
            (tag.is_empty() || definition.tags.iter().any(|own| own == tag)) && listing.matches(&definition.description)
        });
        Ok(listing.page.of(plans))
    }

    /// Without their overrides.
    pub(super) async fn owned_by(&self, owner: &str) -> Result<Vec<Plan>> {
        let rows = plans::Entity::find().filter(plans::Column::Owner.eq(owner)).all(self.sql.reader()).await?;
        rows.into_iter().map(Plan::try_from).collect()
    }

    /// Whether an owner that has this many plans can have one more.
    pub(super) fn check_count(&self, owned: u64) -> Result<()> {
        if owned < self.max_per_owner {
            return Ok(());
        }
        Err(Code::PlanLimitExceeded.because(format!("an owner may have at most {} plans", self.max_per_owner)))
    }

    pub async fn create(&self, caller: &Principal, id: String, definition: Definition) -> Result<Plan> {
        let change = self.log.begin().await?;
        let owned = plans::Entity::find().filter(plans::Column::Owner.eq(&caller.owner));
        if owned.clone().filter(plans::Column::Id.eq(&id)).count(&change.transaction).await? > 0 {
            return Err(Code::PlanAlreadyExists.because(format!("you already have a plan {id:?}")));
        }
        self.check_count(owned.count(&change.transaction).await?)?;
        let row = plans::Model {
            owner: caller.owner.clone(),
            id,
            space: Space::random().0,
            secret: format!("{:032x}{:032x}", rand::random::<u128>(), rand::random::<u128>()),
            definition: versioned::write(&definition)?,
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
        caller: &Editor,
        id: &str,
        patch: impl FnOnce(&Plan) -> Result<Definition>,
    ) -> Result<Plan> {
        let known = self.get(&caller.owner, id).await.ok();
        let change = self.log.begin().await?;
        let mut row = find(&change.transaction, &caller.owner, id).await?;
        let before = Plan::try_from(row.clone())?;
        caller.check(format_args!("the plan {id:?}"), Some(before.etag()))?;
        let definition = patch(&before)?.set_by(caller, Some(&before.definition))?;
        let removed = before.definition.tiers_missing_from(&definition);
        if !removed.is_empty() {
            load::overrides(&change.transaction, &before, known.as_deref()).await?.check_unused(&removed)?;
        }
        let limits = definition.limit_set();
        let follows_anew = definition.customer_prefix != before.definition.customer_prefix;
        if limits != before.limits || definition.tiers != before.definition.tiers || follows_anew {
            row.limits_since = change.at;
        }
        let tiers =
            definition.tiers.iter().filter_map(|(name, new)| new.slower_than(before.definition.tiers.get(name)?));
        if let Some(seconds) = tiers.chain(limits.slower_than(&before.limits)).max() {
            sweeps::queue(&change, before.space, Sweep::Keep { seconds }).await?;
        }
        row.definition = versioned::write(&definition)?;
        row.updated_at = change.at;
        let plan = row.into_active_model().reset_all().update(&change.transaction).await?.try_into()?;
        self.commit(change, caller, Some(&before), Some(&plan)).await?;
        Ok(plan)
    }

    pub async fn delete(&self, caller: &Editor, id: &str) -> Result<()> {
        let change = self.log.begin().await?;
        let row = find(&change.transaction, &caller.owner, id).await?;
        let before = Plan::try_from(row.clone())?;
        caller.check(format_args!("the plan {id:?}"), Some(before.etag()))?;
        row.clone().into_active_model().delete(&change.transaction).await?;
        let forget = overrides::Entity::delete_many().filter(overrides::Column::Space.eq(row.space));
        forget.exec(&change.transaction).await?;
        sweeps::queue(&change, Space(row.space), Sweep::Delete).await?;
        self.commit(change, caller, Some(&before), None).await
    }

    async fn commit(
        &self,
        change: Change,
        caller: &Principal,
        before: Option<&Plan>,
        after: Option<&Plan>,
    ) -> Result<()> {
        let id = before.or(after).map_or("", |plan| &plan.id);
        let [before, after] = [before, after].map(|plan| plan.map(proto::Plan::from));
        self.publish(change, caller, Audit::new(caller, "throttle plan", id).change(before, after)).await
    }

    /// Commits a change to the plan that `audit` names, and makes it hold on this replica.
    pub(super) async fn publish(&self, change: Change, caller: &Principal, audit: Audit) -> Result<()> {
        let key = cache_key(&caller.owner, &audit.id)?;
        change.audit(audit.private_to(caller)).await?;
        self.log.commit(change, &key).await?;
        self.cache.written(&key).await;
        Ok(())
    }
}
