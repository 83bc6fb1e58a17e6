//! Does the queued sweeps in the background.
//!
//! A sweep visits every key in the store, and any owner can cause one. So it needs a lease, each sweep does all that
//! is due, and a rest follows that grows with the time it took.

use std::sync::Arc;
use std::time::Duration;

use sea_orm::{ColumnTrait, EntityTrait, ExprTrait, QueryFilter};
use snug_api::Result;
use snug_base::time::{Clock, Micros, SECOND};
use snug_bucket::Store;
use snug_sql::{Context, Sql, in_time};

use super::rows::sweeper::{Column, Entity};
use super::sweeps;

const POLL_INTERVAL: Duration = Duration::from_millis(500);
/// More than can be queued between two sweeps, unless those are minutes apart.
const MAX_ROWS: usize = 50_000;
/// The lease of a replica that dies is free again after this. Sweeps can be repeated, so an overlap only wastes work.
const LEASE: Micros = 10 * SECOND;
const RENEWAL: Duration = Duration::from_secs(3);
/// A rest is this many times as long as its sweep, within the bounds below.
const REST_FACTOR: Micros = 9;
const MIN_REST: Micros = 2 * SECOND;
const MAX_REST: Micros = 600 * SECOND;

#[derive(Clone)]
struct Sweeper {
    sql: Sql,
    buckets: Arc<Store>,
    clock: Clock,
}

pub fn start_sweeper(context: &Context, buckets: Arc<Store>) {
    let sweeper = Sweeper { sql: context.sql.clone(), buckets, clock: context.clock.clone() };
    context.tasks.repeat(POLL_INTERVAL, move || sweeper.clone().poll());
}

impl Sweeper {
    async fn poll(self) -> Result<()> {
        let began = self.clock.now();
        if sweeps::due(&self.sql, began, 1).await?.is_none() || !self.take_lease(began).await? {
            return Ok(());
        }
        let outcome = tokio::select! {
            outcome = self.sweep(began) => outcome,
            outcome = self.renew_lease() => outcome,
        };
        self.hold_lease(((self.clock.now() - began) * REST_FACTOR).clamp(MIN_REST, MAX_REST)).await?;
        outcome
    }

    async fn sweep(&self, now: Micros) -> Result<()> {
        let Some(due) = sweeps::due(&self.sql, now, MAX_ROWS).await? else { return Ok(()) };
        self.buckets.sweep(&due.sweeps).await?;
        sweeps::forget(&self.sql, due).await
    }

    /// A time beyond any rest is from a clock that has since been set back.
    async fn take_lease(&self, now: Micros) -> Result<bool> {
        let is_free = Column::FreeAt.lte(now).or(Column::FreeAt.gt(now + 2 * MAX_REST));
        let update = Entity::update_many().col_expr(Column::FreeAt, (now + LEASE).into()).filter(is_free);
        Ok(in_time(update.exec(self.sql.writer())).await?.rows_affected > 0)
    }

    /// Ends only if it fails.
    async fn renew_lease(&self) -> Result<()> {
        loop {
            tokio::time::sleep(RENEWAL).await;
            self.hold_lease(LEASE).await?;
        }
    }

    async fn hold_lease(&self, time: Micros) -> Result<()> {
        let update = Entity::update_many().col_expr(Column::FreeAt, (self.clock.now() + time).into());
        in_time(update.exec(self.sql.writer())).await.map(drop)
    }
}
