//! Loads counters, and counts again any whose window has moved, so that a change of calendar forgives nothing.
//!
//! It needs no word of what changed, or when: overlapping counters show it.

use std::collections::BTreeMap;

use sea_orm::DatabaseTransaction;
use snug_runtime::Result;

use super::count::count;
use super::planning;
use super::tables::balances::{self, Place, State, StoredCounter, Surroundings};
use super::tables::reservations::{self, Shortage};
use crate::ledger::{Account, Counter, Credit};
use crate::values::calendar::Window;
use crate::values::names::AccountId;
use crate::values::units::Units;

/// A window that is wanted and has no current counter.
struct Unknown {
    /// Its account's place among those loaded.
    owner: usize,
    account: AccountId,
    window: Window,
    nested: bool,
}

impl Unknown {
    fn place(&self) -> Place<'_> {
        Place { account: &self.account, window: self.window }
    }
}

struct Moved {
    unknown: Unknown,
    surroundings: Surroundings,
}

pub async fn load_counters(transaction: &DatabaseTransaction, accounts: &mut [Account]) -> Result<()> {
    balances::load_current(transaction, accounts).await?;
    let mut unknown = Vec::new();
    for (owner, Account { id, metric, counters, .. }) in accounts.iter().enumerate() {
        // Other aggregations count nothing.
        let wanted = counters.wanted().filter(|_| metric.definition.adds_up());
        unknown.extend(wanted.map(|&window| Unknown {
            owner,
            account: id.clone(),
            window,
            nested: metric.definition.nested,
        }));
    }
    let places: Vec<_> = unknown.iter().map(Unknown::place).collect();
    let surroundings = balances::surroundings(transaction, &places).await?;

    let mut moved = Vec::new();
    for (unknown, surroundings) in unknown.into_iter().zip(surroundings) {
        if !surroundings.are_sound() {
            moved.push(Moved { unknown, surroundings });
        } else if let Some(own) = surroundings.own {
            accounts[unknown.owner].counters.found(own.window, own.counter);
        }
    }
    if !moved.is_empty() {
        let counters = recount(transaction, &moved).await?;
        for (Moved { unknown, .. }, counter) in moved.into_iter().zip(counters) {
            accounts[unknown.owner].counters.found(unknown.window, counter);
        }
    }
    accounts.iter_mut().for_each(|account| account.counters.found_no_more());
    Ok(())
}

/// Stores a current counter for each, and retires those in its way.
async fn recount(transaction: &DatabaseTransaction, moved: &[Moved]) -> Result<Vec<Counter>> {
    planning::afresh(transaction).await?;
    let mut retiring = BTreeMap::new();
    for Moved { unknown, surroundings } in moved {
        let stored = surroundings.own.iter().chain(&surroundings.others);
        let live = stored.filter(|balance| matches!(balance.state, State::Unchecked | State::Current));
        retiring.extend(live.map(|balance| ((&unknown.account, balance.window), &balance.counter)));
    }
    keep_unexplained(transaction, &retiring).await?;

    let places: Vec<_> = moved.iter().map(|moved| moved.unknown.place()).collect();
    let mut counters = count(transaction, &places, |place| moved[place].unknown.nested).await?;
    let mut written = Vec::new();
    for (Moved { unknown, surroundings }, counter) in moved.iter().zip(&mut counters) {
        if let Some(StoredCounter { counter: own, .. }) = &surroundings.own {
            counter.fired = own.fired.clone();
            counter.credit = Credit { paid: counter.credit.paid, ..own.credit.clone() };
        }
        retiring.remove(&(&unknown.account, unknown.window));
        written.push((
            &unknown.account,
            StoredCounter { window: unknown.window, counter: counter.clone(), state: State::Current },
        ));
    }
    for ((account, window), counter) in retiring {
        written.push((account, StoredCounter { window, counter: counter.clone(), state: State::Retired }));
    }
    balances::replace(transaction, written).await?;
    Ok(counters)
}

/// 0.1.0 kept what a plain commit came to in the counter alone. Before that is retired, the amount needs another home.
async fn keep_unexplained(
    transaction: &DatabaseTransaction,
    retiring: &BTreeMap<(&AccountId, Window), &Counter>,
) -> Result<()> {
    let places: Vec<_> = retiring.keys().map(|&(account, window)| Place { account, window }).collect();
    // It had no teams, and what a team's counter has beyond its own rows finds no commit of that release.
    let explained = count(transaction, &places, |_| false).await?;
    let mut shortages = Vec::new();
    for ((place, stored), explained) in places.iter().zip(retiring.values()).zip(explained) {
        let units = stored.used.saturating_sub(explained.used);
        if units > Units::ZERO {
            shortages.push(Shortage { account: place.account, window: place.window, units });
        }
    }
    reservations::attribute(transaction, &shortages).await
}
