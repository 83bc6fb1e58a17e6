//! Drops the events that are past their metric's `retain_days`: it seals their time, splits its sums, and deletes them.
//!
//! Each step can be taken twice, or cut short, so any number of replicas can share the work.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};

use snug_api::Result;
use snug_base::Tasks;
use snug_base::time::Micros;
use snug_sql::in_time;

use super::erasure;
use super::running::Engine;
use crate::billing::PayerKey;
use crate::store::dropping::{self, Deleted, Rows};
use crate::store::known_bounds;
use crate::store::locks::{self, Timeout};
use crate::store::splits::{self, Bound};
use crate::store::tables::{erasures, payers};
use crate::values::calendar::{BUCKET, DAY, bucket_of};
use crate::values::catalog::Catalog;
use crate::values::metric::Metric;
use crate::values::names::{MetricId, UserId};
use crate::values::retention::{Horizon, being_dropped};

const POLL_INTERVAL: Duration = Duration::from_secs(2);
/// A drop begins once some events are this long overdue, since it reads every user's bounds.
const LEEWAY: Micros = DAY / 2;
const USERS_AT_ONCE: usize = 200;
/// For a database that has vanished. What a page has split stays so.
const PAGE_TIMEOUT: Duration = Duration::from_secs(300);
/// After each deletion comes a pause this many times as long, which leaves the database to ingest.
const PAUSE_FACTOR: u32 = 4;
const MAX_READS: usize = 3;

/// For each metric, the time before which this replica has found nothing left to delete.
pub type Cleared = HashMap<MetricId, Micros>;

pub fn start(engine: Arc<Engine>, tasks: &Tasks) {
    tasks.spawn_until_stopped(async move {
        let (mut leeway, mut cleared) = (BUCKET, Cleared::new());
        loop {
            // A step that fails has logged why.
            if drop_overdue(&engine, leeway, &mut cleared).await.is_ok() {
                leeway = LEEWAY;
            }
            tokio::time::sleep(POLL_INTERVAL).await;
        }
    });
}

pub async fn drop_overdue(engine: &Engine, leeway: Micros, cleared: &mut Cleared) -> Result<()> {
    seal(engine, leeway).await?;
    // What is dropped already can be deleted whatever the split meets.
    let splitting = split(engine).await;
    delete(engine, cleared).await.and(splitting)
}

/// If any metric is overdue by `leeway`, all are sealed, so that one pass over the users serves them all.
pub async fn seal(engine: &Engine, leeway: Micros) -> Result<()> {
    let now = engine.clock.now();
    let sealed = |metric: &Metric| {
        // The setting may have been raised since `retain_days` was set.
        let days = metric.definition.retain_days.map(|days| days.max(engine.config.max_event_age_days));
        let due = days.map_or(0, |days| bucket_of(now - Micros::from(days) * DAY));
        Horizon { sealed_until: due.max(metric.horizon.sealed_until), ..metric.horizon }
    };
    if engine.catalog.copy().all().any(|metric| sealed(metric).sealed_until - metric.horizon.sealed_until >= leeway) {
        engine.catalog.move_horizons(sealed).await?;
    }
    Ok(())
}

/// Splits the sums of sealed time at each known bound. That time then counts as dropped.
pub async fn split(engine: &Engine) -> Result<()> {
    let catalog = engine.catalog.copy();
    let sealed_until = |metric: &Metric| catalog.get(metric.id).map_or(0, |known| known.horizon.sealed_until);
    let is_wanted = || engine.catalog.copy().all().any(|metric| metric.horizon.dropped_until < sealed_until(metric));
    let (mut last, mut size) = (PayerKey::default(), USERS_AT_ONCE);
    // Another replica may finish first.
    while is_wanted() {
        let page = tokio::time::timeout(PAGE_TIMEOUT, split_page(engine, &catalog, &last, size)).await;
        match page.unwrap_or_else(|_| Err(being_dropped())) {
            Ok(Some(reached)) => (last, size) = (reached, USERS_AT_ONCE.min(size * 2)),
            Ok(None) => {
                let dropped = |metric: &Metric| Horizon {
                    dropped_until: sealed_until(metric).max(metric.horizon.dropped_until),
                    ..metric.horizon
                };
                return engine.catalog.move_horizons(dropped).await;
            }
            // Large teams, or long histories, may be too much for one statement.
            Err(_) if size > 1 => size = size.div_ceil(8),
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

/// `size` bounds both the users and each transaction's bounds. Returns the last user, unless none is left.
async fn split_page(engine: &Engine, catalog: &Catalog, after: &PayerKey, size: usize) -> Result<Option<PayerKey>> {
    let reading = locks::begin(&engine.sql, Timeout::Long).await?;
    let users = payers::after(&reading, after, size).await?;
    let bounds = known_bounds::of_users(&reading, catalog, &engine.catalog.own_prices, &users).await?;
    reading.commit().await?;
    for bounds in bounds.chunks(size) {
        split_at(engine, bounds.to_vec()).await?;
    }
    Ok(users.get(size - 1).map(Into::into))
}

async fn split_at(engine: &Engine, mut bounds: Vec<Bound<'_>>) -> Result<()> {
    erasure::finish_all(engine).await?;
    let customers: BTreeSet<_> = bounds.iter().map(|bound| UserId::customer(bound.user)).collect();
    let transaction = locks::begin(&engine.sql, Timeout::Long).await?;
    let catalog = engine.catalog.as_of(locks::take(&transaction, customers.clone()).await?.version).await?;
    // An erasure moves a member's events before its sums.
    if erasures::any_among(&transaction, customers).await? {
        return Err(being_dropped());
    }
    bounds.retain(|bound| catalog.get(bound.metric.id).is_some_and(|metric| !metric.horizon.has_dropped(bound.at)));
    splits::split(&transaction, &bounds).await?;
    Ok(transaction.commit().await?)
}

pub async fn delete(engine: &Engine, cleared: &mut Cleared) -> Result<()> {
    let catalog = engine.catalog.copy();
    cleared.retain(|&id, _| catalog.get(id).is_some());
    for metric in catalog.all() {
        if cleared.get(&metric.id).map_or(0, |&until| until) == metric.horizon.dropped_until {
            continue;
        }
        for rows in [Rows::Events, Rows::PlainCommits, Rows::EndedReservations] {
            let mut from = Some(0);
            while let Some(time) = from {
                let began = Instant::now();
                let Deleted { count, next } = in_time(dropping::delete_some(&engine.sql, metric, rows, time)).await?;
                engine.dropped.count(rows, count);
                from = next;
                if next.is_some() {
                    tokio::time::sleep(began.elapsed() * PAUSE_FACTOR).await;
                }
            }
        }
        cleared.insert(metric.id, metric.horizon.dropped_until);
    }
    Ok(())
}

/// Runs a read of usage that holds no lock. It is run again if events that it counted on may have been deleted meanwhile.
pub async fn read<T, F: Future<Output = Result<T>>>(engine: &Engine, read: impl Fn() -> F) -> Result<T> {
    for _ in 0..MAX_READS {
        let before = engine.catalog.copy();
        let answer = read().await?;
        if !has_dropped_more(&before, &*engine.catalog.fresh().await?) {
            return Ok(answer);
        }
    }
    Err(being_dropped())
}

fn has_dropped_more(before: &Catalog, after: &Catalog) -> bool {
    let earlier = |metric: &Metric| before.get(metric.id).map_or(0, |metric| metric.horizon.dropped_until);
    after.version != before.version && after.all().any(|metric| metric.horizon.dropped_until > earlier(metric))
}
