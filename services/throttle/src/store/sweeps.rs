//! Work on all of a plan's keys, queued with the change that calls for it and done in the background.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use sea_orm::entity::prelude::*;
use sea_orm::{IntoActiveModel, QuerySelect};
use snug_bucket::{Space, Store, Sweep};
use snug_runtime::sql::{Change, Sql, in_time};
use snug_runtime::time::{Micros, SECOND};
use snug_runtime::{Context, Result};

/// By then every replica has heard of a deletion, and writes no more keys.
const DELETE_DELAY: Micros = 3 * SECOND;
/// A sweep that fails, or whose replica dies, is due again after this.
const LEASE: Micros = 10 * SECOND;

#[derive(Clone, Debug, DeriveEntityModel)]
#[sea_orm(table_name = "throttle_sweeps")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    queued_at: i64,
    space: i64,
    keep_seconds: Option<i64>,
    due_at: i64,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

pub async fn queue(change: &Change, space: Space, sweep: Sweep) -> Result<()> {
    let (keep_seconds, due_at) = match sweep {
        Sweep::Keep { seconds } => (Some(seconds.into()), change.at),
        Sweep::Delete => (None, change.at + DELETE_DELAY),
    };
    Model { queued_at: change.at, space: space.0, keep_seconds, due_at }
        .into_active_model()
        .insert(&change.transaction)
        .await?;
    Ok(())
}

pub fn start_sweeper(context: &Context, buckets: Arc<Store>) {
    let sql = context.sql.clone();
    let clock = context.clock.clone();
    context.tasks.repeat(Duration::from_millis(500), move || sweep_due(sql.clone(), buckets.clone(), clock.now()));
}

/// Sweeps can be repeated, so the lease only saves other replicas the work.
async fn sweep_due(sql: Sql, buckets: Arc<Store>, now: Micros) -> Result<()> {
    let due = in_time(Entity::find().filter(Column::DueAt.lte(now)).limit(1000).all(sql.reader())).await?;
    if due.is_empty() {
        return Ok(());
    }
    let taken = Column::QueuedAt.is_in(due.iter().map(|row| row.queued_at));
    let lease = Entity::update_many().col_expr(Column::DueAt, Expr::value(now + LEASE)).filter(taken.clone());
    in_time(lease.exec(sql.writer())).await?;

    let mut sweeps = HashMap::new();
    for row in due {
        let sweep = row.keep_seconds.map_or(Sweep::Delete, |seconds| Sweep::Keep { seconds: seconds as u32 });
        sweeps.entry(Space(row.space)).and_modify(|other| *other = sweep.max(*other)).or_insert(sweep);
    }
    buckets.sweep(&sweeps).await?;
    in_time(Entity::delete_many().filter(taken).exec(sql.writer())).await?;
    Ok(())
}
