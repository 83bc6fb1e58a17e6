//! The thresholds that have fired in each window.

use std::collections::BTreeMap;

use snug_api::Result;
use snug_sql::Connection;

use super::keys::{AccountSince, ByAccount, OF_ACCOUNT};
use crate::store::bulk;
use crate::store::query::row;
use crate::values::alarm::{Breach, Fired};
use crate::values::calendar::Window;
use crate::values::names::AccountId;

pub const TABLE: &str = "meter_fired";

row! {
    struct FiredRow {
        customer: i64,
        metric_id: i64,
        user_id: String,
        window_end: i64,
        window_start: i64,
        threshold: String,
        level: String,
    }
}

/// For each key, those of the windows that end after its time.
pub async fn since(on: &impl Connection, keys: Vec<AccountSince>) -> Result<Vec<BTreeMap<Window, Fired>>> {
    let mut all = vec![BTreeMap::<_, Fired>::new(); keys.len()];
    let condition = format!("{OF_ACCOUNT} AND stored.window_end > given.since");
    for found in bulk::matching::<_, FiredRow>(on, TABLE, keys, &condition).await? {
        let FiredRow { window_start: start, window_end: end, threshold, level, .. } = found.row;
        all[found.place].entry(Window { start, end }).or_default().insert(threshold.parse()?, level.parse()?);
    }
    Ok(all)
}

pub async fn save(on: &impl Connection, breaches: Vec<(&AccountId, Breach)>) -> Result<()> {
    let last: BTreeMap<_, _> = breaches.into_iter().map(|(id, it)| ((id, it.window, it.threshold), it.level)).collect();
    let rows = last.into_iter().map(|((id, window, threshold), level)| {
        let ByAccount { customer, metric_id, user_id } = ByAccount::new(id);
        let (window_start, window_end) = (window.start, window.end);
        FiredRow {
            customer,
            metric_id,
            user_id,
            window_end,
            window_start,
            threshold: threshold.into(),
            level: level.into(),
        }
    });
    let key = "customer, metric_id, user_id, window_end, window_start, threshold";
    bulk::insert(on, TABLE, rows.collect(), &bulk::replacing(key, &["level"])).await
}
