//! One transaction of the ledger: lock the customers, load, run the actions, save, commit.

use std::collections::HashMap;
use std::sync::Arc;

use snug_api::Result;
use snug_base::time::{Clock, Micros};
use snug_sql::{Connection, Sql, Transaction};

use super::catalog::CatalogStore;
use super::locks::{self, Locked, Timeout};
use super::recount::recount;
use super::splits;
use super::tables::outbox::Announcers;
use super::tables::sums::SumRow;
use super::tables::{accounts, alarms, events, fired, grants, outbox, profiles, reservations, sums};
use crate::ledger::{AnyOutcome, Operation, WorkingSet};
use crate::values::names::{AccountId, MetricId, Whose};
use crate::values::units::Direction;

/// Where the ledger is kept.
#[derive(Clone)]
pub struct LedgerStore {
    pub sql: Sql,
    pub clock: Clock,
    pub catalog: Arc<CatalogStore>,
    pub max_event_age: Micros,
    /// Set if alarms and statements also go to the outbox.
    pub announcers: Option<Announcers>,
}

impl LedgerStore {
    /// Returns an outcome for each operation.
    pub async fn transact(&self, operations: &[&Operation]) -> Result<Vec<AnyOutcome>> {
        let transaction = locks::begin(&self.sql, Timeout::Usual).await?;
        let locked = locks::take(&transaction, operations.iter().map(|operation| operation.customer).collect()).await?;
        let catalog = self.catalog.as_of(locked.version).await?;
        let mut outcomes = Vec::with_capacity(operations.len());
        for round in rounds(operations) {
            let mut set = WorkingSet::new(catalog.clone(), self.clock.now(), self.max_event_age);
            self.catalog.customers.load(&transaction, &locked.revisions, &mut set).await?;
            let uncounted =
                self.load(&transaction, &mut set, round.iter().map(|&place| operations[place]).collect()).await?;
            if !uncounted.is_empty() {
                Box::pin(recount(&transaction, &self.catalog.own_prices, &mut set, &uncounted)).await?;
            }
            outcomes.extend(round.into_iter().map(|place| (place, operations[place].apply(&mut set))));
            set.shorten_balances()?;
            self.save(&transaction, &set, &locked).await?;
        }
        transaction.commit().await?;
        outcomes.sort_by_key(|(place, _)| *place);
        Ok(outcomes.into_iter().map(|(_, outcome)| outcome).collect())
    }

    /// Runs operations that change nothing, with no lock. One has no outcome if a balance of its customer must be counted.
    pub async fn read(&self, operations: &[Operation]) -> Result<Vec<Option<AnyOutcome>>> {
        let mut set = WorkingSet::new(self.catalog.copy(), self.clock.now(), self.max_event_age);
        if self.catalog.customers.has_any() {
            let revisions =
                locks::revisions(self.sql.reader(), operations.iter().map(|it| it.customer).collect()).await?;
            // Under a lock, the catalog is sure to have their packages.
            if self.catalog.customers.load(self.sql.reader(), &revisions, &mut set).await.is_err() {
                return Ok(operations.iter().map(|_| None).collect());
            }
        }
        let uncounted = self.load(self.sql.reader(), &mut set, operations.iter().collect()).await?;
        let mut uncounted: Vec<_> = uncounted.iter().map(|id| id.user.customer()).collect();
        uncounted.sort_unstable();
        Ok(operations
            .iter()
            .map(|it| uncounted.binary_search(&it.customer).is_err().then(|| it.apply(&mut set)))
            .collect())
    }

    /// Returns the accounts whose balances must be counted.
    async fn load(
        &self,
        on: &impl Connection,
        set: &mut WorkingSet,
        mut waiting: Vec<&Operation>,
    ) -> Result<Vec<AccountId>> {
        // A record says what else is needed: a commit's user, or the budgets that a voided event fed.
        loop {
            waiting.retain(|operation| !operation.want(set));
            if waiting.is_empty() {
                break;
            }
            reservations::load(on, set).await?;
            events::load(on, set).await?;
            grants::load(on, set).await?;
            splits::load(on, set).await?;
        }
        let priced = set.readings.keys().filter_map(|id| Some((&**set.catalog.get(id.metric)?, &id.user)));
        self.catalog.own_prices.load(on, priced.collect(), &mut set.own_prices).await?;
        let stored = accounts::load(on, set.readings.keys().collect()).await?;
        Ok(set.open(stored))
    }

    async fn save(&self, transaction: &Transaction, set: &WorkingSet, locked: &Locked) -> Result<()> {
        let changed = set.accounts.iter().filter(|(_, open)| open.is_changed);
        profiles::add(
            transaction,
            changed.clone().filter(|(_, open)| !open.is_stored).map(|(id, _)| &id.user),
            set.now,
        )
        .await?;
        accounts::save(transaction, changed.map(|(id, open)| (id, &open.account)).collect()).await?;
        for AccountId { metric, user } in set.moved_minimums() {
            accounts::drop_balances(transaction, &Whose::User(user), &[metric]).await?;
        }
        events::save(transaction, set).await?;
        save_sums(transaction, set, locked).await?;
        reservations::save(transaction, set).await?;
        grants::save(transaction, set.grants.changed().map(|changed| (&changed.key.account, changed.value)).collect())
            .await?;
        fired::save(transaction, set.new_alarms.iter().map(|new| (&new.account, new.breach)).collect()).await?;
        for audit in &set.audits {
            transaction.audit(set.now, audit.clone()).await?;
        }
        let raised = alarms::save(transaction, set).await?;
        outbox::save_alarms(transaction, &raised, self.announcers).await
    }
}

async fn save_sums(transaction: &Transaction, set: &WorkingSet, locked: &Locked) -> Result<()> {
    let [mut rows, mut late] = [Vec::new(), Vec::new()];
    for changed in set.events.changed() {
        let account = &changed.key.account;
        let closed_until =
            locked.closed_until.get(&account.user.customer()).map_or(0, |&end| end).max(set.catalog.closed_until);
        let taken_out = changed.stored.map(|stored| (stored, Direction::Out));
        let signed = taken_out.into_iter().chain([(changed.value, Direction::In)]);
        for (recorded, direction) in signed.filter(|(recorded, _)| !recorded.voided) {
            let row = SumRow::new(account, recorded, direction)?;
            // No statement has a plain commit.
            if let Some(metric) = set.catalog.get(account.metric).filter(|_| row.at < closed_until) {
                late.push(SumRow { user_id: metric.payer(&account.user).to_string(), ..row.clone() });
            }
            let horizon = set.catalog.get(MetricId(account.metric.0.abs())).map(|metric| metric.horizon);
            rows.push(SumRow { at: horizon.unwrap_or_default().sum_time(row.at), ..row });
        }
    }
    sums::add_events(transaction, rows).await?;
    sums::add(transaction, sums::LATE, late).await
}

/// The places of the operations that can be loaded together. What follows a change to a customer's rules comes later.
fn rounds(operations: &[&Operation]) -> Vec<Vec<usize>> {
    let mut rounds: Vec<Vec<_>> = Vec::new();
    let mut next = HashMap::new();
    for (place, operation) in operations.iter().enumerate() {
        let round = next.get(&operation.customer).copied().unwrap_or(0);
        rounds.resize_with(rounds.len().max(round + 1), Vec::new);
        rounds[round].push(place);
        if operation.changes_rules {
            next.insert(operation.customer, round + 1);
        }
    }
    rounds
}
