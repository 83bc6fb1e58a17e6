//! Runs single statements. On PostgreSQL each gets a transaction of its own, since only that can carry a timeout.

use std::sync::Arc;

use sea_orm::sea_query::Values;
use sea_orm::sqlx::query::Query;
use sea_orm::sqlx::{self, AssertSqlSafe, Postgres, Transaction};
use sea_orm::{ConnectionTrait, DatabaseConnection, DbBackend, DbErr, ExecResult, QueryResult, Statement};
use sea_orm_migration::async_trait::async_trait;
use sea_query_sqlx::SqlxValues;
use snug_api::database::failed;

use crate::limits::TRANSACTION;
use crate::shards::{KnownShards, Shards};
use crate::transaction::Connection;

#[derive(Clone)]
pub struct Pool {
    /// With no timeout on the server's side.
    pub(super) bare: DatabaseConnection,
    pub(super) shards: KnownShards,
}

impl Connection for Pool {
    fn shards(&self) -> Option<Arc<Shards>> {
        self.shards.get()
    }
}

impl Pool {
    pub(super) fn new(bare: DatabaseConnection) -> Self {
        Self { bare, shards: KnownShards::default() }
    }

    /// `None` on SQLite. One trip both begins it and sets it up.
    async fn begin(&self) -> Result<Option<Transaction<'static, Postgres>>, DbErr> {
        if self.get_database_backend() != DbBackend::Postgres {
            return Ok(None);
        }
        let begin = AssertSqlSafe(format!("BEGIN; {TRANSACTION}"));
        self.bare.get_postgres_connection_pool().begin_with(begin).await.map(Some).map_err(failed)
    }
}

fn query(statement: Statement) -> Query<'static, Postgres, SqlxValues> {
    sqlx::query_with(AssertSqlSafe(statement.sql), SqlxValues(statement.values.unwrap_or(Values(Vec::new()))))
}

#[async_trait]
impl ConnectionTrait for Pool {
    fn get_database_backend(&self) -> DbBackend {
        self.bare.get_database_backend()
    }

    async fn execute_raw(&self, statement: Statement) -> Result<ExecResult, DbErr> {
        let Some(mut transaction) = self.begin().await? else { return self.bare.execute_raw(statement).await };
        let done = query(statement).execute(&mut *transaction).await.map_err(failed)?;
        transaction.commit().await.map_err(failed)?;
        Ok(done.into())
    }

    async fn execute_unprepared(&self, sql: &str) -> Result<ExecResult, DbErr> {
        self.execute_raw(Statement::from_string(self.get_database_backend(), sql)).await
    }

    async fn query_one_raw(&self, statement: Statement) -> Result<Option<QueryResult>, DbErr> {
        Ok(self.query_all_raw(statement).await?.into_iter().next())
    }

    async fn query_all_raw(&self, statement: Statement) -> Result<Vec<QueryResult>, DbErr> {
        let Some(mut transaction) = self.begin().await? else { return self.bare.query_all_raw(statement).await };
        let rows = query(statement).fetch_all(&mut *transaction).await.map_err(failed)?;
        transaction.commit().await.map_err(failed)?;
        Ok(rows.into_iter().map(QueryResult::from).collect())
    }
}
