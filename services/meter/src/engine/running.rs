//! The engine's parts, put together.

use std::sync::Arc;

use snug_runtime::batch::Batcher;
use snug_runtime::sql::{Scans, Sql};
use snug_runtime::telemetry::Decisions;
use snug_runtime::time::Clock;
use snug_runtime::{Context, Result};

use super::config::Config;
use super::glances::Glances;
use super::holders::Holders;
use super::queue::{Ledger, Order};
use super::webhook;
use crate::ledger::actions::{Look, Seen};
use crate::ledger::{Balance, Counter};
use crate::store::glance::{Glance, Wanted};
use crate::store::tables::outbox::Announcers;
use crate::store::{Books, Catalog};
use crate::values::metric::Metric;
use crate::values::names::{AccountId, UserId};
use crate::values::quota::Standing;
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
    glances: Arc<Batcher<Glances>>,
}

impl Engine {
    pub async fn open(context: &Context, announcers: Announcers) -> anyhow::Result<Self> {
        let config = Config::new(&context.settings)?;
        let catalog = Catalog::open(context).await?;
        let announcers = webhook::start(context)?.then_some(announcers);
        let books =
            Books { sql: context.sql.clone(), clock: context.clock.clone(), announcers, shelf: Default::default() };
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
            glances: Glances::open(context.sql.clone()),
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
        let glance =
            |window| self.glances.run(Wanted { account: AccountId { metric: metric.id, user: user.clone() }, window });
        // Only a user with an anchor has another window, and needs a second look.
        let usual = quota.window(now, &Standing::PLAIN);
        let Glance { standing, mut counters } = glance(usual).await?;
        let window = if standing.terms.is_some() { quota.window(now, &standing) } else { usual };
        if window != usual {
            counters = glance(window).await?.counters;
        }
        if standing.granted > Units::ZERO || !counters.are_sound() {
            return Ok(None);
        }
        let Counter { used, reserved, .. } = counters.own.map(|own| own.counter).unwrap_or_default();
        Ok(Some(Balance { metric, user, window, limits: quota.limits_for(&standing), used, reserved }))
    }
}
