//! Closes subscribers' cycles as they fall due, and announces the changes that no call makes.
//!
//! Each subscriber is looked at again under its lock, so any number of replicas can do this at once.

use std::sync::Arc;
use std::time::{Duration, Instant};

use snug_api::{Code, Result};
use snug_base::Tasks;
use snug_base::time::{Micros, SECOND};
use snug_sql::{Transaction, in_time};

use super::erasure;
use super::running::Engine;
use crate::billing::{Payer, Profile, Subscriber};
use crate::store::closing::{Closer, Page, next_page_size};
use crate::store::customers::LockedCustomer;
use crate::store::cycles::next_periods;
use crate::store::locks::{self, Timeout};
use crate::store::tables::profiles::Due;
use crate::store::tables::{closes, erasures, outbox, payers, profiles};
use crate::values::catalog::Catalog;
use crate::values::names::UserId;
use crate::values::statement::{ClosedBy, Statement};

const POLL_INTERVAL: Duration = Duration::from_secs(1);
const FIRST_PAGE: usize = 16;
/// A page's customers take no events while it lasts.
const MAX_PAGE: usize = 250;
/// After each full page comes a pause this many times as long, which leaves the database to ingest.
const PAUSE_FACTOR: u32 = 4;
/// For a database that has vanished.
const PAGE_TIMEOUT: Duration = Duration::from_secs(120);
/// How long a subscriber whose own data makes its close fail is left, so that it holds up no other.
const RETRY_AFTER: Micros = 300 * SECOND;

pub fn start(engine: Arc<Engine>, tasks: &Tasks) {
    tasks.repeat(POLL_INTERVAL, move || close_due(engine.clone()));
}

pub async fn close_due(engine: Arc<Engine>) -> Result<()> {
    let mut size = FIRST_PAGE;
    while !engine.catalog.copy().packages.is_empty() {
        let began = Instant::now();
        let users = in_time(profiles::due(&engine.sql, due_at(&engine, engine.clock.now()), size)).await?;
        if users.is_empty() {
            break;
        }
        let Ok(outcome) = tokio::time::timeout(PAGE_TIMEOUT, advance(&engine, &users)).await else { break };
        let was_full = users.len() == size;
        match (outcome, &users[..]) {
            (Ok(page), _) => size = next_page_size(size, page.map_or(0, |page| page.size)).min(MAX_PAGE),
            (Err(error), [user]) => {
                in_time(profiles::postpone(
                    engine.sql.writer(),
                    user,
                    due_at(&engine, engine.clock.now() + retry_after(error.code)),
                ))
                .await?;
            }
            (Err(_), _) => size = users.len().div_ceil(8),
        }
        if was_full {
            tokio::time::sleep(began.elapsed() * PAUSE_FACTOR).await;
        }
    }
    Ok(())
}

fn due_at(engine: &Engine, at: Micros) -> Due {
    let delay = Micros::from(engine.config.close_delay_seconds) * SECOND;
    Due { ended_by: at - delay, turned_by: engine.announcers.map(|_| at) }
}

/// An outage is no one's own fault, and may be over in a moment.
fn retry_after(fault: Code) -> Micros {
    if fault == Code::Unavailable { SECOND } else { RETRY_AFTER }
}

/// Closes all that is due for one customer, which the job may not have reached.
pub async fn close_due_for(engine: &Engine, user: &UserId) -> Result<()> {
    let mut is_due = user.is_root() && !engine.catalog.copy().packages.is_empty();
    while is_due {
        is_due = advance(engine, std::slice::from_ref(user)).await?.is_some();
    }
    Ok(())
}

/// Closes the next period of each that has one due. `None` if none has.
async fn advance(engine: &Engine, users: &[UserId]) -> Result<Option<Page>> {
    let customers = || users.iter().map(UserId::customer).collect();
    let transaction = locks::begin(&engine.sql, Timeout::Long).await?;
    let catalog = engine.catalog.as_of(locks::take(&transaction, customers()).await?.version).await?;
    if erasures::any_among(&transaction, customers()).await? {
        transaction.rollback().await?;
        return erasure::finish_all(engine).await.map(|()| Some(Page::default()));
    }
    let now = engine.clock.now();
    let mut all: Vec<_> = profiles::load(&transaction, &catalog.packages, users).await?.into_iter().flatten().collect();
    outbox::save_changes(&transaction, all.iter_mut(), engine.announcers, now).await?;
    let subscribers = all.into_iter().filter_map(|Profile { user, subscriber, .. }| Some((user, subscriber?)));
    let (due, waiting): (Vec<_>, Vec<_>) =
        subscribers.partition(|(_, it)| it.next_end() <= due_at(engine, now).ended_by);
    profiles::advance(&transaction, waiting.iter().map(|(user, it)| (user, it)).collect(), now).await?;

    let mut page = None;
    if !due.is_empty() {
        let payers = payers::load(&transaction, due.iter().map(|(user, _)| user.clone()).collect()).await?;
        let with_end = |(payer, (_, subscriber)): (_, (_, Subscriber))| {
            let end = subscriber.next_end();
            (Payer { subscriber: Some(subscriber), ..payer }, end)
        };
        let payers: Vec<_> = payers.into_iter().zip(due).map(with_end).collect();
        locks::close_until(&transaction, payers.iter().map(|(payer, end)| (payer.user.customer(), *end)).collect())
            .await?;
        let closed = close(engine, &transaction, &catalog, payers, true).await?;
        outbox::save_statements(&transaction, &closed.statements, engine.announcers).await?;
        page = Some(closed);
    }
    transaction.commit().await?;
    Ok(page)
}

/// What a customer's current cycle would close with, or with no subscription all that a user has unbilled.
pub async fn upcoming(engine: &Engine, user: &UserId) -> Result<Vec<Statement>> {
    let locked = LockedCustomer::open(&engine.catalog, user, Timeout::Long).await?;
    let LockedCustomer { ref transaction, ref catalog, ref profile, now, .. } = locked;
    // Earlier cycles that are still open have the first claim on credit. They are closed too, and none of it is committed.
    loop {
        let payer = payers::load_whole(transaction, &catalog.packages, vec![user.clone()]).await?.remove(0);
        let end = payer.subscriber.as_ref().map_or(now + 1, |subscriber| subscriber.next_end());
        let is_over = end <= profile.present(now);
        let page = close(engine, transaction, catalog, vec![(payer, end)], is_over).await?;
        if !is_over {
            return Ok(page.statements);
        }
    }
}

async fn close(
    engine: &Engine,
    transaction: &Transaction,
    catalog: &Catalog,
    payers: Vec<(Payer, Micros)>,
    saves: bool,
) -> Result<Page> {
    let closes = closes::all(transaction).await?;
    let periods = next_periods(transaction, catalog, &closes, payers).await?;
    let closer = Closer {
        transaction,
        catalog,
        own_prices: &engine.catalog.own_prices,
        closes: &closes,
        by: ClosedBy::Subscription,
        for_all: None,
        zone: "UTC",
        now: engine.clock.now(),
    };
    closer.close(periods, saves).await
}
