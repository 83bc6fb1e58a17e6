//! The prices that single users have been given.

use std::sync::Arc;

use snug_api::Result;
use snug_base::time::Micros;

use super::keys::ByAccount;
use crate::store::bulk::{self, Found};
use crate::store::entity::*;
use crate::store::query::{from_json, off_thread, row, to_json};
use crate::values::history::PriceHistory;
use crate::values::names::{AccountId, MetricId, UserId};

entity! {
    "meter_own_prices" key { customer: i64, metric_id: i64, user_id: String }
    version: i64, prices: String,
}

row! {
    struct Version { version: i64 }
}

/// Those of the accounts that have prices, each with the time of their last change.
pub async fn versions(on: &impl Connection, ids: Vec<AccountId>) -> Result<Vec<(AccountId, Micros)>> {
    let found = bulk::find(on, TABLE, ids.iter().map(ByAccount::new).collect()).await?;
    Ok(found.into_iter().map(|Found { place, row: Version { version } }| (ids[place].clone(), version)).collect())
}

pub async fn read(on: &impl Connection, ids: &[AccountId]) -> Result<Vec<(AccountId, Micros, PriceHistory)>> {
    let found = bulk::find(on, TABLE, ids.iter().map(ByAccount::new).collect()).await?;
    let parse = |Found { row: Model { customer, metric_id, user_id, version, prices }, .. }| {
        Ok((ByAccount { customer, metric_id, user_id }.id(), version, from_json(&prices)?))
    };
    off_thread(move || found.into_iter().map(parse).collect()).await
}

pub async fn accounts(on: &impl Connection, metric: MetricId) -> Result<Vec<AccountId>> {
    let rows = Entity::find().filter(Column::MetricId.eq(metric.0)).filter(in_index("metric_id > 0"));
    let users = rows.select_only().column(Column::UserId).into_tuple::<String>().all(on).await?;
    Ok(users.into_iter().map(|user| AccountId { metric, user: UserId::trusted(user) }).collect())
}

pub async fn save(on: &impl Connection, id: &AccountId, version: Micros, prices: Arc<PriceHistory>) -> Result<()> {
    let ByAccount { customer, metric_id, user_id } = ByAccount::new(id);
    let row = Model { customer, metric_id, user_id, version, prices: off_thread(move || to_json(&prices)).await? };
    upsert(on, ActiveModel::from(row), &[Column::Version, Column::Prices]).await
}
