//! The engine's parts, put together.

use std::sync::Arc;

use snug_base::time::{Clock, Micros};
use snug_keys::Keyring;
use snug_sql::{Context, Scans, Sql};
use snug_telemetry::Decisions;

use super::config::Config;
use super::queue::Ledger;
use super::refusals::Refusals;
use super::webhook;
use crate::store::dropping::DroppedRows;
use crate::store::tables::outbox::Announcers;
use crate::store::{CatalogStore, DirectoryCache, LedgerStore};
use crate::values::calendar::DAY;

pub struct Engine {
    pub config: Config,
    pub clock: Clock,
    pub sql: Sql,
    pub catalog: Arc<CatalogStore>,
    pub ledger: Ledger,
    pub scans: Scans,
    pub directory: DirectoryCache,
    pub keyring: Arc<Keyring>,
    pub refusals: Arc<Refusals>,
    pub decisions: Decisions,
    pub dropped: DroppedRows,
    /// Set if there is a webhook.
    pub announcers: Option<Announcers>,
}

impl Engine {
    pub async fn open(context: &Context, keyring: Arc<Keyring>, announcers: Announcers) -> anyhow::Result<Self> {
        let config = Config::new(&context.settings)?;
        let catalog = CatalogStore::open(context).await?;
        let announcers = webhook::start(context)?.then_some(announcers);
        let (sql, clock) = (context.sql.clone(), context.clock.clone());
        let max_event_age = Micros::from(config.max_event_age_days) * DAY;
        let store =
            LedgerStore { sql: sql.clone(), clock: clock.clone(), catalog: catalog.clone(), max_event_age, announcers };
        let (ledger, scans) = (Ledger::open(&store), Scans::new(&sql));
        let (decisions, dropped) = (Decisions::new("meter"), DroppedRows::default());
        let (directory, refusals) = (DirectoryCache::default(), Refusals::new(&sql, &clock));
        Ok(Self {
            config,
            clock,
            sql,
            catalog,
            ledger,
            scans,
            directory,
            keyring,
            refusals,
            decisions,
            dropped,
            announcers,
        })
    }
}
