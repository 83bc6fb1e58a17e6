//! The connection to SQLite or PostgreSQL.

pub mod audit;
pub mod cache;
mod changes;
mod clock;
mod context;
mod entity;
mod limits;
pub mod lists;
mod migrate;
mod pool;
mod postgres;
mod row_cache;
mod scan;
mod shards;
mod transaction;

use std::path::PathBuf;

use anyhow::{Context as _, bail};
use sea_orm::sqlx::sqlite::{SqliteJournalMode, SqliteSynchronous};
use sea_orm::{
    ConnectOptions, ConnectionTrait, Database, DbBackend, DbErr, SqliteTransactionMode, Statement, TransactionOptions,
    TransactionTrait, Value,
};
use snug_base::{DataDir, Settings, Tasks};

pub use changes::{Change, ChangeLog, Follower};
pub use context::Context;
pub use entity::upsert;
pub use limits::in_time;
pub use migrate::Schema;
pub use pool::Pool;
pub use row_cache::{RowCache, RowSource};
pub use scan::{Scan, Scans};
pub use shards::{ShardNumber, Shards};
pub use snug_api::database::is_lock_busy;
pub use transaction::{Connection, Transaction};

use self::limits::{ACQUIRE_TIMEOUT, TRANSACTION, at_start_up};

/// Cheap to clone. SQLite has one writer and a pool of readers; PostgreSQL has one pool for both.
#[derive(Clone)]
pub struct Sql {
    reader: Pool,
    writer: Pool,
    pub pool_size: u32,
    /// Where the data is, for a person. It holds no password.
    pub place: String,
}

impl Sql {
    pub(crate) async fn open(settings: &Settings, data_dir: &DataDir, tasks: &Tasks) -> anyhow::Result<Self> {
        let pool_size = settings.number("SNUG_DATABASE_CONNECTIONS", 16, 4..=1000)?;
        match settings.secret("SNUG_DATABASE_URL")? {
            None => {
                let path = data_dir.file("snug.db")?;
                let place = format!("SQLite at {}", path.display());
                let cannot = || format!("SNUG_DATA_DIR: cannot open {place}");
                let writer = open_sqlite(path.clone(), 1).await.with_context(cannot)?;
                let reader = open_sqlite(path, pool_size).await.with_context(cannot)?;
                Ok(Self { reader, writer, pool_size, place })
            }
            Some(url) if url.starts_with("postgres://") || url.starts_with("postgresql://") => {
                let opened =
                    postgres::open(url.trim(), pool_size, settings, tasks).await.context("SNUG_DATABASE_URL")?;
                let pool = Pool::new(opened.pool.into());
                Ok(Self { reader: pool.clone(), writer: pool, pool_size, place: opened.place })
            }
            Some(_) => bail!("SNUG_DATABASE_URL must start with postgres://, or be unset for SQLite in SNUG_DATA_DIR"),
        }
    }

    pub fn is_postgres(&self) -> bool {
        self.writer.get_database_backend() == DbBackend::Postgres
    }

    /// Whether Citus has distributed the tables, as of a second ago.
    pub fn is_distributed(&self) -> bool {
        self.writer.shards.get().is_some()
    }

    pub fn reader(&self) -> &Pool {
        &self.reader
    }

    pub fn writer(&self) -> &Pool {
        &self.writer
    }

    /// A transaction that may write. On SQLite it takes the write lock now, since an upgrade later cannot wait.
    pub async fn begin(&self) -> Result<Transaction, DbErr> {
        self.begin_with("").await
    }

    /// `settings` are `SET LOCAL` statements of its own, for PostgreSQL.
    pub async fn begin_with(&self, settings: &str) -> Result<Transaction, DbErr> {
        let options = TransactionOptions {
            sqlite_transaction_mode: Some(SqliteTransactionMode::Immediate),
            ..Default::default()
        };
        let transaction = Transaction::new(self.writer.bare.begin_with_options(options).await?, self.writer.shards());
        if self.is_postgres() {
            transaction.execute_unprepared(&format!("{TRANSACTION}; {settings}")).await?;
        }
        Ok(transaction)
    }

    /// A transaction that runs alone among those with this `name`, across all replicas.
    async fn begin_exclusive(&self, name: &str, settings: &str) -> Result<Transaction, DbErr> {
        let transaction = self.begin_with(settings).await?;
        self.exclude_others(&transaction, name).await?;
        Ok(transaction)
    }

    /// The same for the rest of one that has begun.
    async fn exclude_others(&self, transaction: &Transaction, name: &str) -> Result<(), DbErr> {
        if self.is_postgres() {
            let lock = self.statement("SELECT pg_advisory_xact_lock(hashtextextended($1, 0))", [name.into()]);
            transaction.execute_raw(lock).await?;
        }
        Ok(())
    }

    /// A statement with `$1`-style parameters, which both databases read.
    pub fn statement(&self, sql: impl Into<String>, values: impl IntoIterator<Item = Value>) -> Statement {
        Statement::from_sql_and_values(self.writer.get_database_backend(), sql, values)
    }
}

async fn open_sqlite(path: PathBuf, connections: u32) -> Result<Pool, DbErr> {
    // The path is not put in the URL, where `?` and `%` would mean something.
    let mut options = ConnectOptions::new("sqlite://snug.db");
    options
        .max_connections(connections)
        .acquire_timeout(ACQUIRE_TIMEOUT)
        .test_before_acquire(false)
        .sqlx_logging(false);
    options.map_sqlx_sqlite_opts(move |options| {
        let options = options.filename(&path).create_if_missing(true).busy_timeout(ACQUIRE_TIMEOUT);
        options.journal_mode(SqliteJournalMode::Wal).synchronous(SqliteSynchronous::Full)
    });
    at_start_up(|| Database::connect(options.clone())).await.map(Pool::new)
}
