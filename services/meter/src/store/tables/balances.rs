//! The quota counters: one for each account and window.

use sea_orm::{ConnectionTrait, DatabaseTransaction};
use snug_runtime::Result;

use super::lookup;
use crate::ledger::{Account, Counter};
use crate::store::bulk;
use crate::store::query::row;
use crate::values::calendar::Window;
use crate::values::names::AccountId;

pub const TABLE: &str = "meter_balances";

row! {
    struct BalanceRow {
        metric_id: i64,
        user_id: String,
        window_start: i64,
        window_end: i64,
        used: String,
        reserved: String,
        /// The thresholds that have fired, separated by spaces.
        alarmed: String,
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
    fn new(account: &AccountId, window: Window, counter: &Counter) -> Self {
        let fired: Vec<_> = counter.fired.iter().map(ToString::to_string).collect();
        Self {
            metric_id: account.metric.0,
            user_id: account.user.to_string(),
            window_start: window.start,
            window_end: window.end,
            used: counter.used.to_string(),
            reserved: counter.reserved.to_string(),
            alarmed: fired.join(" "),
        }
    }

    fn window(&self) -> Window {
        Window { start: self.window_start, end: self.window_end }
    }

    fn counter(&self) -> Result<Counter> {
        let fired = self.alarmed.split_whitespace().map(str::parse).collect::<Result<_>>()?;
        Ok(Counter { used: self.used.parse()?, reserved: self.reserved.parse()?, fired })
    }
}

pub async fn load(transaction: &DatabaseTransaction, accounts: &mut [Account]) -> Result<()> {
    let keys =
        |account: &Account| account.counters.wanted().map(|&window| ByWindow::new(&account.id, window)).collect();
    let receive = |account: &mut Account, row: BalanceRow| {
        account.counters.found(row.window(), row.counter()?);
        Ok(())
    };
    lookup::load(transaction, TABLE, accounts, keys, receive).await?;
    accounts.iter_mut().for_each(|account| account.counters.found_no_more());
    Ok(())
}

pub async fn save(transaction: &DatabaseTransaction, accounts: &[Account]) -> Result<()> {
    let mut rows = Vec::new();
    for Account { id, counters, .. } in accounts {
        rows.extend(counters.changed().map(|changed| BalanceRow::new(id, *changed.key, changed.value)));
    }
    let conflict = "ON CONFLICT (metric_id, user_id, window_start, window_end) \
        DO UPDATE SET used = excluded.used, reserved = excluded.reserved, alarmed = excluded.alarmed";
    bulk::insert(transaction, TABLE, rows, conflict).await
}

pub async fn counter(on: &impl ConnectionTrait, account: &AccountId, window: Window) -> Result<Counter> {
    let found = bulk::find(on, TABLE, vec![ByWindow::new(account, window)]).await?.pop();
    found.map_or(Ok(Counter::default()), |found| BalanceRow::counter(&found.row))
}
