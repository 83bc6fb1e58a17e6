//! A limiter's side: every package's tiers, and the standings of the customers that it has been asked about.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard};
use std::time::Duration;

use sea_orm::{ConnectionTrait, EntityTrait};
use snug_api::{Error, Result};
use snug_base::time::{Clock, Micros};
use snug_sql::{ChangeLog, Context, Follower, RowCache, RowSource, Sql};

use crate::standing::{Digest, Entitlement, Standing, Tiers};
use crate::tables::{Tables, packages};

/// How long a check waits for a customer that is not known yet.
const PATIENCE: Duration = Duration::from_millis(500);

pub struct Standings {
    sql: Sql,
    clock: Clock,
    packages: RwLock<Packages>,
    customers: Arc<RowCache<Customers>>,
    /// While SQL fails or is slow, a read goes on without its check.
    is_failing: Arc<AtomicBool>,
}

#[derive(Default)]
struct Packages {
    tiers: HashMap<i64, Tiers>,
    changed_at: Micros,
    has_platform_tiers: bool,
}

struct Customers(Sql);

impl Standings {
    pub async fn open(context: &Context) -> anyhow::Result<Arc<Self>> {
        let log = ChangeLog::<Tables>::open(&context.sql, &context.clock).await?;
        let (sql, clock) = (context.sql.clone(), context.clock.clone());
        let customers = Arc::new(RowCache::new(Customers(sql.clone())));
        let standings =
            Arc::new(Self { sql, clock, packages: RwLock::default(), customers, is_failing: Arc::default() });
        standings.read_packages().await?;
        log.follow(standings.clone(), &context.tasks);
        Ok(standings)
    }

    /// As [`Self::entitlement`], for the platform limiter. While no package has a platform tier, no one is looked up.
    pub async fn platform_entitlement(&self, principal: &str) -> Entitlement {
        let Packages { changed_at: since, has_platform_tiers, .. } = *self.packages();
        if has_platform_tiers {
            self.entitlement(principal).await
        } else {
            Entitlement { since, ..Entitlement::default() }
        }
    }

    pub async fn entitlement(&self, customer: &str) -> Entitlement {
        let digest = Digest::of(customer);
        let standing = match self.customers.cached(&digest) {
            Some(known) => known,
            // Boxed, so that the checks that hit do not carry a query's state.
            None => Box::pin(self.look_up(digest)).await,
        };
        let Some(standing) = standing else { return Entitlement::default() };
        let (stay, packages) = (standing.stay(self.clock.now()), self.packages());
        Entitlement {
            tiers: stay.and_then(|stay| packages.tiers.get(&stay.package?)).cloned().unwrap_or_default(),
            since: stay.map_or(0, |stay| stay.from.max(packages.changed_at)),
            suspended: standing.suspended,
        }
    }

    async fn look_up(&self, digest: Digest) -> Option<Arc<Standing>> {
        let (customers, is_failing) = (self.customers.clone(), self.is_failing.clone());
        // A task of its own, so that the next check finds the answer even if this one has left.
        let read =
            tokio::spawn(async move { is_failing.store(customers.read(digest).await.is_err(), Ordering::Relaxed) });
        if !self.is_failing.load(Ordering::Relaxed) && tokio::time::timeout(PATIENCE, read).await.is_err() {
            self.is_failing.store(true, Ordering::Relaxed);
        }
        self.customers.cached(&digest).flatten()
    }

    fn packages(&self) -> RwLockReadGuard<'_, Packages> {
        self.packages.read().unwrap_or_else(PoisonError::into_inner)
    }

    async fn read_packages(&self) -> Result<()> {
        let mut all = Packages::default();
        for row in packages::Entity::find().all(self.sql.reader()).await? {
            let [tier, platform_tier] = [row.tier, row.platform_tier].map(|it| (!it.is_empty()).then(|| it.into()));
            all.changed_at = all.changed_at.max(row.changed_at);
            all.has_platform_tiers |= platform_tier.is_some();
            all.tiers.insert(row.key, Tiers { tier, platform_tier });
        }
        *self.packages.write().unwrap_or_else(PoisonError::into_inner) = all;
        Ok(())
    }
}

impl Follower for Standings {
    async fn changed(&self, key: &str) -> Result<()> {
        match Digest::parse(key) {
            Some(digest) => self.customers.changed(vec![digest]).await,
            None => self.read_packages().await,
        }
    }

    async fn all_changed(&self) -> Result<()> {
        self.read_packages().await?;
        self.customers.all_changed().await
    }
}

impl RowSource for Customers {
    type Key = Digest;
    type Row = Standing;
    const MAX_BYTES: u64 = 192 << 20;

    fn bytes(standing: &Standing) -> usize {
        size_of::<Standing>() + size_of_val(&*standing.stays)
    }

    async fn read(&self, wanted: &HashSet<Digest>) -> Result<Vec<(Digest, Standing)>> {
        let sql = &self.0;
        let digests = serde_json::Value::from_iter(wanted.iter().map(Digest::to_string)).to_string();
        let given = if sql.is_postgres() { "jsonb_array_elements_text($1::jsonb)" } else { "json_each($1)" };
        let select = format!(
            "SELECT given.value, (SELECT standing FROM standings_customers WHERE digest = given.value) FROM {given} AS given"
        );
        let mut found = Vec::new();
        for row in sql.reader().query_all_raw(sql.statement(select, [digests.into()])).await? {
            let (digest, standing): (String, Option<String>) = row.try_get_many_by_index()?;
            let Some((digest, standing)) = Digest::parse(&digest).zip(standing) else { continue };
            found.push((digest, serde_json::from_str(&standing).map_err(Error::internal)?));
        }
        Ok(found)
    }
}
