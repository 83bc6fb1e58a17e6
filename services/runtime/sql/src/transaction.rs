//! A transaction, and what it has in common with the pool.

use std::sync::{Arc, Mutex, PoisonError};

use sea_orm::{ConnectionTrait, DatabaseTransaction, DbBackend, DbErr, ExecResult, QueryResult, Statement};
use sea_orm_migration::async_trait::async_trait;
use snug_api::Audit;

use crate::shards::Shards;

/// What runs statements.
pub trait Connection: ConnectionTrait {
    /// `None` unless Citus has distributed the tables.
    fn shards(&self) -> Option<Arc<Shards>>;

    fn is_postgres(&self) -> bool {
        self.get_database_backend() == DbBackend::Postgres
    }
}

/// Dropping it rolls it back.
pub struct Transaction {
    pub(crate) bare: DatabaseTransaction,
    shards: Option<Arc<Shards>>,
    unlogged: Mutex<Vec<Audit>>,
}

impl Transaction {
    pub(crate) fn new(bare: DatabaseTransaction, shards: Option<Arc<Shards>>) -> Self {
        Self { bare, shards, unlogged: Mutex::default() }
    }

    pub(crate) fn log_on_commit(&self, audit: Audit) {
        self.unlogged.lock().unwrap_or_else(PoisonError::into_inner).push(audit);
    }

    pub async fn commit(self) -> Result<(), DbErr> {
        self.bare.commit().await?;
        self.unlogged.into_inner().unwrap_or_else(PoisonError::into_inner).iter().for_each(Audit::log);
        Ok(())
    }

    pub async fn rollback(self) -> Result<(), DbErr> {
        self.bare.rollback().await
    }
}

impl Connection for Transaction {
    fn shards(&self) -> Option<Arc<Shards>> {
        self.shards.clone()
    }
}

#[async_trait]
impl ConnectionTrait for Transaction {
    fn get_database_backend(&self) -> DbBackend {
        self.bare.get_database_backend()
    }

    async fn execute_raw(&self, statement: Statement) -> Result<ExecResult, DbErr> {
        self.bare.execute_raw(statement).await
    }

    async fn execute_unprepared(&self, sql: &str) -> Result<ExecResult, DbErr> {
        self.bare.execute_unprepared(sql).await
    }

    async fn query_one_raw(&self, statement: Statement) -> Result<Option<QueryResult>, DbErr> {
        self.bare.query_one_raw(statement).await
    }

    async fn query_all_raw(&self, statement: Statement) -> Result<Vec<QueryResult>, DbErr> {
        self.bare.query_all_raw(statement).await
    }

    fn support_returning(&self) -> bool {
        self.bare.support_returning()
    }
}
