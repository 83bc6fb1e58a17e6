//! Customers' keys, which are for the caller's own API. Each is read when it is first shown, and dropped when revoked.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::AtomicI64;

use sea_orm::sea_query::Expr;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QuerySelect};
use snug_api::Result;
use snug_auth::Digest;
use snug_base::time::Micros;
use snug_sql::{Follower, RowCache, RowSource, Sql};
use tokio::sync::Mutex;

use crate::table::row::{Column, Entity};
use crate::table::{FOR_CUSTOMERS, changed_at};

/// After a larger revocation, the whole cache is dropped.
const MAX_REVOKED: usize = 10_000;

pub struct CustomerKey {
    pub id: Box<str>,
    pub sub: Box<str>,
    pub name: Box<str>,
    pub(crate) expires_at: Option<Micros>,
    /// The last use that SQL has, or is about to be told of.
    pub(crate) used_at: AtomicI64,
}

pub(crate) struct CustomerKeys {
    sql: Sql,
    cache: RowCache<Table>,
    /// No key that was revoked by then is cached. Readers take turns under its lock.
    read_to: Mutex<Micros>,
}

struct Table(Sql);

impl CustomerKeys {
    pub fn new(sql: &Sql) -> Arc<Self> {
        Arc::new(Self { sql: sql.clone(), cache: RowCache::new(Table(sql.clone())), read_to: Mutex::default() })
    }

    pub async fn get(&self, digest: Digest) -> Result<Option<Arc<CustomerKey>>> {
        match self.cache.cached(&digest) {
            Some(known) => Ok(known),
            // Boxed, so that the calls that hit do not carry a query's state.
            None => Box::pin(self.cache.read(digest)).await,
        }
    }
}

impl Follower for CustomerKeys {
    async fn changed(&self, entry: &str) -> Result<()> {
        let mut read_to = self.read_to.lock().await;
        let Some(at) = changed_at(entry) else { return self.cache.changed(Vec::from_iter(Digest::parse(entry))).await };
        if at <= *read_to {
            return Ok(());
        }
        let revoked = Entity::find().filter(Expr::cust(FOR_CUSTOMERS)).filter(Column::RevokedAt.is_not_null());
        let revoked = revoked.filter(Column::ChangedAt.gt(*read_to)).select_only().column(Column::Digest);
        let digests: Vec<String> = revoked.limit(MAX_REVOKED as u64).into_tuple().all(self.sql.reader()).await?;
        match digests.len() {
            0 => {}
            MAX_REVOKED => self.cache.all_changed().await?,
            _ => self.cache.changed(digests.iter().filter_map(|it| Digest::parse(it)).collect()).await?,
        }
        *read_to = at;
        Ok(())
    }

    async fn all_changed(&self) -> Result<()> {
        let mut read_to = self.read_to.lock().await;
        self.cache.all_changed().await?;
        // A restored database has gone back in time.
        *read_to = 0;
        Ok(())
    }
}

impl RowSource for Table {
    type Key = Digest;
    type Row = CustomerKey;
    const MAX_BYTES: u64 = 320 << 20;

    fn bytes(CustomerKey { id, sub, name, .. }: &CustomerKey) -> usize {
        size_of::<CustomerKey>() + 32 + id.len() + sub.len() + name.len()
    }

    async fn read(&self, digests: &HashSet<Digest>) -> Result<Vec<(Digest, CustomerKey)>> {
        let live = Entity::find().filter(Expr::cust(FOR_CUSTOMERS)).filter(Column::RevokedAt.is_null());
        let rows =
            live.filter(Column::Digest.is_in(digests.iter().map(Digest::to_string))).all(self.0.reader()).await?;
        let entry = |row: crate::row::Model| {
            let (expires_at, used_at) = (row.expires_at, row.last_used_at.unwrap_or_default().into());
            let key =
                CustomerKey { id: row.id.into(), sub: row.sub.into(), name: row.name.into(), expires_at, used_at };
            Some((Digest::parse(&row.digest)?, key))
        };
        Ok(rows.into_iter().filter_map(entry).collect())
    }
}
