//! Reads a plan and its overrides, for the cache or for a change.

use std::collections::HashSet;

use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, ExprTrait, QueryFilter};
use snug_api::{Code, Error, Result};
use snug_sql::Sql;
use snug_sql::cache::Source;

use super::rows::{overrides, plans};
use crate::overrides::{Entry, MAX_OVERRIDES, Overrides, StoredChoice};
use crate::plan::Plan;
use crate::versioned;

pub(super) struct Loader(pub Sql);

impl Source for Loader {
    type Value = Plan;

    async fn load(&self, key: &str, known: Option<&Plan>) -> Result<Option<Plan>> {
        let (id, owner) = key.split_once(' ').unwrap_or_default();
        let row = plans::Entity::find_by_id((owner.to_owned(), id.to_owned())).one(self.0.reader()).await?;
        let Some(plan) = row.map(Plan::try_from).transpose()? else { return Ok(None) };
        Ok(Some(Plan { overrides: overrides(self.0.reader(), &plan, known).await?, ..plan }))
    }

    async fn existing(&self, keys: &[&str]) -> Result<HashSet<String>> {
        let Self(sql) = self;
        let pairs: Vec<_> = keys.iter().filter_map(|key| key.split_once(' ')).collect();
        let pairs = serde_json::to_string(&pairs).map_err(Error::internal)?;
        let given = if sql.is_postgres() { "jsonb_array_elements($1::jsonb)" } else { "json_each($1)" };
        let select = format!(
            "SELECT stored.id || ' ' || stored.owner FROM {given} AS given CROSS JOIN throttle_plans AS stored \
             WHERE stored.id = (given.value ->> 0) AND stored.owner = (given.value ->> 1)"
        );
        let rows = sql.reader().query_all_raw(sql.statement(select, [pairs.into()])).await?;
        Ok(rows.iter().map(|row| row.try_get_by_index(0)).collect::<Result<_, _>>()?)
    }
}

/// No id holds a space, so the parts cannot run into each other.
pub(super) fn cache_key(owner: &str, id: &str) -> Result<String> {
    if snug_api::text::is_slug(id) { Ok([id, " ", owner].concat()) } else { Err(not_found(id)) }
}

pub(super) fn not_found(id: &str) -> Error {
    Code::PlanNotFound.because(format!("you have no plan {id:?}"))
}

pub(super) async fn find(connection: &impl ConnectionTrait, owner: &str, id: &str) -> Result<plans::Model> {
    cache_key(owner, id)?;
    plans::Entity::find_by_id((owner.to_owned(), id.to_owned())).one(connection).await?.ok_or_else(|| not_found(id))
}

/// Reads only what has changed since `known`, if that is the same plan, so that a large plan is cheap to change.
pub(super) async fn overrides(
    connection: &impl ConnectionTrait,
    plan: &Plan,
    known: Option<&Plan>,
) -> Result<Overrides> {
    let known = known.filter(|known| known.space == plan.space && known.overrides.len() <= 3 * MAX_OVERRIDES);
    let mut overrides = known.map(|known| known.overrides.clone()).unwrap_or_default();
    let changed = overrides::Column::Space.eq(plan.space.0).and(overrides::Column::ChangedAt.gt(overrides.latest));
    for row in overrides::Entity::find().filter(changed).all(connection).await? {
        let stored = row.choice.map(|json| versioned::read::<StoredChoice>(json.as_bytes())).transpose()?;
        overrides.set(&row.subject, Entry { choice: stored.map(|stored| stored.choice), changed_at: row.changed_at });
    }
    Ok(overrides)
}
