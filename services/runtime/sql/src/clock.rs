//! One clock for all replicas: PostgreSQL's.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Context;
use sea_orm::{ConnectionTrait, DbErr};
use snug_base::Tasks;
use snug_base::time::{Clock, SyncedTime};

use crate::{Sql, in_time};

const INTERVAL: Duration = Duration::from_secs(1);
/// The first trip also connects and prepares, so it says little.
const FIRST_READINGS: usize = 3;

impl Sql {
    /// A clock that follows the database's. With SQLite there is one machine, whose `own` clock will do.
    pub(crate) async fn shared_clock(&self, own: Clock, tasks: &Tasks) -> anyhow::Result<Clock> {
        if !self.is_postgres() || own.stopped_time().is_some() {
            return Ok(own);
        }
        let synced = Arc::new(SyncedTime::starting_at(own.now()));
        for _ in 0..FIRST_READINGS {
            let read = in_time(read(self.clone(), synced.clone())).await;
            read.with_context(|| format!("cannot read the time from {}", self.place))?;
        }
        let sql = self.clone();
        let corrected = synced.clone();
        tasks.repeat(INTERVAL, move || in_time(read(sql.clone(), corrected.clone())));
        Ok(Clock::synced(synced))
    }
}

async fn read(sql: Sql, clock: Arc<SyncedTime>) -> Result<(), DbErr> {
    let select = sql.statement("SELECT (extract(epoch FROM clock_timestamp()) * 1000000)::bigint", []);
    let sent = Instant::now();
    if let Some(row) = sql.reader().query_one_raw(select).await? {
        clock.correct(row.try_get_by_index(0)?, sent..Instant::now());
    }
    Ok(())
}
