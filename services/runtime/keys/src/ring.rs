//! Says whose a secret is, notes its use, and tells every process of a change.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures_util::future::BoxFuture;
use sea_orm::{ColumnTrait, EntityTrait, ModelTrait, QueryFilter};
use snug_api::principal::Principal;
use snug_api::{Code, Result};
use snug_auth::{ApiKeys, Digest, KeySecret};
use snug_base::time::{Clock, Micros, SECOND};
use snug_sql::{Change, ChangeLog, Context, Follower, in_time};

use crate::mirror::{LiveKey, Mirror};
use crate::table::Tables;
use crate::table::row::{Column, Entity, Model};

/// A secret that claims to be this new may still be on its way from the process that made it.
const NEW_FOR: Micros = 3 * SECOND;
const ARRIVAL_PATIENCE: Duration = Duration::from_secs(1);
/// How often a key that is in constant use is written to.
const USE_PRECISION: Micros = 600 * SECOND;
const NOTING_PAUSE: Duration = Duration::from_secs(1);
const USES_AT_ONCE: usize = 5000;

pub struct Keyring {
    log: ChangeLog<Tables>,
    mirror: Arc<Mirror>,
    clock: Clock,
    /// The keys whose use SQL has yet to hear of, by id.
    used: Mutex<BTreeSet<String>>,
}

impl Keyring {
    pub async fn open(Context { sql, clock, tasks, .. }: &Context) -> anyhow::Result<Arc<Self>> {
        let log = ChangeLog::open(sql, clock).await?;
        let mirror = Mirror::open(sql.clone()).await?;
        log.follow(mirror.clone(), tasks);
        let ring = Arc::new(Self { log, mirror, clock: clock.clone(), used: Mutex::default() });
        let kept = ring.clone();
        tasks.repeat(NOTING_PAUSE, move || in_time(kept.clone().store_uses()));
        Ok(ring)
    }

    async fn arrival(&self, digest: &Digest) -> Arc<LiveKey> {
        loop {
            let updated = self.mirror.updated.notified();
            match self.mirror.get(digest) {
                Some(key) => return key,
                None => updated.await,
            }
        }
    }

    /// Rows that are made or revoked in it must get its time as their `changed_at`.
    pub async fn begin(&self) -> Result<Change> {
        self.log.begin().await
    }

    pub async fn delete(&self, change: &mut Change, key: Model) -> Result<()> {
        self.log.add(change, &key.digest).await?;
        key.delete(&change.transaction).await?;
        Ok(())
    }

    pub async fn commit(&self, change: Change) -> Result<()> {
        let entry = change.at.to_string();
        self.log.commit(change, &entry).await?;
        // The change is stored. If it cannot be read back now, the next poll brings it.
        let _ = self.mirror.changed(&entry).await;
        Ok(())
    }

    async fn store_uses(self: Arc<Self>) -> Result<()> {
        let ids: Vec<_> = self.used().iter().take(USES_AT_ONCE).cloned().collect();
        if ids.is_empty() {
            return Ok(());
        }
        // Under the writers' lock, so that it cannot deadlock with a revocation of the same rows.
        let change = self.log.begin().await?;
        let update = Entity::update_many().col_expr(Column::LastUsedAt, change.at.into());
        update.filter(Column::Id.is_in(&ids)).exec(&change.transaction).await?;
        change.transaction.commit().await?;
        let mut used = self.used();
        ids.iter().for_each(|id| _ = used.remove(id));
        Ok(())
    }

    fn used(&self) -> MutexGuard<'_, BTreeSet<String>> {
        self.used.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl ApiKeys for Keyring {
    fn caller<'a>(&'a self, secret: KeySecret<'a>) -> BoxFuture<'a, Result<Arc<Principal>>> {
        Box::pin(async move {
            let now = self.clock.now();
            let digest = secret.digest();
            let mut key = self.mirror.get(&digest);
            if key.is_none() && secret.made_at().is_some_and(|made_at| (now - made_at).abs() < NEW_FOR) {
                key = Box::pin(tokio::time::timeout(ARRIVAL_PATIENCE, self.arrival(&digest))).await.ok();
            }
            let key = key.ok_or_else(|| Code::Unauthorized.because("the key is wrong, or has been revoked"))?;
            if key.expires_at.is_some_and(|end| end <= now) {
                return Err(Code::Unauthorized.because("the key has expired"));
            }
            if now - key.used_at.load(Ordering::Relaxed) >= USE_PRECISION {
                key.used_at.store(now, Ordering::Relaxed);
                self.used().insert(key.id.clone());
            }
            Ok(key.principal.clone())
        })
    }

    fn holder(&self, secret: KeySecret<'_>) -> Option<Arc<Principal>> {
        Some(self.mirror.get(&secret.digest())?.principal.clone())
    }
}
