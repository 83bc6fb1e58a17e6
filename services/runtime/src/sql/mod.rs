//! The connection to SQLite or PostgreSQL.

mod changes;
mod clock;
mod indexes;
mod migrate;
mod scan;

use std::time::{Duration, Instant};

use anyhow::{Context, bail};
use sea_orm::sqlx::postgres::PgConnectOptions;
use sea_orm::sqlx::sqlite::{SqliteJournalMode, SqliteSynchronous};
use sea_orm::{
    ConnectOptions, ConnectionTrait, Database, DatabaseConnection, DatabaseTransaction, DbBackend, DbErr, RuntimeErr,
    SqliteTransactionMode, Statement, TransactionOptions, TransactionTrait, Value, sqlx,
};

pub use changes::{Change, ChangeLog, Follower};
pub use indexes::Index;
pub use migrate::Schema;
pub use scan::{Scan, Scans};

use crate::telemetry::{self, Store};
use crate::{DataDir, Error, Result, Settings, tls};

const ACQUIRE_TIMEOUT: Duration = Duration::from_secs(1);
const BACKGROUND_TIMEOUT: Duration = Duration::from_secs(5);
const START_PATIENCE: Duration = Duration::from_secs(5);

/// Cheap to clone. SQLite has one writer and a pool of readers; PostgreSQL has one pool for both.
#[derive(Clone)]
pub struct Sql {
    reader: DatabaseConnection,
    writer: DatabaseConnection,
    pub pool_size: u32,
    /// Where the data is, for a person. It holds no password.
    pub place: String,
}

impl Sql {
    pub(crate) async fn open(settings: &Settings, data_dir: &DataDir) -> anyhow::Result<Self> {
        let connections = settings.number("SNUG_DATABASE_CONNECTIONS", 16, 4..=1000)?;
        match settings.secret("SNUG_DATABASE_URL")? {
            None => {
                let path = data_dir.file("snug.db")?;
                let place = format!("SQLite at {}", path.display());
                let opened = Self::open_sqlite(path, place.clone(), connections).await;
                opened.with_context(|| format!("SNUG_DATA_DIR: cannot open {place}"))
            }
            Some(url) if url.starts_with("postgres://") || url.starts_with("postgresql://") => {
                Self::open_postgres(url.trim(), connections, tls::private_ca(settings)?)
                    .await
                    .context("SNUG_DATABASE_URL")
            }
            Some(_) => bail!("SNUG_DATABASE_URL must start with postgres://, or be unset for SQLite in SNUG_DATA_DIR"),
        }
    }

    async fn open_sqlite(path: std::path::PathBuf, place: String, readers: u32) -> anyhow::Result<Self> {
        // The path is not put in the URL, where `?` and `%` would mean something.
        let mut options = pool_options("sqlite://snug.db");
        options.test_before_acquire(false).map_sqlx_sqlite_opts(move |options| {
            let options = options.filename(&path).create_if_missing(true).busy_timeout(ACQUIRE_TIMEOUT);
            options.journal_mode(SqliteJournalMode::Wal).synchronous(SqliteSynchronous::Full)
        });
        let writer = connect_patiently(options.max_connections(1)).await?;
        let reader = connect_patiently(options.max_connections(readers)).await?;
        Ok(Self { reader, writer, pool_size: readers, place })
    }

    async fn open_postgres(url: &str, connections: u32, private_ca: Option<Vec<u8>>) -> anyhow::Result<Self> {
        // Parsed here first, because sea-orm's own error would quote the password.
        let parsed: PgConnectOptions = url.parse().context("not a PostgreSQL URL")?;
        let place = format!("PostgreSQL at {}:{}", parsed.get_host(), parsed.get_port());
        let mut options = pool_options(url);
        if let Some(pem) = private_ca {
            options.map_sqlx_postgres_opts(move |options| options.ssl_root_cert_from_pem(pem.clone()));
        }
        // The pool would wait for ever on a connection whose server has vanished, and so never replace it.
        options.map_sqlx_postgres_pool_opts(|pool| {
            pool.after_release(|connection, _| {
                let ping = tokio::time::timeout(ACQUIRE_TIMEOUT, sqlx::Connection::ping(connection));
                Box::pin(async { ping.await.unwrap_or(Err(sqlx::Error::PoolTimedOut)).map(|()| true) })
            })
        });
        let pool = connect_patiently(options.max_connections(connections)).await;
        let pool = pool.with_context(|| format!("cannot connect to {place}"))?;
        Ok(Self { reader: pool.clone(), writer: pool, pool_size: connections, place })
    }

    pub fn is_postgres(&self) -> bool {
        self.writer.get_database_backend() == DbBackend::Postgres
    }

    pub fn reader(&self) -> &DatabaseConnection {
        &self.reader
    }

    pub fn writer(&self) -> &DatabaseConnection {
        &self.writer
    }

    /// A transaction that may write. On SQLite it takes the write lock now, since an upgrade later cannot wait.
    pub async fn begin(&self) -> Result<DatabaseTransaction, DbErr> {
        let mode = Some(SqliteTransactionMode::Immediate);
        self.writer.begin_with_options(TransactionOptions { sqlite_transaction_mode: mode, ..Default::default() }).await
    }

    /// A transaction that runs alone among those with this `name`, across all replicas.
    async fn begin_exclusive(&self, name: &str) -> Result<DatabaseTransaction, DbErr> {
        let transaction = self.begin().await?;
        if self.is_postgres() {
            // Whatever the server's default, what follows must see what the lock's last holder wrote.
            transaction.execute_unprepared("SET TRANSACTION ISOLATION LEVEL READ COMMITTED").await?;
            let lock = self.statement("SELECT pg_advisory_xact_lock(hashtextextended($1, 0))", [name.into()]);
            transaction.execute_raw(lock).await?;
        }
        Ok(transaction)
    }

    /// A statement with `$1`-style parameters, which both databases read.
    pub fn statement(&self, sql: impl Into<String>, values: impl IntoIterator<Item = Value>) -> Statement {
        Statement::from_sql_and_values(self.writer.get_database_backend(), sql, values)
    }
}

/// Bounds a query that has no request's deadline over it. On a connection whose server has vanished it would never end.
pub async fn in_time<T, E: Into<Error>>(query: impl Future<Output = Result<T, E>>) -> Result<T> {
    let late = |_| Error::unavailable("the database did not answer in time; try again shortly");
    tokio::time::timeout(BACKGROUND_TIMEOUT, query).await.map_err(late)?.map_err(Into::into)
}

fn pool_options(url: &str) -> ConnectOptions {
    let mut options = ConnectOptions::new(url);
    options.acquire_timeout(ACQUIRE_TIMEOUT).sqlx_logging(false);
    options
}

/// The database may be starting too, or another process may be setting up the same SQLite file.
async fn connect_patiently(options: &ConnectOptions) -> Result<DatabaseConnection, DbErr> {
    let started = Instant::now();
    loop {
        match Database::connect(options.clone()).await {
            Err(_) if started.elapsed() < START_PATIENCE => tokio::time::sleep(Duration::from_millis(200)).await,
            outcome => return outcome,
        }
    }
}

impl From<DbErr> for Error {
    fn from(error: DbErr) -> Self {
        if !is_outage(&error) {
            return Self::internal(error);
        }
        telemetry::store_failed(Store::Sql, &error);
        Self::unavailable("the database is unavailable; try again shortly")
    }
}

/// Whether the same statement could work later.
fn is_outage(error: &DbErr) -> bool {
    match error {
        DbErr::ConnectionAcquire(_) | DbErr::Conn(_) => true,
        DbErr::Exec(RuntimeErr::SqlxError(cause)) | DbErr::Query(RuntimeErr::SqlxError(cause)) => match &**cause {
            // SQLSTATE classes 22, 23 and 42 are bad data, broken constraints and bad SQL.
            sqlx::Error::Database(cause) => !cause
                .code()
                .is_some_and(|code| code.len() == 5 && ["22", "23", "42"].iter().any(|class| code.starts_with(class))),
            sqlx::Error::ColumnDecode { .. } | sqlx::Error::Decode(_) | sqlx::Error::Encode(_) => false,
            _ => true,
        },
        _ => false,
    }
}
