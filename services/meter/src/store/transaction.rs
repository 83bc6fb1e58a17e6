//! One transaction of the ledger: lock the accounts, read their metrics again, load, run the actions, save, commit.

use std::collections::HashMap;
use std::sync::Arc;

use sea_orm::DatabaseTransaction;
use snug_runtime::Result;
use snug_runtime::sql::Sql;
use snug_runtime::time::{Clock, Micros};

use super::locks::{self, lock_of};
use super::recount;
use super::tables::outbox::Announce;
use super::tables::{accounts, alarms, balances, events, grants, metrics, outbox, reservations, rollups};
use crate::ledger::{Account, AnyOutcome, Counter, Operation};
use crate::values::calendar::Window;
use crate::values::metric::{Metric, not_found};
use crate::values::names::{AccountId, MetricId};
use crate::values::quota::Standing;

/// Where the ledger is kept.
#[derive(Clone)]
pub struct Books {
    pub sql: Sql,
    pub clock: Clock,
    /// Set if alarms also go to the outbox.
    pub announce: Option<Announce>,
}

pub struct Settled {
    /// One for each operation.
    pub outcomes: Vec<AnyOutcome>,
    /// One for each account.
    pub snapshots: Vec<Snapshot>,
}

/// An account's current window, as one transaction left it.
pub struct Snapshot {
    pub account: AccountId,
    /// Higher for a later transaction on the account.
    pub version: i64,
    pub at: Micros,
    pub standing: Standing,
    pub window: Window,
    pub counter: Counter,
}

/// An account's operations that can be loaded together, each with its place among all.
type Turn<'a> = Vec<(usize, &'a Operation)>;

type Metrics = HashMap<MetricId, Arc<Metric>>;

impl Books {
    pub async fn transact(&self, operations: &[&Operation]) -> Result<Settled> {
        let transaction = self.sql.begin_with(locks::PLANNING).await?;
        let locks = operations.iter().map(|operation| lock_of(operation.metric.id, &operation.user)).collect();
        let version = locks::take(&transaction, locks).await?;

        // A cache may be a moment behind, and no decision may rest on a metric that has changed or gone.
        let known: HashMap<_, _> =
            operations.iter().map(|operation| (operation.metric.id, &operation.metric)).collect();
        let metrics = metrics::refresh(&transaction, known.into_values().collect()).await?;

        let mut outcomes: Vec<_> = operations.iter().map(|_| None).collect();
        let mut snapshots = HashMap::with_capacity(operations.len());
        for turns in rounds(operations, &metrics) {
            let now = self.clock.now();
            let mut accounts = load(&transaction, &turns, &metrics, now).await?;
            for (account, turn) in accounts.iter_mut().zip(turns) {
                let window = account.window_at(now)?;
                for (place, operation) in turn {
                    outcomes[place] = Some(operation.apply(account, now));
                }
                let standing = account.standing()?.clone();
                let counter = account.budget(window)?.counter;
                let snapshot = Snapshot { account: account.id.clone(), version, at: now, standing, window, counter };
                snapshots.insert(account.id.clone(), snapshot);
            }
            self.save(&transaction, &accounts, now).await?;
        }
        transaction.commit().await?;
        let or_gone = |(outcome, operation): (Option<AnyOutcome>, &&Operation)| {
            outcome.unwrap_or_else(|| AnyOutcome::failed(not_found(&operation.metric.name)))
        };
        let outcomes = outcomes.into_iter().zip(operations).map(or_gone).collect();
        Ok(Settled { outcomes, snapshots: snapshots.into_values().collect() })
    }

    async fn save(&self, transaction: &DatabaseTransaction, changed: &[Account], now: Micros) -> Result<()> {
        accounts::save(transaction, changed).await?;
        balances::save(transaction, changed).await?;
        events::save(transaction, changed).await?;
        rollups::save(transaction, changed).await?;
        reservations::save(transaction, changed).await?;
        grants::save(transaction, changed).await?;
        let raised = alarms::save(transaction, changed, now).await?;
        match self.announce {
            Some(announce) => outbox::save(transaction, &raised, announce).await,
            None => Ok(()),
        }
    }
}

/// A turn for each account whose metric exists. What follows an action that moves its windows is in a later round.
fn rounds<'a>(operations: &[&'a Operation], metrics: &Metrics) -> Vec<Vec<Turn<'a>>> {
    #[derive(Default)]
    struct Seat {
        round: usize,
        turn: Option<usize>,
    }
    let mut rounds: Vec<Vec<Turn<'a>>> = Vec::new();
    let mut seats = HashMap::<_, Seat>::with_capacity(operations.len());
    for (place, &operation) in operations.iter().enumerate() {
        if !metrics.contains_key(&operation.metric.id) {
            continue;
        }
        let seat = seats.entry((operation.metric.id, &operation.user)).or_default();
        if seat.round == rounds.len() {
            rounds.push(Vec::new());
        }
        let turns = &mut rounds[seat.round];
        let turn = *seat.turn.get_or_insert_with(|| {
            turns.push(Vec::new());
            turns.len() - 1
        });
        turns[turn].push((place, operation));
        if operation.moves_windows {
            *seat = Seat { round: seat.round + 1, turn: None };
        }
    }
    rounds
}

async fn load(
    transaction: &DatabaseTransaction,
    turns: &[Turn<'_>],
    metrics: &Metrics,
    now: Micros,
) -> Result<Vec<Account>> {
    let mut loaded = Vec::with_capacity(turns.len());
    let mut needs = Vec::with_capacity(turns.len());
    for turn in turns {
        let (_, first) = turn[0];
        loaded.push(Account::new(metrics[&first.metric.id].clone(), first.user.clone()));
        needs.push(turn.iter().flat_map(|(_, operation)| operation.needs()).collect::<Vec<_>>());
    }

    loaded.iter_mut().zip(&needs).for_each(|(account, needs)| account.want_records(needs));
    accounts::load(transaction, &mut loaded).await?;
    events::load(transaction, &mut loaded).await?;
    reservations::load(transaction, &mut loaded).await?;
    grants::load(transaction, &mut loaded).await?;

    loaded.iter_mut().zip(&needs).try_for_each(|(account, needs)| account.want_counters(needs, now))?;
    recount::load_counters(transaction, &mut loaded).await?;
    Ok(loaded)
}
