//! A limiter's side: every package's tiers, and the standings of the customers that it has been asked about.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard};
use std::time::Duration;

use sea_orm::{ConnectionTrait, EntityTrait};
use snug_api::{Error, Result};
use snug_base::time::{Clock, Micros};
use snug_queue::batch::{Batcher, Capacity, Recovery, Worker};
use snug_sql::{ChangeLog, Context, Follower, Sql, in_time};

use crate::standing::{Digest, Entitlement, Standing, Tiers};
use crate::tables::{Tables, packages};

const MAX_KNOWN: u64 = 1_000_000;
/// Anyone can make up an id, so those are kept apart, where they crowd out no customer.
const MAX_ABSENT: u64 = 200_000;
/// One read at a time, so that an older one can never overwrite a newer.
const READS: Capacity = Capacity { batches_at_once: 1, batch_weight: 1000, total_weight: 32_768 };
/// How long a check waits for a customer that is not known yet.
const PATIENCE: Duration = Duration::from_millis(500);

pub struct Standings {
    sql: Sql,
    clock: Clock,
    packages: RwLock<Packages>,
    customers: Customers,
    reads: Arc<Batcher<Reader>>,
}

#[derive(Default)]
struct Packages {
    tiers: HashMap<i64, Tiers>,
    changed_at: Micros,
    has_platform_tiers: bool,
}

#[derive(Clone)]
struct Customers {
    known: moka::sync::Cache<Digest, Arc<Standing>>,
    absent: moka::sync::Cache<Digest, ()>,
    /// While SQL fails or is slow, a read goes on without its check.
    is_failing: Arc<AtomicBool>,
}

impl Standings {
    pub async fn open(context: &Context) -> anyhow::Result<Arc<Self>> {
        let log = ChangeLog::<Tables>::open(&context.sql, &context.clock).await?;
        let (known, absent) = (moka::sync::Cache::new(MAX_KNOWN), moka::sync::Cache::new(MAX_ABSENT));
        let customers = Customers { known, absent, is_failing: Arc::default() };
        let (sql, clock) = (context.sql.clone(), context.clock.clone());
        let reads = Batcher::new(Reader { sql: sql.clone(), customers: customers.clone() }, READS);
        let standings = Arc::new(Self { sql, clock, packages: RwLock::default(), customers, reads });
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
        let mut standing = self.customers.known.get(&digest);
        if standing.is_none() && self.customers.absent.get(&digest).is_none() {
            // Boxed, so that the checks that hit do not carry a query's state.
            standing = Box::pin(self.look_up(digest)).await;
        }
        let Some(standing) = standing else { return Entitlement::default() };
        let (stay, packages) = (standing.stay(self.clock.now()), self.packages());
        Entitlement {
            tiers: stay.and_then(|stay| packages.tiers.get(&stay.package?)).cloned().unwrap_or_default(),
            since: stay.map_or(0, |stay| stay.from.max(packages.changed_at)),
            suspended: standing.suspended,
        }
    }

    async fn look_up(&self, digest: Digest) -> Option<Arc<Standing>> {
        let Customers { known, is_failing, .. } = &self.customers;
        let reads = self.reads.clone();
        // A task of its own, so that the next check finds the answer even if this one has left.
        let read = tokio::spawn(async move { reads.run(Read::New(digest)).await });
        if !is_failing.load(Ordering::Relaxed) && tokio::time::timeout(PATIENCE, read).await.is_err() {
            is_failing.store(true, Ordering::Relaxed);
        }
        known.get(&digest)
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
            Some(digest) => self.reads.run(Read::Changed(digest)).await,
            None => self.read_packages().await,
        }
    }

    async fn all_changed(&self) -> Result<()> {
        self.read_packages().await?;
        self.reads.run(Read::AllChanged).await
    }
}

enum Read {
    New(Digest),
    /// It is read only if it is cached.
    Changed(Digest),
    AllChanged,
}

struct Reader {
    sql: Sql,
    customers: Customers,
}

impl Worker for Reader {
    type Job = Read;
    type Answer = ();
    const STORE: &str = "the database";

    async fn run(&self, jobs: &[Read]) -> Result<Vec<()>> {
        let Customers { known, absent, is_failing } = &self.customers;
        let mut wanted = HashSet::new();
        for job in jobs {
            match *job {
                Read::New(digest) => _ = wanted.insert(digest),
                Read::Changed(digest) => {
                    wanted.extend((known.contains_key(&digest) || absent.contains_key(&digest)).then_some(digest));
                }
                Read::AllChanged => {
                    known.invalidate_all();
                    absent.invalidate_all();
                }
            }
        }
        if !wanted.is_empty() {
            let read = in_time(self.read(wanted)).await;
            is_failing.store(read.is_err(), Ordering::Relaxed);
            read?;
        }
        Ok(vec![(); jobs.len()])
    }

    fn recovery(_: &Error) -> Recovery {
        Recovery::FailBatch
    }
}

impl Reader {
    async fn read(&self, mut wanted: HashSet<Digest>) -> Result<()> {
        let Self { sql, customers: Customers { known, absent, .. } } = self;
        let digests = serde_json::Value::from_iter(wanted.iter().map(Digest::to_string)).to_string();
        let given = if sql.is_postgres() { "jsonb_array_elements_text($1::jsonb)" } else { "json_each($1)" };
        let select = format!(
            "SELECT given.value, (SELECT standing FROM standings_customers WHERE digest = given.value) FROM {given} AS given"
        );
        for row in sql.reader().query_all_raw(sql.statement(select, [digests.into()])).await? {
            let (digest, standing): (String, Option<String>) = row.try_get_many_by_index()?;
            let Some((digest, standing)) = Digest::parse(&digest).zip(standing) else { continue };
            known.insert(digest, Arc::new(serde_json::from_str(&standing).map_err(Error::internal)?));
            absent.invalidate(&digest);
            wanted.remove(&digest);
        }
        for digest in wanted {
            absent.insert(digest, ());
            known.invalidate(&digest);
        }
        Ok(())
    }
}
