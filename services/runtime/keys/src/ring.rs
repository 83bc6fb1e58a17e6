//! Says whose a secret is, notes its use, and tells every process of a change.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use futures_util::future::BoxFuture;
use sea_orm::{ColumnTrait, EntityTrait, ModelTrait, QueryFilter};
use snug_api::principal::Principal;
use snug_api::{Code, Error, Result};
use snug_auth::{ApiKeys, Digest, KeySecret};
use snug_base::time::{Clock, Micros, SECOND};
use snug_sql::{Change, ChangeLog, Context, Follower, in_time};

use crate::customer_keys::{CustomerKey, CustomerKeys};
use crate::mirror::{LiveKey, Mirror};
use crate::table::Tables;
use crate::table::row::{Column, Entity, Model};

/// A secret that claims to be this new may still be on its way from the process that made it.
const NEW_FOR: Micros = 3 * SECOND;
const ARRIVAL_PATIENCE: Duration = Duration::from_secs(1);
/// How often a key that is in constant use is written to.
const USE_PRECISION: Micros = 600 * SECOND;
const CUSTOMERS_USE_PRECISION: Micros = 3600 * SECOND;
const NOTING_PAUSE: Duration = Duration::from_secs(1);
const USES_AT_ONCE: usize = 1000;
/// A use beyond these is noted when its key is next used.
const MAX_WAITING_USES: usize = 20_000;

pub struct Keyring {
    log: ChangeLog<Tables>,
    mirror: Arc<Mirror>,
    /// Only the process that verifies them follows their changes.
    customers: OnceLock<Arc<CustomerKeys>>,
    clock: Clock,
    /// The keys whose use SQL has yet to hear of, by id.
    used: Mutex<BTreeSet<String>>,
}

impl Keyring {
    pub async fn open(Context { sql, clock, tasks, .. }: &Context) -> anyhow::Result<Arc<Self>> {
        let log = ChangeLog::open(sql, clock).await?;
        let mirror = Mirror::open(sql.clone()).await?;
        log.follow(mirror.clone(), tasks);
        let ring =
            Arc::new(Self { log, mirror, customers: OnceLock::new(), clock: clock.clone(), used: Mutex::default() });
        let kept = ring.clone();
        tasks.repeat(NOTING_PAUSE, move || in_time(kept.clone().store_uses()));
        Ok(ring)
    }

    /// From now on, this process can verify customers' keys.
    pub fn serve_customers(&self, Context { sql, tasks, .. }: &Context) {
        self.log.follow(self.customers.get_or_init(|| CustomerKeys::new(sql)).clone(), tasks);
    }

    /// `None` unless it is the secret of a key with no access, which still works.
    pub async fn customer_key(&self, secret: &str) -> Result<Option<Arc<CustomerKey>>> {
        let customers = self.customers.get().ok_or_else(|| Error::internal("customers' keys are not served here"))?;
        let Some(secret) = KeySecret::new(secret).filter(KeySecret::is_for_customer) else { return Ok(None) };
        let now = self.clock.now();
        let key = customers.get(secret.digest()).await?.filter(|key| key.expires_at.is_none_or(|end| now < end));
        Ok(key.inspect(|key| self.note_use(&key.id, &key.used_at, now, CUSTOMERS_USE_PRECISION)))
    }

    pub fn now(&self) -> Micros {
        self.clock.now()
    }

    fn note_use(&self, id: &str, used_at: &AtomicI64, now: Micros, precision: Micros) {
        if now - used_at.load(Ordering::Relaxed) >= precision
            && let mut used = self.used()
            && used.len() < MAX_WAITING_USES
        {
            used_at.store(now, Ordering::Relaxed);
            used.insert(id.to_owned());
        }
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

    pub(crate) async fn delete(&self, change: &mut Change, key: Model) -> Result<()> {
        self.log.add(change, &key.digest).await?;
        key.delete(&change.transaction).await?;
        Ok(())
    }

    pub async fn commit(&self, change: Change) -> Result<()> {
        let entry = change.at.to_string();
        self.log.commit(change, &entry).await?;
        // The change is stored. If it cannot be read back now, the next poll brings it.
        let _ = self.mirror.changed(&entry).await;
        if let Some(customers) = self.customers.get() {
            let _ = customers.changed(&entry).await;
        }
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
            self.note_use(&key.id, &key.used_at, now, USE_PRECISION);
            Ok(key.principal.clone())
        })
    }

    fn holder(&self, secret: KeySecret<'_>) -> Option<Arc<Principal>> {
        Some(self.mirror.get(&secret.digest())?.principal.clone())
    }
}
