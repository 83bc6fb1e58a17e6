//! The service's state, its sweeper, and `check`.

use std::sync::Arc;
use std::time::Duration;

use snug_proto::meter::{CheckRequest, CheckResponse};
use snug_runtime::auth::Principal;
use snug_runtime::telemetry::Decisions;
use snug_runtime::time::Clock;
use snug_runtime::{Context, Error, Result, Tasks};
use tokio::sync::{Semaphore, SemaphorePermit};

use crate::amount::Amount;
use crate::config::Config;
use crate::copies::Copies;
use crate::holders::Holders;
use crate::queue::Queue;
use crate::quota::limit_text;
use crate::store::{Books, Metrics, Queries};
use crate::users::acting_for;
use crate::window::Window;

/// Reports must leave the ledger some of the pool.
const LONG_READS: usize = 4;
const LONG_READ_WAIT: Duration = Duration::from_millis(1500);

pub struct Meter {
    pub config: Config,
    pub clock: Clock,
    pub metrics: Metrics,
    pub ledger: Queue,
    pub queries: Queries,
    pub holders: Holders,
    pub decisions: Decisions,
    copies: Copies,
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
            long_reads: Semaphore::new(LONG_READS),
        }))
    }

    pub fn start_sweeper(self: &Arc<Self>, tasks: &Tasks) {
        let (expirer, purger) = (self.clone(), self.clone());
        tasks.repeat(self.config.sweep_interval, move || expirer.clone().expire_overdue());
        tasks.repeat(Duration::from_secs(5), move || purger.clone().purge_deleted());
    }

    pub async fn purge_deleted(self: Arc<Self>) -> Result<()> {
        while self.queries.purge(self.clock.now()).await? {}
        Ok(())
    }

    pub async fn long_read(&self) -> Result<SemaphorePermit<'_>> {
        let turn = tokio::time::timeout(LONG_READ_WAIT, self.long_reads.acquire()).await.ok().and_then(Result::ok);
        turn.ok_or_else(|| Error::unavailable("too many reports are running; try again shortly"))
    }

    pub async fn check(&self, caller: &Principal, request: CheckRequest) -> Result<CheckResponse> {
        let user = acting_for(caller, request.user_id)?;
        let metric = self.metrics.get(&request.metric).await?;
        let planned = Amount::optional("planned_units", &request.planned_units)?.unwrap_or_default();
        let (quota, now) = (metric.quota(), self.clock.now());

        let copy = self.copies.read(metric.id, &user, now).await;
        let (standing, window, balance) =
            match copy.filter(|copy| copy.window == quota.window(now, copy.standing.anchor())) {
                Some(copy) => (copy.standing, copy.window, copy.balance),
                None => {
                    let standing = self.queries.standing(&metric, &user).await?;
                    let window = quota.window(now, standing.anchor());
                    (standing, window, self.queries.balance(&metric, &user, window).await?)
                }
            };
        let limits = quota.limits_for(&standing);
        let exceeds =
            |limit: Option<Amount>| limit.is_some_and(|limit| balance.used + balance.reserved + planned > limit);
        let bound = |at| snug_proto::timestamp(at).filter(|_| window != Window::default());
        Ok(CheckResponse {
            allowed: !(quota.enabled && exceeds(limits.hard)),
            current_usage: balance.used.into(),
            reserved_units: balance.reserved.into(),
            planned_units: planned.into(),
            soft_limit: limit_text(limits.soft),
            soft_limit_exceeded: exceeds(limits.soft),
            hard_limit: limit_text(limits.hard),
            hard_limit_exceeded: exceeds(limits.hard),
            window_start: bound(window.start),
            window_end: bound(window.end),
        })
    }
}
