//! Lets one process on a PostgreSQL keep a service's buckets, since two would each allow the whole of every limit.
//!
//! It is a row and not a session's lock, which a pooler would pass to other clients and a failover would lose.

use std::time::Duration;

use anyhow::{Context as _, ensure};
use sea_orm::ConnectionTrait;
use snug_api::Result;
use snug_base::time::{Clock, Micros, SECOND};
use snug_sql::{Context, Schema, Sql, in_time};

/// A process that has crashed holds up its successor for this long.
const TERM: Micros = 5 * SECOND;
const RENEWAL_PAUSE: Duration = Duration::from_secs(1);
const WAITING_PAUSE: Duration = Duration::from_millis(200);

/// A time that is ahead is from a clock that has since been set back.
const TAKE: &str = "INSERT INTO bucket_leases AS held (service, holder, renewed_at) VALUES ($1, $2, $3) \
    ON CONFLICT (service) DO UPDATE SET holder = $2, renewed_at = $3 \
    WHERE held.holder = $2 OR abs($3 - held.renewed_at) > $4";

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
            let renewed_at = in_time(self.renewed_at()).await?;
            if renewed_at.is_some_and(|at| *first_seen.get_or_insert(at) != at) {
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
        let values = [self.service.into(), self.holder.into(), self.clock.now().into(), TERM.into()];
        let taken = transaction.execute_raw(self.sql.statement(TAKE, values)).await?.rows_affected() > 0;
        transaction.commit().await?;
        Ok(taken)
    }

    async fn renewed_at(&self) -> Result<Option<Micros>> {
        let select =
            self.sql.statement("SELECT renewed_at FROM bucket_leases WHERE service = $1", [self.service.into()]);
        Ok(self.sql.reader().query_one_raw(select).await?.map(|row| row.try_get_by_index(0)).transpose()?)
    }

    async fn release(&self) -> Result<()> {
        let delete = "DELETE FROM bucket_leases WHERE service = $1 AND holder = $2";
        self.sql.writer().execute_raw(self.sql.statement(delete, [self.service.into(), self.holder.into()])).await?;
        Ok(())
    }
}
