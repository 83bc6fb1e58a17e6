//! What grants paid in the spans that are frozen.

use snug_api::Result;
use snug_sql::Connection;

use super::keys::{AccountSince, ByAccount, OF_ACCOUNT};
use crate::billing::Settlement;
use crate::store::bulk;
use crate::store::query::{Fields, row, to_json};
use crate::values::names::AccountId;

pub const TABLE: &str = "meter_settlements";

row! {
    struct SettlementRow { customer: i64, metric_id: i64, user_id: String, to_at: i64, is_billed: i64, fields: String }
}

/// For each key, those that end after its time, and all that are on no statement.
pub async fn since(on: &impl Connection, keys: Vec<AccountSince>) -> Result<Vec<Vec<Settlement>>> {
    let count = keys.len();
    let condition = format!("{OF_ACCOUNT} AND (stored.to_at > given.since OR stored.is_billed = 0)");
    bulk::by_place(count, bulk::matching(on, TABLE, keys, &condition).await?, Fields::parse)
}

/// One with no cost needs no row.
pub async fn add(on: &impl Connection, settlements: Vec<(&AccountId, &Settlement)>) -> Result<()> {
    let row = |(account, settlement): (_, &Settlement)| {
        let ByAccount { customer, metric_id, user_id } = ByAccount::new(account);
        let (to_at, is_billed) = (settlement.span.end, settlement.open_to.is_none().into());
        Ok(SettlementRow { customer, metric_id, user_id, to_at, is_billed, fields: to_json(settlement)? })
    };
    let rows = settlements.into_iter().filter(|(_, settlement)| !settlement.rises.is_empty()).map(row);
    bulk::insert(on, TABLE, rows.collect::<Result<_>>()?, "").await
}

pub async fn delete(on: &impl Connection, settlements: Vec<(&AccountId, &Settlement)>) -> Result<()> {
    let keys = settlements.into_iter().map(|(account, settlement)| AccountSince::new(account, settlement.span.end));
    bulk::delete(on, TABLE, keys.collect(), &format!("{OF_ACCOUNT} AND stored.to_at = given.since")).await
}
