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
use crate::store::query::{self, Row, from_json_or_empty, row, to_json_or_empty};
use crate::values::calendar::Window;
use crate::values::names::{AccountId, UserId};
use crate::values::units::Units;

pub const TABLE: &str = "meter_balances";

#[derive(Clone, Copy, PartialEq)]
pub enum State {
    /// Written by 0.1.0, which let counters overlap.
    Unchecked = 0,
    Current = 1,
    Retired = 2,
    /// Some of what it counted has been erased.
    Stale = 3,
}

impl From<i64> for State {
    fn from(stored: i64) -> Self {
        match stored {
            0 => Self::Unchecked,
            1 => Self::Current,
            2 => Self::Retired,
            _ => Self::Stale,
        }
    }
}

pub struct StoredCounter {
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
        /// JSON, or empty.
        credit: String,
    }
}

row! {
    pub struct ByWindow { metric_id: i64, user_id: String, window_start: i64, window_end: i64 }
}

impl ByWindow {
    fn new(account: &AccountId, window: Window) -> Self {
        let user_id = account.user.to_string();
        Self { metric_id: account.metric.0, user_id, window_start: window.start, window_end: window.end }
    }

    /// A key for [`OVERLAPS`].
    pub fn around(Place { account, window }: Place<'_>) -> Self {
        let range = window.range();
        Self::new(account, Window { start: range.start, end: range.end })
    }
}

pub const OVERLAPS: &str = "stored.metric_id = given.metric_id AND stored.user_id = given.user_id \
    AND stored.window_start < given.window_end AND (stored.window_end > given.window_start OR stored.window_end = 0)";

impl BalanceRow {
    fn new(Place { account, window }: Place<'_>, counter: &Counter, state: State) -> Result<Self> {
        let fired: Vec<_> = counter.fired.iter().map(|(name, level)| format!("{name} {name}={level}")).collect();
        Ok(Self {
            metric_id: account.metric.0,
            user_id: account.user.to_string(),
            window_start: window.start,
            window_end: window.end,
            used: counter.used.to_string(),
            reserved: counter.reserved.to_string(),
            alarmed: fired.join(" "),
            state: state as i64,
            credit: to_json_or_empty(&counter.credit)?,
        })
    }

    fn balance(self) -> Result<StoredCounter> {
        let mut fired = BTreeMap::new();
        for word in self.alarmed.split_whitespace() {
            let (name, level) = word.split_once('=').unwrap_or((word, "0"));
            fired.insert(name.parse()?, level.parse::<Units>()?);
        }
        Ok(StoredCounter {
            window: Window { start: self.window_start, end: self.window_end },
            counter: Counter {
                used: self.used.parse()?,
                reserved: self.reserved.parse()?,
                fired,
                credit: from_json_or_empty(&self.credit)?,
            },
            state: self.state.into(),
        })
    }
}

/// Loads the wanted counters that are current. The others stay wanted.
pub async fn load_current(transaction: &DatabaseTransaction, accounts: &mut [Account]) -> Result<()> {
    let keys =
        |account: &Account| account.counters.wanted().map(|&window| ByWindow::new(&account.id, window)).collect();
    let receive = |account: &mut Account, row: BalanceRow| {
        let StoredCounter { window, counter, state } = row.balance()?;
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
    pub own: Option<StoredCounter>,
    pub others: Vec<StoredCounter>,
}

impl Surroundings {
    pub fn add(&mut self, balance: StoredCounter, wanted: Window) {
        if balance.window == wanted { self.own = Some(balance) } else { self.others.push(balance) }
    }

    /// Whether `own`, or its absence, tells the truth about the window.
    pub fn are_sound(&self) -> bool {
        let state = self.own.as_ref().map(|own| own.state);
        state == Some(State::Current) || (self.others.is_empty() && state != Some(State::Stale))
    }
}

pub async fn surroundings(on: &impl ConnectionTrait, places: &[Place<'_>]) -> Result<Vec<Surroundings>> {
    let keys = places.iter().copied().map(ByWindow::around).collect();
    let mut all: Vec<_> = places.iter().map(|_| Surroundings::default()).collect();
    for Found { place, row } in bulk::matching(on, TABLE, keys, OVERLAPS).await? {
        all[place].add(BalanceRow::balance(row)?, places[place].window);
    }
    Ok(all)
}

pub async fn save(transaction: &DatabaseTransaction, accounts: &[Account]) -> Result<()> {
    let mut rows = Vec::new();
    for Account { id: account, counters, .. } in accounts {
        for changed in counters.changed() {
            rows.push(BalanceRow::new(Place { account, window: *changed.key }, changed.value, State::Current)?);
        }
    }
    upsert(transaction, rows).await
}

/// Writes counters as they are given. No window may come twice.
pub async fn replace(transaction: &DatabaseTransaction, balances: Vec<(&AccountId, StoredCounter)>) -> Result<()> {
    let row = |(account, StoredCounter { window, counter, state })| {
        BalanceRow::new(Place { account, window }, &counter, state)
    };
    upsert(transaction, balances.into_iter().map(row).collect::<Result<_>>()?).await
}

/// Has each of an account's counters forget an erased member, and be counted again when it is next wanted.
pub async fn make_stale(transaction: &DatabaseTransaction, account: &AccountId, erased: &UserId) -> Result<()> {
    let parameters = || [account.metric.0.into(), account.user.as_ref().into()];
    let select =
        format!("SELECT {} FROM {TABLE} WHERE metric_id = $1 AND user_id = $2 AND credit <> ''", BalanceRow::columns());
    let mut changed = Vec::new();
    for row in query::all::<BalanceRow>(transaction, &select, parameters()).await? {
        let mut balance = row.balance()?;
        if balance.counter.credit.owed.forget(erased) {
            changed.push((account, balance));
        }
    }
    replace(transaction, changed).await?;
    let update = format!("UPDATE {TABLE} SET state = {} WHERE metric_id = $1 AND user_id = $2", State::Stale as i64);
    query::execute(transaction, &update, parameters()).await.map(drop)
}

async fn upsert(transaction: &DatabaseTransaction, rows: Vec<BalanceRow>) -> Result<()> {
    let conflict = "ON CONFLICT (metric_id, user_id, window_start, window_end) DO UPDATE SET \
        used = excluded.used, reserved = excluded.reserved, alarmed = excluded.alarmed, state = excluded.state, \
        credit = excluded.credit";
    bulk::insert(transaction, TABLE, rows, conflict).await
}
