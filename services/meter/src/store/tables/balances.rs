//! The quota counters: one for each account and window.
//!
//! An account's current counters never overlap, so each has had everything that is timed within it. A counter that
//! comes to overlap others retires them. None is deleted, so where no counter reaches, nothing has been counted.

use std::collections::BTreeMap;

use sea_orm::{ConnectionTrait, DatabaseTransaction};
use snug_runtime::Result;

use super::lookup;
use crate::ledger::{Account, Counter};
use crate::store::bulk::{self, Found};
use crate::store::query::row;
use crate::values::calendar::Window;
use crate::values::names::AccountId;
use crate::values::units::Units;

pub const TABLE: &str = "meter_balances";

#[derive(Clone, Copy, PartialEq)]
pub enum State {
    /// Written by 0.1.0, which let counters overlap.
    Unchecked = 0,
    Current = 1,
    Retired = 2,
}

pub struct Balance {
    pub window: Window,
    pub counter: Counter,
    pub state: State,
}

/// One window of one account.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub account: &'a AccountId,
    pub window: Window,
}

row! {
    struct BalanceRow {
        metric_id: i64,
        user_id: String,
        window_start: i64,
        window_end: i64,
        used: String,
        reserved: String,
        /// For each threshold that has fired, its name, and then `<name>=<level>`, all separated by spaces.
        alarmed: String,
        state: i64,
    }
}

row! {
    struct ByWindow { metric_id: i64, user_id: String, window_start: i64, window_end: i64 }
}

impl ByWindow {
    fn new(account: &AccountId, window: Window) -> Self {
        let user_id = account.user.to_string();
        Self { metric_id: account.metric.0, user_id, window_start: window.start, window_end: window.end }
    }
}

impl BalanceRow {
    fn new(Place { account, window }: Place<'_>, counter: &Counter, state: State) -> Self {
        let fired: Vec<_> = counter.fired.iter().map(|(name, level)| format!("{name} {name}={level}")).collect();
        Self {
            metric_id: account.metric.0,
            user_id: account.user.to_string(),
            window_start: window.start,
            window_end: window.end,
            used: counter.used.to_string(),
            reserved: counter.reserved.to_string(),
            alarmed: fired.join(" "),
            state: state as i64,
        }
    }

    fn balance(self) -> Result<Balance> {
        let mut fired = BTreeMap::new();
        for word in self.alarmed.split_whitespace() {
            let (name, level) = word.split_once('=').unwrap_or((word, "0"));
            fired.insert(name.parse()?, level.parse::<Units>()?);
        }
        Ok(Balance {
            window: Window { start: self.window_start, end: self.window_end },
            counter: Counter { used: self.used.parse()?, reserved: self.reserved.parse()?, fired },
            state: match self.state {
                0 => State::Unchecked,
                1 => State::Current,
                _ => State::Retired,
            },
        })
    }
}

/// Loads the wanted counters that are current. The others stay wanted.
pub async fn load_current(transaction: &DatabaseTransaction, accounts: &mut [Account]) -> Result<()> {
    let keys =
        |account: &Account| account.counters.wanted().map(|&window| ByWindow::new(&account.id, window)).collect();
    let receive = |account: &mut Account, row: BalanceRow| {
        let Balance { window, counter, state } = row.balance()?;
        if state == State::Current {
            account.counters.found(window, counter);
        }
        Ok(())
    };
    lookup::load(transaction, TABLE, accounts, keys, receive).await
}

/// What is stored for a window, and for those that overlap it.
#[derive(Default)]
pub struct Surroundings {
    pub own: Option<Balance>,
    pub others: Vec<Balance>,
}

impl Surroundings {
    /// Whether `own`, or its absence, tells the truth about the window.
    pub fn are_sound(&self) -> bool {
        self.others.is_empty() || self.own.as_ref().is_some_and(|own| own.state == State::Current)
    }
}

pub async fn surroundings(on: &impl ConnectionTrait, places: &[Place<'_>]) -> Result<Vec<Surroundings>> {
    let key = |place: &Place<'_>| {
        let range = place.window.range();
        ByWindow::new(place.account, Window { start: range.start, end: range.end })
    };
    let overlaps = "stored.metric_id = given.metric_id AND stored.user_id = given.user_id \
        AND stored.window_start < given.window_end AND (stored.window_end > given.window_start OR stored.window_end = 0)";
    let mut all: Vec<_> = places.iter().map(|_| Surroundings::default()).collect();
    for Found { place, row } in bulk::matching(on, TABLE, places.iter().map(key).collect(), overlaps).await? {
        match BalanceRow::balance(row)? {
            own if own.window == places[place].window => all[place].own = Some(own),
            other => all[place].others.push(other),
        }
    }
    Ok(all)
}

pub async fn save(transaction: &DatabaseTransaction, accounts: &[Account]) -> Result<()> {
    let mut rows = Vec::new();
    for Account { id: account, counters, .. } in accounts {
        for changed in counters.changed() {
            rows.push(BalanceRow::new(Place { account, window: *changed.key }, changed.value, State::Current));
        }
    }
    upsert(transaction, rows).await
}

/// Writes counters as they are given. No window may come twice.
pub async fn replace(transaction: &DatabaseTransaction, balances: Vec<(&AccountId, Balance)>) -> Result<()> {
    let row =
        |(account, Balance { window, counter, state })| BalanceRow::new(Place { account, window }, &counter, state);
    upsert(transaction, balances.into_iter().map(row).collect()).await
}

async fn upsert(transaction: &DatabaseTransaction, rows: Vec<BalanceRow>) -> Result<()> {
    let conflict = "ON CONFLICT (metric_id, user_id, window_start, window_end) DO UPDATE SET \
        used = excluded.used, reserved = excluded.reserved, alarmed = excluded.alarmed, state = excluded.state";
    bulk::insert(transaction, TABLE, rows, conflict).await
}
