//! The service's state, and its background work.

use std::sync::Arc;
use std::time::Duration;

use snug_runtime::sql::in_time;
use snug_runtime::telemetry::Decisions;
use snug_runtime::time::Clock;
use snug_runtime::{Context, Error, Result, Tasks};
use tokio::sync::{Semaphore, SemaphorePermit};

use crate::config::Config;
use crate::copies::Copies;
use crate::holders::Holders;
use crate::queue::Queue;
use crate::store::{Books, Metrics, Queries};

const MAX_LONG_READS: u32 = 4;
const LONG_READ_WAIT: Duration = Duration::from_millis(1500);

pub struct Meter {
    pub config: Config,
    pub clock: Clock,
    pub metrics: Metrics,
    pub ledger: Queue,
    pub queries: Queries,
    pub holders: Holders,
    pub decisions: Decisions,
    pub copies: Copies,
    long_reads: Semaphore,
}

impl Meter {
    pub async fn open(context: &Context) -> anyhow::Result<Arc<Self>> {
        let copies = Copies(context.redis.clone());
        let (config, metrics) = (Config::new(&context.settings)?, Metrics::open(context).await?);
        let books = Books {
            sql: context.sql.clone(),
            clock: context.clock.clone(),
            has_webhook: crate::webhook::start(context)?,
        };
        Ok(Arc::new(Self {
            config,
            clock: context.clock.clone(),
            metrics,
            ledger: Queue::start(context, &books, &copies),
            queries: Queries(context.sql.clone()),
            holders: Holders::start(context),
            decisions: Decisions::new("meter"),
            copies,
            // Reports must leave the ledger most of the pool.
            long_reads: Semaphore::new(MAX_LONG_READS.min(context.sql.pool_size / 4) as usize),
        }))
    }

    pub fn start_sweeper(self: &Arc<Self>, tasks: &Tasks) {
        let (expirer, purger) = (self.clone(), self.clone());
        tasks.repeat(self.config.sweep_interval, move || expirer.clone().expire_overdue());
        tasks.repeat(Duration::from_secs(5), move || purger.clone().purge_deleted());
    }

    pub async fn purge_deleted(self: Arc<Self>) -> Result<()> {
        while in_time(self.queries.purge(self.clock.now())).await? {}
        Ok(())
    }

    pub async fn long_read(&self) -> Result<SemaphorePermit<'_>> {
        let turn = tokio::time::timeout(LONG_READ_WAIT, self.long_reads.acquire()).await.ok().and_then(Result::ok);
        turn.ok_or_else(|| Error::unavailable("too many reports are running; try again shortly"))
    }
}
