//! The engine's parts, put together.

use std::sync::Arc;

use snug_runtime::batch::Batcher;
use snug_runtime::sql::Sql;
use snug_runtime::telemetry::Decisions;
use snug_runtime::time::Clock;
use snug_runtime::{Context, Result};

use super::config::Config;
use super::copies::Copies;
use super::holders::Holders;
use super::long_reads::LongReads;
use super::queue::Ledger;
use super::webhook;
use crate::ledger::Budget;
use crate::store::tables::outbox::Announce;
use crate::store::tables::{accounts, balances};
use crate::store::{Books, Catalog};
use crate::values::metric::Metric;
use crate::values::names::{AccountId, UserId};

pub struct Engine {
    pub config: Config,
    pub clock: Clock,
    pub sql: Sql,
    pub catalog: Catalog,
    pub ledger: Ledger,
    pub holders: Arc<Batcher<Holders>>,
    pub long_reads: LongReads,
    pub decisions: Decisions,
    copies: Copies,
}

impl Engine {
    pub async fn open(context: &Context, announce: Announce) -> anyhow::Result<Self> {
        let config = Config::new(&context.settings)?;
        let catalog = Catalog::open(context).await?;
        let copies = Copies(context.redis.clone());
        let announce = webhook::start(context)?.then_some(announce);
        let books = Books { sql: context.sql.clone(), clock: context.clock.clone(), announce };
        Ok(Self {
            config,
            clock: context.clock.clone(),
            sql: context.sql.clone(),
            catalog,
            ledger: Ledger::open(&books, &copies),
            holders: Holders::open(context.sql.clone()),
            long_reads: LongReads::new(&context.sql),
            decisions: Decisions::new("meter"),
            copies,
        })
    }

    /// A user's budget in the current window. Nothing is decided by it, so it may come from a copy.
    pub async fn budget<'a>(&self, metric: &'a Arc<Metric>, user: UserId) -> Result<Budget<'a>> {
        let account = AccountId { metric: metric.id, user };
        let quota = metric.quota();
        let now = self.clock.now();
        if let Some(copy) = self.copies.read(&account, now).await
            && copy.window == quota.window(now, &copy.standing)
        {
            return Budget::new(quota, &copy.standing, copy.window, copy.counter());
        }
        let standing = accounts::standing(self.sql.reader(), &account).await?;
        let window = quota.window(now, &standing);
        Budget::new(quota, &standing, window, balances::counter(self.sql.reader(), &account, window).await?)
    }
}
