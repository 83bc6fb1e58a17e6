//! Reads accounts' standings and counters in one statement, for answers that decide nothing.

use sea_orm::ConnectionTrait;
use snug_runtime::Result;

use super::bulk::{self, Found};
use super::query::{from_json, row};
use super::tables::accounts;
use super::tables::balances::{self, ByWindow, Place, StoredCounter, Surroundings};
use crate::ledger::Counter;
use crate::values::calendar::Window;
use crate::values::names::AccountId;
use crate::values::quota::AccountTerms;

pub struct Wanted {
    pub account: AccountId,
    pub window: Window,
}

pub struct BalanceRead {
    pub standing: AccountTerms,
    pub counters: Surroundings,
}

row! {
    /// An account with one of its counters, or with a `state` of -1.
    struct Joined { terms: String, granted: String, state: i64, start: i64, end: i64, used: String, reserved: String }
}

const FIELDS: &str = "coalesce(account.terms, 'null'), coalesce(account.granted, '0'), coalesce(stored.state, -1), \
    coalesce(stored.window_start, 0), coalesce(stored.window_end, 0), coalesce(stored.used, ''), \
    coalesce(stored.reserved, '')";

pub async fn at(on: &impl ConnectionTrait, wanted: &[Wanted]) -> Result<Vec<BalanceRead>> {
    let keys = wanted.iter().map(|Wanted { account, window }| ByWindow::around(Place { account, window: *window }));
    let is_own = "account.metric_id = given.metric_id AND account.user_id = given.user_id";
    let account = bulk::left_join(on, accounts::TABLE, "account", is_own);
    let counters = bulk::left_join(on, balances::TABLE, "stored", balances::OVERLAPS);
    let select = |given: &str| format!("SELECT {FIELDS}, given.place FROM {given} {account} {counters}");

    let blank = |_| BalanceRead { standing: AccountTerms::PLAIN, counters: Surroundings::default() };
    let mut all: Vec<_> = wanted.iter().map(blank).collect();
    for Found::<Joined> { place, row } in bulk::select(on, keys.collect(), select).await? {
        all[place].standing = AccountTerms { terms: from_json(&row.terms)?, granted: row.granted.parse()? };
        if row.state >= 0 {
            let counter = Counter { used: row.used.parse()?, reserved: row.reserved.parse()?, ..Counter::default() };
            let window = Window { start: row.start, end: row.end };
            all[place].counters.add(StoredCounter { window, counter, state: row.state.into() }, wanted[place].window);
        }
    }
    Ok(all)
}
