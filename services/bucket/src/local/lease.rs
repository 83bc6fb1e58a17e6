//! Lets one process on a PostgreSQL keep a service's buckets, since two would each allow the whole of every limit.
//!
//! It is a row and not a session's lock, which a pooler would pass to other clients and a failover would lose.

use std::time::Duration;

use anyhow::{Context as _, ensure};
use sea_orm::sea_query::OnConflict;
use sea_orm::{ColumnTrait, EntityTrait, ExprTrait, IntoActiveModel, QueryFilter};
use snug_api::Result;
use snug_base::time::{Clock, Micros, SECOND};
use snug_sql::{Context, Schema, Sql, in_time};

use self::row::{Column, Entity};

/// A process that has crashed holds up its successor for this long.
const TERM: Micros = 5 * SECOND;
const RENEWAL_PAUSE: Duration = Duration::from_secs(1);
const WAITING_PAUSE: Duration = Duration::from_millis(200);

mod row {
    snug_sql::entity! {
        "bucket_leases" key { service: String }
        holder: i64,
        renewed_at: i64,
    }
}

struct Tables;

impl Schema for Tables {
    const PREFIX: &str = "bucket";
    const MIGRATIONS: &[(&str, &str)] = &[("0001_leases", include_str!("../../migrations/0001_leases.sql"))];
}

struct Lease {
    sql: Sql,
    clock: Clock,
    service: &'static str,
    holder: i64,
}

/// Takes the lease, and keeps it until the process stops. If another process ever has it, this one must stop.
pub(super) async fn hold(context: &Context, service: &'static str) -> anyhow::Result<()> {
    let Context { sql, clock, tasks, .. } = context;
    sql.migrate::<Tables>().await?;
    let lease = Lease { sql: sql.clone(), clock: clock.clone(), service, holder: rand::random() };
    let conflict = format!(
        "another process on {} keeps the {service} buckets in its own memory: share them through SNUG_REDIS_URL, or stop \
         one of the two",
        sql.place
    );
    let taken = lease.take_unless_in_use().await.with_context(|| format!("cannot take a lease in {}", sql.place))?;
    ensure!(taken, "{conflict}");

    let stopping = tasks.stopping();
    tasks.spawn_vital(format!("holding the {service} buckets"), async move {
        tokio::select! {
            () = stopping => {}
            () = lease.renew_until_lost() => anyhow::bail!(conflict),
        }
        // If this fails, the lease lapses.
        _ = tokio::time::timeout(RENEWAL_PAUSE, lease.release()).await;
        Ok(())
    });
    Ok(())
}

impl Lease {
    /// Waits to see whether its holder renews it, or has gone.
    async fn take_unless_in_use(&self) -> Result<bool> {
        let mut first_seen = None;
        while !in_time(self.take()).await? {
            let row = in_time(Entity::find_by_id(self.service).one(self.sql.reader())).await?;
            if row.is_some_and(|row| *first_seen.get_or_insert(row.renewed_at) != row.renewed_at) {
                return Ok(false);
            }
            tokio::time::sleep(WAITING_PAUSE).await;
        }
        Ok(true)
    }

    /// An outage of SQL stops no check, so a renewal that fails is simply tried again.
    async fn renew_until_lost(&self) {
        loop {
            tokio::time::sleep(RENEWAL_PAUSE).await;
            if matches!(in_time(self.take()).await, Ok(false)) {
                return;
            }
        }
    }

    async fn take(&self) -> Result<bool> {
        // A renewal that is lost is made again, so none need wait for the disk or a standby.
        let transaction = self.sql.begin_with("SET LOCAL synchronous_commit = off").await?;
        let now = self.clock.now();
        // A time that is ahead is from a clock that has since been set back.
        let is_free = Column::Holder.eq(self.holder).or(Column::RenewedAt.not_between(now - TERM, now + TERM));
        let mut replace = OnConflict::column(Column::Service);
        replace.update_columns([Column::Holder, Column::RenewedAt]).action_and_where(is_free);
        let row = row::Model { service: self.service.into(), holder: self.holder, renewed_at: now }.into_active_model();
        let taken = Entity::insert(row).on_conflict(replace).exec_without_returning(&transaction).await? > 0;
        transaction.commit().await?;
        Ok(taken)
    }

    async fn release(&self) -> Result<()> {
        let own = Column::Service.eq(self.service).and(Column::Holder.eq(self.holder));
        Entity::delete_many().filter(own).exec(self.sql.writer()).await?;
        Ok(())
    }
}
