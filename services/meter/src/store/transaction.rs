//! One transaction of the ledger: lock the accounts, read their metrics again, load, run the actions, save, commit.

use std::collections::{BTreeSet, HashMap};

use sea_orm::DatabaseTransaction;
use snug_runtime::sql::Sql;
use snug_runtime::time::{Clock, Micros};
use snug_runtime::{Error, Result};

use super::locks::{self, LockKey};
use super::metric_cache::MetricCache;
use super::planning;
use super::recount;
use super::tables::outbox::Announcers;
use super::tables::{accounts, alarms, balances, events, grants, outbox, own_prices, payments, reservations, rollups};
use crate::ledger::{Account, AccountPath, AnyOutcome, Metrics, Operation, WorkingSet};
use crate::values::metric::not_found;

/// A metric changes its lock once in its life, so a second attempt is rare and a third rarer.
const MAX_ATTEMPTS: usize = 4;

/// Where the ledger is kept.
#[derive(Clone)]
pub struct LedgerStore {
    pub sql: Sql,
    pub clock: Clock,
    /// Set if alarms and statements also go to the outbox.
    pub announcers: Option<Announcers>,
    pub metric_cache: MetricCache,
}

struct Locked {
    transaction: DatabaseTransaction,
    metrics: Metrics,
}

/// Operations that can be loaded together, each with its place among all.
type Round<'a> = Vec<(usize, &'a Operation)>;

impl LedgerStore {
    /// Returns an outcome for each operation.
    pub async fn transact(&self, operations: &[&Operation]) -> Result<Vec<AnyOutcome>> {
        let mut locked = self.lock(operations).await?;
        let mut outcomes: Vec<_> = operations.iter().map(|_| None).collect();
        for round in rounds(operations, &locked.metrics) {
            let now = self.clock.now();
            let (mut book, reaches) = self.load(&mut locked, &round, now).await?;
            for ((place, operation), reach) in round.into_iter().zip(&reaches) {
                outcomes[place] = Some(operation.apply(&mut book, reach, now));
            }
            self.save(&locked.transaction, &book.accounts, now).await?;
        }
        locked.transaction.commit().await?;
        let or_gone = |(outcome, operation): (Option<AnyOutcome>, &&Operation)| {
            outcome.unwrap_or_else(|| AnyOutcome::failed(not_found(&operation.metric.name)))
        };
        Ok(outcomes.into_iter().zip(operations).map(or_gone).collect())
    }

    /// A cache may be a moment behind, and no decision may rest on a metric that has changed or gone. Nor may the choice
    /// of a lock, so if that turns out wrong it begins again.
    async fn lock(&self, operations: &[&Operation]) -> Result<Locked> {
        let mut metrics = Metrics::new();
        for operation in operations {
            metrics.entry(operation.metric.id).or_insert_with(|| operation.metric.clone());
        }
        metrics.values().for_each(|metric| self.metric_cache.offer(metric));
        let others = operations.iter().flat_map(|operation| &operation.others);
        let wanted: BTreeSet<_> = metrics.keys().chain(others).copied().collect();
        let locks_under = |metrics: &Metrics| -> BTreeSet<_> {
            let lock =
                |operation: &&Operation| Some(LockKey::of(metrics.get(&operation.metric.id)?, &operation.user).lock());
            operations.iter().filter_map(lock).collect()
        };
        for _ in 0..MAX_ATTEMPTS {
            let held = locks_under(&metrics);
            let transaction = self.sql.begin_with(planning::BY_INDEX).await?;
            locks::take(&transaction, held.clone()).await?;
            metrics.clear();
            self.metric_cache.read(&transaction, wanted.clone(), &mut metrics).await?;
            if locks_under(&metrics).is_subset(&held) {
                return Ok(Locked { transaction, metrics });
            }
            transaction.rollback().await?;
        }
        Err(Error::unavailable("the metrics are being changed; try again shortly"))
    }

    async fn load(
        &self,
        locked: &mut Locked,
        round: &Round<'_>,
        now: Micros,
    ) -> Result<(WorkingSet, Vec<AccountPath>)> {
        let Locked { transaction, metrics, .. } = locked;
        let mut book = WorkingSet::default();
        let mut reaches: Vec<_> = round.iter().map(|(_, operation)| operation.reach(&mut book, metrics)).collect();
        let needs: Vec<_> = round.iter().map(|(_, operation)| operation.needs()).collect();
        reaches.iter().zip(&needs).for_each(|(reach, needs)| book.want_records(reach, needs));
        load_records(transaction, &mut book.accounts).await?;

        // A reservation may hold units on metrics that its commit does not name.
        let parts = reaches.iter().zip(&needs).map(|(reach, needs)| book.parts(reach, needs));
        let parts = parts.collect::<Result<Vec<_>>>()?;
        if parts.iter().any(|parts| !parts.is_empty()) {
            self.metric_cache
                .read(transaction, parts.iter().flatten().map(|(_, metric)| *metric).collect(), metrics)
                .await?;
            for (reach, parts) in reaches.iter_mut().zip(parts) {
                parts.into_iter().for_each(|(id, metric)| book.want_part(reach, id, metric, metrics));
            }
            load_records(transaction, &mut book.accounts).await?;
        }

        reaches.iter().zip(&needs).try_for_each(|(reach, needs)| book.want_counters(reach, needs, now))?;
        grants::load(transaction, &mut book.accounts, now).await?;
        recount::load_counters(transaction, &mut book.accounts).await?;
        Ok((book, reaches))
    }

    async fn save(&self, transaction: &DatabaseTransaction, changed: &[Account], now: Micros) -> Result<()> {
        accounts::save(transaction, changed).await?;
        own_prices::save(transaction, changed).await?;
        balances::save(transaction, changed).await?;
        events::save(transaction, changed).await?;
        rollups::save(transaction, changed).await?;
        reservations::save(transaction, changed).await?;
        grants::save(transaction, changed).await?;
        payments::save(transaction, changed).await?;
        let raised = alarms::save(transaction, changed, now).await?;
        match self.announcers {
            Some(announcers) => outbox::save_alarms(transaction, &raised, announcers).await,
            None => Ok(()),
        }
    }
}

/// The operations whose metrics exist. What follows an action that moves windows is in a later round.
fn rounds<'a>(operations: &[&'a Operation], metrics: &Metrics) -> Vec<Round<'a>> {
    let mut rounds: Vec<Round<'a>> = Vec::new();
    let mut moved = HashMap::<LockKey<'_>, usize>::new();
    for (place, &operation) in operations.iter().enumerate() {
        let Some(metric) = metrics.get(&operation.metric.id) else { continue };
        let guarded = LockKey::of(metric, &operation.user);
        let round = moved.get(&guarded).copied().unwrap_or(0);
        if round == rounds.len() {
            rounds.push(Vec::new());
        }
        rounds[round].push((place, operation));
        if operation.moves_windows {
            moved.insert(guarded, round + 1);
        }
    }
    rounds
}

async fn load_records(transaction: &DatabaseTransaction, wanting: &mut [Account]) -> Result<()> {
    accounts::load(transaction, wanting).await?;
    own_prices::load(transaction, wanting).await?;
    events::load(transaction, wanting).await?;
    reservations::load(transaction, wanting).await
}
