//! The configuration in SQL. Reads come from this replica's copy, and writes are in `writes.rs`.

mod dry_run;
mod mirror;
mod names;
mod rows;
mod writes;

use std::sync::{Arc, RwLockReadGuard};

use snug_api::list::{Listing, SortKeys};
use snug_api::{Code, Error, Result};
use snug_sql::{ChangeLog, Context, Schema, Sql};
use tokio::sync::Mutex;

use self::mirror::Mirror;
use self::names::RuleNames;
pub use self::writes::Write;
use crate::config::Config;
use crate::rules::{Assignment, Kind, Rule, Rules};

pub struct Tables;

impl Schema for Tables {
    const PREFIX: &str = "platform_limiter";
    const MIGRATIONS: &[(&str, &str)] = &[
        ("0001_rules", include_str!("../../migrations/0001_rules.sql")),
        ("0002_strict_rules", include_str!("../../migrations/0002_strict_rules.sql")),
    ];
}

pub struct Catalog {
    sql: Sql,
    log: ChangeLog<Tables>,
    mirror: Arc<Mirror>,
    names: Mutex<RuleNames>,
}

fn not_found(what: &str, id: &str) -> Error {
    Code::NotFound.because(format!("there is no {what} {id:?}"))
}

impl Catalog {
    pub async fn open(context: &Context, config: &Config) -> anyhow::Result<Self> {
        let log = ChangeLog::open(&context.sql, &context.clock).await?;
        writes::seed(&log, config).await?;
        let mirror = Mirror::open(context.sql.clone(), config.default, config.cache_ttl, &context.tasks).await?;
        log.follow(mirror.clone(), &context.tasks);
        Ok(Self { sql: context.sql.clone(), log, mirror, names: Mutex::default() })
    }

    pub fn rules(&self) -> RwLockReadGuard<'_, Rules> {
        self.mirror.read()
    }

    pub fn rule(&self, kind: Kind, id: &str) -> Result<Arc<Rule>> {
        self.rules().of(kind).get(id).cloned().ok_or_else(|| not_found(kind.name(), id))
    }

    pub fn user(&self, id: &str) -> Result<Arc<Assignment>> {
        self.rules().users().get(id).cloned().ok_or_else(|| not_found(mirror::USER, id))
    }

    pub fn list_rules(&self, kind: Kind, listing: &Listing) -> (Vec<Arc<Rule>>, i64) {
        fn keys(rule: &Rule) -> SortKeys<'_> {
            SortKeys { name: &rule.name, created_at: rule.created_at, updated_at: rule.updated_at }
        }
        // No decision waits for a sort, so the lock is not held through one.
        let cache = self.rules().lists.rules[kind as usize].clone();
        cache.page(listing, || {
            let mut rules: Vec<_> = self.rules().of(kind).values().cloned().collect();
            rules.retain(|rule| listing.matches(&rule.name));
            rules.sort_unstable_by(|a, b| listing.compare(keys(a), keys(b)));
            rules
        })
    }

    pub fn list_users(&self, listing: &Listing, only_bypasses: bool) -> (Vec<Arc<Assignment>>, i64) {
        fn keys(user: &Assignment) -> SortKeys<'_> {
            SortKeys { name: &user.principal_id, created_at: user.created_at, updated_at: user.updated_at }
        }
        let cache =
            if only_bypasses { self.rules().lists.bypassing_users.clone() } else { self.rules().lists.users.clone() };
        cache.page(listing, || {
            let mut users: Vec<_> = self.rules().users().values().cloned().collect();
            users.retain(|user| user.bypass || !only_bypasses);
            users.retain(|user| {
                listing.matches(&format!("{} {}", user.principal_id, user.tier.as_deref().unwrap_or_default()))
            });
            users.sort_unstable_by(|a, b| listing.compare(keys(a), keys(b)));
            users
        })
    }
}
