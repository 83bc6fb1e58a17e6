//! The engine's parts, put together.

use std::sync::Arc;

use snug_runtime::batch::Batcher;
use snug_runtime::sql::{Scans, Sql, in_time};
use snug_runtime::telemetry::Decisions;
use snug_runtime::time::Clock;
use snug_runtime::{Context, Result};

use super::config::Config;
use super::copies::Copies;
use super::holders::Holders;
use super::queue::{Ledger, Order};
use super::webhook;
use crate::ledger::actions::{Look, Seen};
use crate::ledger::{Budget, Counter};
use crate::store::purge::{self, Erasure};
use crate::store::tables::balances::Place;
use crate::store::tables::outbox::{self, Announce};
use crate::store::tables::{accounts, balances};
use crate::store::{Books, Catalog, Snapshot};
use crate::values::calendar::Window;
use crate::values::metric::Metric;
use crate::values::names::{AccountId, UserId};
use crate::values::quota::Standing;

pub struct Engine {
    pub config: Config,
    pub clock: Clock,
    pub sql: Sql,
    pub catalog: Catalog,
    pub ledger: Ledger,
    pub holders: Arc<Batcher<Holders>>,
    pub scans: Scans,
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
            scans: Scans::new(&context.sql),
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
        let stored = balances::surroundings(self.sql.reader(), &[Place { account: &account, window }]).await?.remove(0);
        if stored.are_sound() {
            return Budget::new(quota, &standing, window, stored.own.map(|own| own.counter).unwrap_or_default());
        }
        let look = Order { metric: metric.clone(), user: account.user, action: Look };
        let Seen { standing, window, counter } = self.ledger.run(look).await?;
        Budget::new(quota, &standing, window, counter)
    }

    /// Removes all that is stored about a user. If it is cut short, running it again finishes the work.
    pub async fn erase(&self, user: &UserId) -> Result<()> {
        for account in purge::accounts_of(&self.sql, user).await? {
            let version = loop {
                if let Erasure::Finished { version } = in_time(purge::account(&self.sql, &account)).await? {
                    break version;
                }
            };
            let at = self.clock.now();
            let counter = Counter::default();
            let blank = Snapshot { account, version, at, standing: Standing::PLAIN, window: Window::ENDLESS, counter };
            self.copies.publish(vec![blank]).await;
        }
        outbox::erase(&self.sql, user).await
    }
}
