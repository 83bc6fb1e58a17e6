//! Indexes that are added to tables in use. A migration's transaction would block their writers while it built one.

use std::time::Duration;

use anyhow::Context;
use sea_orm::{ConnectionTrait, DbErr};
use tokio::sync::oneshot;

use super::Sql;
use crate::Tasks;

/// Start-up waits this long, which is enough for small tables.
const START_PATIENCE: Duration = Duration::from_secs(3);
const PAUSE: Duration = Duration::from_secs(2);

/// Only speed may depend on one, since a service can be serving before it is built.
pub struct Index {
    pub name: &'static str,
    /// What follows `ON` in `CREATE INDEX`.
    pub on: &'static str,
}

impl Sql {
    /// Builds those that are missing: on PostgreSQL in the background, and beside any writer.
    pub async fn add_indexes(&self, indexes: &'static [Index], tasks: &Tasks) -> anyhow::Result<()> {
        if !self.is_postgres() {
            for Index { name, on } in indexes {
                let created =
                    self.writer.execute_unprepared(&format!("CREATE INDEX IF NOT EXISTS {name} ON {on}")).await;
                created.with_context(|| format!("cannot build the index {name} in {}", self.place))?;
            }
            return Ok(());
        }
        let (finished, finishing) = oneshot::channel();
        let sql = self.clone();
        tasks.spawn_until_stopped(async move {
            for index in indexes {
                sql.see_built(index).await;
            }
            let _ = finished.send(());
        });
        let _ = tokio::time::timeout(START_PATIENCE, finishing).await;
        Ok(())
    }

    async fn see_built(&self, index: &Index) {
        loop {
            match self.build(index).await {
                Ok(true) => return,
                Ok(false) => {}
                Err(error) => tracing::warn!(index = index.name, %error, "cannot build an index; trying again"),
            }
            tokio::time::sleep(PAUSE).await;
        }
    }

    /// Returns whether it is built, and not being built by another replica.
    async fn build(&self, Index { name, on }: &Index) -> Result<bool, DbErr> {
        // The lock is only tried: a build waits for every running statement, and so would for one that waited for it.
        let turn = self.begin_with("SET LOCAL idle_in_transaction_session_timeout = 0").await?;
        let is_valid = "SELECT EXISTS (SELECT FROM pg_index WHERE indexrelid = to_regclass($1) AND indisvalid)";
        // A server goes on building for a replica that has gone.
        let is_ours = "SELECT pg_try_advisory_xact_lock(hashtextextended($1, 0)) \
            AND NOT EXISTS (SELECT FROM pg_stat_progress_create_index WHERE index_relid = to_regclass($1))";
        let ours = self.holds(&turn, is_ours, name).await?;
        let valid = self.holds(&turn, is_valid, name).await?;
        if valid || !ours {
            return Ok(valid);
        }
        tracing::info!(index = name, "building an index");
        // A build that was cut short leaves one that is kept up, but never used.
        self.writer.bare.execute_unprepared(&format!("DROP INDEX CONCURRENTLY IF EXISTS {name}")).await?;
        self.writer.bare.execute_unprepared(&format!("CREATE INDEX CONCURRENTLY {name} ON {on}")).await?;
        tracing::info!(index = name, "built an index");
        Ok(true)
    }

    async fn holds(&self, on: &impl ConnectionTrait, question: &str, name: &str) -> Result<bool, DbErr> {
        let answer = on.query_one_raw(self.statement(question, [name.into()])).await?;
        answer.map_or(Ok(false), |answer| answer.try_get_by_index(0))
    }
}
