//! Changes to one customer, each a transaction under its lock. The limiters and the webhook hear of it from that same one.

use std::sync::Arc;

use snug_api::{Error, Result};
use snug_base::time::Micros;
use snug_sql::Transaction;
use snug_standings::{Standing, Stay};
use tokio::sync::SemaphorePermit;

use super::catalog::CatalogStore;
use super::locks::{self, Timeout};
use super::tables::outbox::{self, Announcers};
use super::tables::{closes, payers, profiles, statements};
use crate::billing::{Change, Past, Payer, Profile};
use crate::values::calendar::Window;
use crate::values::catalog::Catalog;
use crate::values::names::UserId;
use crate::values::statement::{PaymentStatus, Statement};

/// A customer that is locked. Unless it is committed, nothing has changed.
pub struct LockedCustomer<'a> {
    store: &'a CatalogStore,
    pub transaction: Transaction,
    pub catalog: Arc<Catalog>,
    pub profile: Profile,
    pub exists: bool,
    pub now: Micros,
    _turn: SemaphorePermit<'a>,
}

impl<'a> LockedCustomer<'a> {
    pub async fn open(store: &'a CatalogStore, user: &UserId, timeout: Timeout) -> Result<Self> {
        let turn = store.turns[timeout as usize].acquire().await.map_err(Error::internal)?;
        let transaction = locks::begin(&store.sql, timeout).await?;
        let catalog = store.as_of(locks::take(&transaction, [user.customer()].into()).await?.version).await?;
        let found = profiles::load(&transaction, &catalog.packages, std::slice::from_ref(user)).await?.remove(0);
        let (exists, profile) = (found.is_some(), found.unwrap_or_else(|| Profile::new(user.clone())));
        Ok(Self { store, transaction, catalog, profile, exists, now: store.clock.now(), _turn: turn })
    }

    /// Writes nothing. Returns the statements that the change makes, or `None` if it is none.
    pub async fn change(&mut self, change: &Change) -> Result<Option<Vec<Statement>>> {
        let (on, user) = (&self.transaction, &self.profile.user);
        let payer = payers::load(on, vec![user.clone()]).await?.remove(0);
        let progress = self.profile.subscriber.as_ref().map(|subscriber| &subscriber.progress);
        let closes = if progress.is_none() { closes::all(on).await? } else { Vec::new() };
        let fee = match progress.and_then(|progress| progress.fee_statement.as_ref()) {
            Some(id) => statements::find_of(on, user, id).await?,
            None => None,
        };
        let past = Past {
            last_number: statements::last_numbers(on, std::slice::from_ref(user)).await?[0],
            is_fee_void: fee.is_some_and(|fee| fee.payment.status == PaymentStatus::Void),
            has_had_trial: payer.has_had_trial,
            closed: payer.all_closed(&closes),
            closed_for_all: payer.reached_by(&closes).collect(),
        };
        self.profile.change(change, past, &self.catalog, self.now)
    }

    /// `is_revised` says that its subscription or its suspension has changed.
    pub async fn commit(
        mut self,
        made: &[Statement],
        is_revised: bool,
        announcers: Option<Announcers>,
    ) -> Result<Profile> {
        let on = &self.transaction;
        statements::save(on, made).await?;
        outbox::save_statements(on, made, announcers).await?;
        outbox::save_changes(on, [&mut self.profile].into_iter(), announcers, self.now).await?;
        profiles::save(on, &self.profile, self.now).await?;
        if is_revised {
            self.publish().await?;
        }
        self.transaction.commit().await?;
        Ok(self.profile)
    }

    /// Removes its row, and so ends its subscription. Its trial stays used.
    pub async fn erase(&mut self, announcers: Option<Announcers>) -> Result<()> {
        let (on, user, now) = (&self.transaction, self.profile.user.clone(), self.profile.present(self.now));
        let Profile { suspended, subscriber, .. } = std::mem::replace(&mut self.profile, Profile::new(user.clone()));
        profiles::remove(on, &user).await?;
        if let Some(timeline) = subscriber.as_ref().map(|subscriber| &subscriber.timeline) {
            if timeline.has_had_trial(now) {
                let payer = payers::load(on, vec![user.clone()]).await?.remove(0);
                payers::save(on, &[Payer { has_had_trial: true, ..payer }]).await?;
            }
            outbox::erase_changes(on, &user).await?;
            let ended = timeline.held(now).map(|_| (&self.profile, now + 1));
            outbox::announce(on, ended.into_iter().collect(), announcers).await?;
        }
        if suspended || subscriber.is_some() { self.publish().await } else { Ok(()) }
    }

    /// Has every replica's cache of it read again.
    async fn publish(&self) -> Result<()> {
        let Profile { user, suspended, .. } = &self.profile;
        let now = self.profile.present(self.now);
        locks::revise(&self.transaction, user.customer(), now).await?;
        let stays = match self.profile.timeline().map(|timeline| timeline.spans(Window::from(now))) {
            Some(spans) => {
                spans.map(|(span, held)| Stay { from: span.start, package: held.map(|it| it.package.key.0) }).collect()
            }
            None => vec![Stay { from: now, package: None }],
        };
        self.store.customers.note_one();
        self.store
            .standings
            .customer(&self.transaction, user.as_ref(), &Standing { suspended: *suspended, stays })
            .await
    }
}
