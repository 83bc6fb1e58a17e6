//! Brings a service's tables up to date at start-up.

use std::marker::PhantomData;
use std::time::{Duration, Instant};

use anyhow::Context;
use sea_orm::sea_query::IntoIden;
use sea_orm::{ConnectionTrait, DbBackend, DbErr, DynIden};
use sea_orm_migration::async_trait::async_trait;
use sea_orm_migration::{MigrationName, MigrationTrait, MigratorTrait, SchemaManager};
use snug_api::database::is_lock_busy;

use crate::Sql;

/// How long each attempt waits for a table, in milliseconds. Running replicas queue behind it, so most are short. The
/// last outlasts `deadlock_timeout`, after which an autovacuum gives way.
const LOCK_TIMEOUTS: [u32; 5] = [200, 200, 200, 200, 1200];
const PAUSE: Duration = Duration::from_secs(1);
const PATIENCE: Duration = Duration::from_secs(100);

/// A service's tables.
pub trait Schema: Send + 'static {
    /// The start of each table's name.
    const PREFIX: &str;
    /// Names and SQL, oldest first. The SQL is never edited once released. It runs on both databases, but for what
    /// follows a line `--- PostgreSQL` or `--- SQLite`. On PostgreSQL, every ` TEXT` in capitals gains `COLLATE "C"`.
    const MIGRATIONS: &[(&str, &str)];
}

impl Sql {
    /// Safe when replicas start together. It fails if a newer release has migrated further.
    pub async fn migrate<S: Schema>(&self) -> anyhow::Result<()> {
        let started = Instant::now();
        let mut attempts = 0;
        loop {
            match self.migrate_once::<S>(LOCK_TIMEOUTS[attempts % LOCK_TIMEOUTS.len()]).await {
                Err(error) if is_lock_busy(&error) && started.elapsed() < PATIENCE => {
                    tracing::warn!(
                        "another session holds a lock that the {} tables need; waiting to migrate",
                        S::PREFIX
                    );
                    tokio::time::sleep(PAUSE).await;
                    attempts += 1;
                }
                done => {
                    return done.with_context(|| format!("cannot migrate the {} tables in {}", S::PREFIX, self.place));
                }
            }
        }
    }

    async fn migrate_once<S: Schema>(&self, lock_timeout: u32) -> Result<(), DbErr> {
        let transaction = self.begin_exclusive("snug_migrations", "SET LOCAL statement_timeout = 0").await?;
        if self.is_postgres() {
            transaction.execute_unprepared(&format!("SET LOCAL lock_timeout = {lock_timeout}")).await?;
        }
        let applied = Migrator::<S>::get_migration_models(&transaction.bare).await?;
        let is_known = |version: &String| S::MIGRATIONS.iter().any(|(known, _)| known == version);
        if let Some(version) = applied.into_iter().map(|row| row.version).find(|version| !is_known(version)) {
            return Err(DbErr::Migration(format!(
                "a newer release has applied {version}; run that release, or restore a backup from before it"
            )));
        }
        Migrator::<S>::up(&transaction.bare, None).await?;
        transaction.commit().await
    }
}

struct Migrator<S>(PhantomData<S>);

#[async_trait]
impl<S: Schema> MigratorTrait for Migrator<S> {
    fn migrations() -> Vec<Box<dyn MigrationTrait>> {
        S::MIGRATIONS.iter().map(|&(name, sql)| Box::new(Script { name, sql }) as _).collect()
    }

    fn migration_table_name() -> DynIden {
        format!("{}_migrations", S::PREFIX).into_iden()
    }
}

struct Script {
    name: &'static str,
    sql: &'static str,
}

impl Script {
    fn on(&self, database: &str) -> String {
        let mut sections = self.sql.split("\n--- ");
        sections.next().into_iter().chain(sections.filter_map(|section| section.strip_prefix(database))).collect()
    }
}

impl MigrationName for Script {
    fn name(&self) -> &str {
        self.name
    }
}

#[async_trait]
impl MigrationTrait for Script {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        // Text compares byte by byte, as on SQLite. That is also faster, and outlives a change of locale data.
        let sql = match manager.get_database_backend() {
            DbBackend::Postgres => self.on("PostgreSQL").replace(" TEXT", r#" TEXT COLLATE "C""#),
            _ => self.on("SQLite"),
        };
        manager.get_connection().execute_unprepared(&sql).await.map(drop)
    }
}
