//! Does the queued sweeps in the background.
//!
//! A sweep visits every key in the store, and any owner can cause one. So replicas take turns, each sweep does all that
//! is due, and a rest follows that grows with the time it took.

use std::sync::Arc;
use std::time::Duration;

use sea_orm::ConnectionTrait;
use snug_api::Result;
use snug_base::time::{Clock, Micros, SECOND};
use snug_bucket::Store;
use snug_sql::{Context, Sql, in_time};

use super::sweeps;

const POLL_INTERVAL: Duration = Duration::from_millis(500);
/// The turn of a replica that dies is free again after this. Sweeps can be repeated, so an overlap only wastes work.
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
        if !sweeps::any_due(&self.sql, began).await? || !self.take_turn(began).await? {
            return Ok(());
        }
        let outcome = tokio::select! {
            outcome = self.sweep(began) => outcome,
            outcome = self.renew_turn() => outcome,
        };
        self.hold_turn(((self.clock.now() - began) * REST_FACTOR).clamp(MIN_REST, MAX_REST)).await?;
        outcome
    }

    async fn sweep(&self, now: Micros) -> Result<()> {
        let Some(due) = sweeps::due(&self.sql, now).await? else { return Ok(()) };
        self.buckets.sweep(&due.sweeps).await?;
        sweeps::forget(&self.sql, due).await
    }

    /// A time beyond any rest is from a clock that has since been set back.
    async fn take_turn(&self, now: Micros) -> Result<bool> {
        let update = "UPDATE throttle_sweeper SET free_at = $1 WHERE free_at <= $2 OR free_at > $3";
        let update = self.sql.statement(update, [(now + LEASE).into(), now.into(), (now + 2 * MAX_REST).into()]);
        Ok(in_time(self.sql.writer().execute_raw(update)).await?.rows_affected() > 0)
    }

    /// Ends only if it fails.
    async fn renew_turn(&self) -> Result<()> {
        loop {
            tokio::time::sleep(RENEWAL).await;
            self.hold_turn(LEASE).await?;
        }
    }

    async fn hold_turn(&self, time: Micros) -> Result<()> {
        let update = self.sql.statement("UPDATE throttle_sweeper SET free_at = $1", [(self.clock.now() + time).into()]);
        in_time(self.sql.writer().execute_raw(update)).await.map(drop)
    }
}
