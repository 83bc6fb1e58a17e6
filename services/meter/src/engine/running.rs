//! The engine's parts, put together.

use std::sync::Arc;

use snug_runtime::batch::Batcher;
use snug_runtime::sql::{Scans, Sql};
use snug_runtime::telemetry::Decisions;
use snug_runtime::time::Clock;
use snug_runtime::{Context, Result};

use super::balance_reads::BalanceReads;
use super::config::Config;
use super::holders::Holders;
use super::queue::{Ledger, Order};
use super::webhook;
use crate::ledger::actions::{Look, Seen};
use crate::ledger::{Balance, Counter};
use crate::store::balance_read::{BalanceRead, Wanted};
use crate::store::tables::outbox::Announcers;
use crate::store::{Catalog, LedgerStore};
use crate::values::metric::Metric;
use crate::values::names::{AccountId, UserId};
use crate::values::quota::AccountTerms;
use crate::values::units::Units;

pub struct Engine {
    pub config: Config,
    pub clock: Clock,
    pub sql: Sql,
    pub catalog: Catalog,
    pub ledger: Ledger,
    pub holders: Arc<Batcher<Holders>>,
    pub scans: Scans,
    pub decisions: Decisions,
    /// Set if there is a webhook.
    pub(super) announcers: Option<Announcers>,
    balance_reads: Arc<Batcher<BalanceReads>>,
}

impl Engine {
    pub async fn open(context: &Context, announcers: Announcers) -> anyhow::Result<Self> {
        let config = Config::new(&context.settings)?;
        let catalog = Catalog::open(context).await?;
        let announcers = webhook::start(context)?.then_some(announcers);
        let books = LedgerStore {
            sql: context.sql.clone(),
            clock: context.clock.clone(),
            announcers,
            metric_cache: Default::default(),
        };
        Ok(Self {
            config,
            clock: context.clock.clone(),
            sql: context.sql.clone(),
            catalog,
            ledger: Ledger::open(&books),
            holders: Holders::open(context.sql.clone()),
            scans: Scans::new(&context.sql),
            decisions: Decisions::new("meter"),
            announcers,
            balance_reads: BalanceReads::open(context.sql.clone()),
        })
    }

    /// Whether some units would fit. Where one sound counter says it all, it takes no lock.
    pub async fn look(&self, metric: Arc<Metric>, user: UserId, look: Look) -> Result<Seen> {
        if !metric.links.joint
            && let Some(balance) = self.lone_balance(&metric, &user).await?
        {
            return Ok(Seen::new(&balance, balance.shortfall(look.planned)?));
        }
        self.ledger.run(Order { metric, user, action: look }).await
    }

    /// `None` if the account has had grants, or must be counted again.
    async fn lone_balance<'a>(&self, metric: &'a Metric, user: &'a UserId) -> Result<Option<Balance<'a>>> {
        let quota = metric.quota();
        let now = self.clock.now();
        let balance_read = |window| {
            self.balance_reads.run(Wanted { account: AccountId { metric: metric.id, user: user.clone() }, window })
        };
        // Only a user with an anchor has another window, and needs a second look.
        let usual = quota.window(now, &AccountTerms::PLAIN);
        let BalanceRead { standing, mut counters } = balance_read(usual).await?;
        let window = if standing.terms.is_some() { quota.window(now, &standing) } else { usual };
        if window != usual {
            counters = balance_read(window).await?.counters;
        }
        if standing.granted > Units::ZERO || !counters.are_sound() {
            return Ok(None);
        }
        let Counter { used, reserved, .. } = counters.own.map(|own| own.counter).unwrap_or_default();
        Ok(Some(Balance { metric, user, window, limits: quota.limits_for(&standing), used, reserved }))
    }
}
