//! This process's copy of the keys that open something in Snug, and have not been revoked.

use std::collections::HashMap;
use std::sync::atomic::AtomicI64;
use std::sync::{Arc, PoisonError, RwLock};

use sea_orm::sea_query::Expr;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};
use snug_api::Result;
use snug_api::principal::{Bearer, Principal};
use snug_auth::Digest;
use snug_base::time::Micros;
use snug_proto::keys::Access;
use snug_sql::{Follower, Sql};
use tokio::sync::{Mutex, Notify};

use crate::table::row::{Column, Entity, Model};
use crate::table::{FOR_SNUG, changed_at};

pub(super) struct LiveKey {
    pub id: String,
    pub principal: Arc<Principal>,
    pub expires_at: Option<Micros>,
    /// The last use that SQL has, or is about to be told of.
    pub used_at: AtomicI64,
}

type Keys = HashMap<Digest, Arc<LiveKey>>;

pub(super) struct Mirror {
    sql: Sql,
    keys: RwLock<Keys>,
    /// The latest `changed_at` that has been read. Readers take turns under its lock.
    read_to: Mutex<Micros>,
    pub updated: Notify,
}

impl Mirror {
    pub async fn open(sql: Sql) -> Result<Arc<Self>> {
        let mirror = Self { sql, keys: RwLock::default(), read_to: Mutex::default(), updated: Notify::new() };
        mirror.all_changed().await?;
        Ok(Arc::new(mirror))
    }

    pub fn get(&self, digest: &Digest) -> Option<Arc<LiveKey>> {
        self.keys.read().unwrap_or_else(PoisonError::into_inner).get(digest).cloned()
    }

    async fn rows_after(&self, time: Micros) -> Result<Vec<Model>> {
        Ok(Entity::find()
            .filter(Expr::cust(FOR_SNUG))
            .filter(Column::ChangedAt.gt(time))
            .all(self.sql.reader())
            .await?)
    }

    fn update(&self, change: impl FnOnce(&mut Keys)) {
        change(&mut self.keys.write().unwrap_or_else(PoisonError::into_inner));
        self.updated.notify_waiters();
    }
}

impl Follower for Mirror {
    async fn changed(&self, entry: &str) -> Result<()> {
        let mut read_to = self.read_to.lock().await;
        if let Some(deleted) = Digest::parse(entry) {
            self.update(|keys| _ = keys.remove(&deleted));
        } else if let Some(at) = changed_at(entry).filter(|&at| at > *read_to) {
            let rows = self.rows_after(*read_to).await?;
            *read_to = latest(&rows).max(at);
            self.update(|keys| apply(keys, rows));
        }
        Ok(())
    }

    async fn all_changed(&self) -> Result<()> {
        let mut read_to = self.read_to.lock().await;
        let rows = self.rows_after(0).await?;
        *read_to = latest(&rows);
        let mut fresh = Keys::new();
        apply(&mut fresh, rows);
        self.update(|keys| std::mem::swap(keys, &mut fresh));
        Ok(())
    }
}

fn latest(rows: &[Model]) -> Micros {
    rows.iter().map(|row| row.changed_at).max().unwrap_or_default()
}

fn apply(keys: &mut Keys, rows: Vec<Model>) {
    for row in rows {
        let Some(digest) = Digest::parse(&row.digest) else { continue };
        match row.revoked_at {
            Some(_) => keys.remove(&digest),
            None => keys.insert(digest, Arc::new(LiveKey::from(row))),
        };
    }
}

impl From<Model> for LiveKey {
    fn from(row: Model) -> Self {
        // A level from a later release allows nothing here.
        let access = Access::try_from(row.access).unwrap_or(Access::Unspecified);
        let bearer = Bearer::Key { id: row.id.clone(), access, bypass: row.bypass, is_link: row.is_link };
        let principal = Principal { scopes: row.scope_list(), id: row.sub, owner: row.owner, bearer };
        let used_at = row.last_used_at.unwrap_or_default().into();
        Self { id: row.id, principal: Arc::new(principal), expires_at: row.expires_at, used_at }
    }
}
