//! A connection whose statement can be stopped from outside, which sea-orm's own cannot.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use futures_util::TryStreamExt;
use sea_orm::sqlx::pool::PoolConnection;
use sea_orm::sqlx::{self, AssertSqlSafe, Postgres, Row, Sqlite, Transaction};
use sea_orm::{ConnectionTrait, QueryResult, Value};
use snug_api::database::failed;
use snug_api::{Error, Result};

use crate::{Sql, in_time};

/// The timeouts are for when this process cannot cancel. The best plan depends on the range that is read.
const SETTINGS: &str = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY; \
    SET LOCAL statement_timeout = '60s'; SET LOCAL idle_in_transaction_session_timeout = '60s'; \
    SET LOCAL plan_cache_mode = force_custom_plan; SET LOCAL jit = off; SELECT pg_backend_pid()";
/// As in [`SETTINGS`].
const LONGEST: Duration = Duration::from_secs(60);
const PAUSE: Duration = Duration::from_millis(250);
/// SQLite asks whether to go on after this many of its instructions.
const INSTRUCTIONS: i32 = 10_000;

pub struct Session {
    connection: Connection,
    /// A statement has begun, and its last row has not been read.
    running: bool,
}

enum Connection {
    Postgres { transaction: Transaction<'static, Postgres>, process: i32 },
    Sqlite { connection: PoolConnection<Sqlite>, cancelled: Arc<AtomicBool> },
}

/// The two drivers share no trait for binding.
macro_rules! visit_rows {
    ($connection:expr, $select:expr, $parameters:expr, $visit:expr) => {{
        let mut query = sqlx::query(AssertSqlSafe($select));
        for parameter in $parameters {
            query = match parameter {
                Value::BigInt(number) => query.bind(number),
                Value::String(text) => query.bind(text),
                other => return Err(Error::internal(format_args!("a scan cannot take {other:?}"))),
            };
        }
        let mut rows = query.fetch($connection);
        while let Some(row) = rows.try_next().await.map_err(failed)? {
            $visit(QueryResult::from(row))?;
        }
    }};
}

impl Session {
    pub async fn open(sql: &Sql) -> Result<Self> {
        let connection = if sql.is_postgres() {
            let mut transaction = sql.reader.bare.get_postgres_connection_pool().begin().await.map_err(failed)?;
            let row = sqlx::raw_sql(SETTINGS).fetch_one(&mut *transaction).await.map_err(failed)?;
            Connection::Postgres { transaction, process: row.try_get(0).map_err(failed)? }
        } else {
            let connection = sql.reader.bare.get_sqlite_connection_pool().acquire().await.map_err(failed)?;
            Connection::Sqlite { connection, cancelled: Arc::default() }
        };
        Ok(Self { connection, running: false })
    }

    pub async fn each(
        &mut self,
        select: String,
        parameters: Vec<Value>,
        mut visit: impl FnMut(QueryResult) -> Result<()>,
    ) -> Result<()> {
        self.running = true;
        match &mut self.connection {
            Connection::Postgres { transaction, .. } => visit_rows!(&mut **transaction, select, parameters, visit),
            Connection::Sqlite { connection, cancelled } => {
                let cancelled = cancelled.clone();
                let go_on = move || !cancelled.load(Relaxed);
                connection.lock_handle().await.map_err(failed)?.set_progress_handler(INSTRUCTIONS, go_on);
                visit_rows!(&mut **connection, select, parameters, visit);
            }
        }
        self.running = false;
        Ok(())
    }

    /// Returns once nothing runs on the connection.
    pub async fn close(self, sql: &Sql) -> Result<()> {
        match self.connection {
            Connection::Postgres { transaction, process } => {
                let cancel = || sql.reader.execute_raw(sql.statement("SELECT pg_cancel_backend($1)", [process.into()]));
                let started = Instant::now();
                while self.running && in_time(cancel()).await.is_err() && started.elapsed() < LONGEST {
                    tokio::time::sleep(PAUSE).await;
                }
                // This meets the cancelled statement's error, after which the pool rolls back.
                let _ = tokio::time::timeout(PAUSE * 4, transaction.rollback()).await;
            }
            Connection::Sqlite { mut connection, cancelled } => {
                cancelled.store(true, Relaxed);
                let handle = connection.lock_handle().await;
                // The handler stays with the connection, and must stop no later statement.
                cancelled.store(false, Relaxed);
                handle.map_err(failed)?.remove_progress_handler();
            }
        }
        Ok(())
    }
}
