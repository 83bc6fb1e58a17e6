//! This replica's copy of the catalog, which follows the log of changes.

use std::collections::BTreeSet;
use std::sync::{Arc, PoisonError, RwLock};
use std::time::{Duration, Instant};

use snug_api::Result;
use snug_base::time::{Clock, Micros};
use snug_sql::{ChangeLog, Context, Sql, in_time};
use snug_standings::Publisher;
use tokio::sync::{Mutex, Semaphore};

use super::citus::{self, Existing};
use super::customer_cache::CustomerCache;
use super::entity::*;
use super::price_cache::PriceCache;
use super::schema::Tables;
use super::tables::{closes, metrics, packages};
use super::{locks, upgrade};
use crate::values::catalog::Catalog;
use crate::values::metric::{Metric, is_valid_name};
use crate::values::names::{MetricId, PackageKey};

const POLL_INTERVAL: Duration = Duration::from_millis(250);
pub(super) const PACKAGE: &str = "package ";

pub struct CatalogStore {
    pub(super) sql: Sql,
    pub(super) clock: Clock,
    /// An entry's key is a metric's id, a package's key after [`PACKAGE`], or empty for the end of a change.
    pub(super) log: ChangeLog<Tables>,
    pub(super) standings: Publisher,
    pub own_prices: PriceCache,
    pub(super) customers: CustomerCache,
    /// For each `Timeout`. Calls about one customer wait here, so that a burst of them leaves the pool to the ledger.
    pub(super) turns: [Semaphore; 2],
    copy: RwLock<Arc<Catalog>>,
    /// Reads take turns.
    reading: Mutex<LastRead>,
}

struct LastRead {
    /// The log's last entry, or `None` before the first read.
    seq: Option<i64>,
    began: Instant,
}

entity! {
    "meter_changes" key { seq: i64 }
    key: String, at: i64,
}

impl CatalogStore {
    pub async fn open(context: &Context) -> anyhow::Result<Arc<Self>> {
        let log = ChangeLog::open(&context.sql, &context.clock).await?;
        upgrade::finish(&context.sql, &context.clock).await?;
        citus::distribute(&context.sql, Existing::Leave).await?;
        context.sql.follow_shards(locks::TABLE, &context.tasks).await?;
        let reading = Mutex::new(LastRead { seq: None, began: Instant::now() });
        let store = Arc::new(Self {
            sql: context.sql.clone(),
            clock: context.clock.clone(),
            log,
            standings: Publisher::open(context).await?,
            own_prices: PriceCache::default(),
            customers: CustomerCache::default(),
            turns: [4, 8].map(|share| Semaphore::new((context.sql.pool_size as usize / share).max(1))),
            copy: RwLock::default(),
            reading,
        });
        store.customers.look_for_any(store.sql.reader()).await?;
        store.read_changes(None).await?;
        let follower = store.clone();
        let follow = async |store: Arc<Self>| {
            store.fresh().await?;
            in_time(store.customers.look_for_any(store.sql.reader())).await
        };
        context.tasks.repeat(POLL_INTERVAL, move || follow(follower.clone()));
        Ok(store)
    }

    /// Leaves nothing for [`Self::open`] to do.
    pub async fn migrate(context: &Context) -> anyhow::Result<()> {
        context.sql.migrate::<Tables>().await?;
        upgrade::finish(&context.sql, &context.clock).await?;
        citus::distribute(&context.sql, Existing::Move).await
    }

    /// It can lack another replica's change for a moment.
    pub fn copy(&self) -> Arc<Catalog> {
        self.copy.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// With every change that has been committed.
    pub async fn fresh(&self) -> Result<Arc<Catalog>> {
        in_time(self.read_changes(None)).await
    }

    /// `version` has just been read from the log.
    pub async fn as_of(&self, version: Micros) -> Result<Arc<Catalog>> {
        let copy = self.copy();
        if copy.version == version { Ok(copy) } else { self.fresh().await }
    }

    /// A copy that has each of these metrics, if it exists.
    pub async fn having(&self, mut names: impl Iterator<Item = &str>) -> Result<Arc<Catalog>> {
        let copy = self.copy();
        if names.all(|name| copy.has(name) || !is_valid_name(name)) { Ok(copy) } else { Box::pin(self.fresh()).await }
    }

    pub async fn get(&self, name: &str) -> Result<Arc<Metric>> {
        self.having([name].into_iter()).await?.named(name).cloned()
    }

    /// `written` is a metric that this replica has just saved, whose prices need no parsing.
    pub(super) async fn read_changes(&self, written: Option<&Metric>) -> Result<Arc<Catalog>> {
        let asked = Instant::now();
        let mut last = self.reading.lock().await;
        // Anyone can make up a name, so those who are waiting share one read.
        if last.began > asked {
            return Ok(self.copy());
        }
        let (began, known, on) = (Instant::now(), self.copy(), self.sql.reader());
        // The last entry seen is read again: if it is gone, the log was trimmed or the database restored.
        let since = |seq: i64| Entity::find().filter(Column::Seq.gte(seq)).order_by_asc(Column::Seq);
        let mut entries = since(last.seq.unwrap_or(0)).all(on).await?;
        let follows = last.seq.is_some_and(|seq| match entries.first() {
            Some(first) if seq > 0 => first.seq == seq && first.at == known.version,
            first => seq == 0 && first.is_none_or(|first| first.seq == 1),
        });
        if !follows {
            entries = since(0).all(on).await?;
        }
        let (seq, version) = entries.last().map_or((0, 0), |entry| (entry.seq, entry.at));
        if !follows || last.seq != Some(seq) {
            let unseen = entries.iter().filter(|entry| Some(entry.seq) > last.seq);
            let changed: BTreeSet<_> = match follows {
                true => unseen.clone().filter_map(|entry| entry.key.parse().ok().map(MetricId)).collect(),
                false => metrics::ids(on).await?.into_iter().collect(),
            };
            let last_known =
                |id| written.filter(|it| it.id == id).or(known.get(id).map(|it| &**it)).filter(|_| follows);
            let wanted: Vec<_> = changed.iter().map(|&id| (id, last_known(id).map(|it| it.prices.clone()))).collect();
            let read = metrics::read(on, &wanted).await?.into_iter().map(Arc::new);
            let closed_until = closes::last_end(on).await?;
            let keys = unseen.filter_map(|entry| entry.key.strip_prefix(PACKAGE)?.parse().ok().map(PackageKey));
            let keys = follows.then(|| keys.collect::<Vec<_>>());
            let mut all = if follows { known.packages.clone() } else { Arc::default() };
            if keys.as_ref().is_none_or(|keys| !keys.is_empty()) {
                packages::read(on, keys).await?.into_iter().for_each(|package| Arc::make_mut(&mut all).put(package));
            }
            let kept = known.all().filter(|metric| follows && !changed.contains(&metric.id)).cloned();
            let catalog = Arc::new(Catalog::new(kept.chain(read), all, version, closed_until));
            *self.copy.write().unwrap_or_else(PoisonError::into_inner) = catalog;
        }
        *last = LastRead { seq: Some(seq), began };
        Ok(self.copy())
    }
}
