//! The prices that single users have been given.

use std::sync::Arc;

use sea_orm::ConnectionTrait;
use snug_api::Result;
use snug_base::time::Micros;

use super::keys::ByAccount;
use crate::store::bulk::{self, Found};
use crate::store::query::{self, Parameters, Row, from_json, off_thread, row, to_json};
use crate::values::history::PriceHistory;
use crate::values::names::{AccountId, MetricId};

pub const TABLE: &str = "meter_own_prices";

row! {
    pub struct PricesRow { customer: i64, metric_id: i64, user_id: String, version: i64, prices: String }
}

row! {
    struct Version { version: i64 }
}

/// Those of the accounts that have prices, each with the time of their last change.
pub async fn versions(on: &impl ConnectionTrait, ids: Vec<AccountId>) -> Result<Vec<(AccountId, Micros)>> {
    let found = bulk::find(on, TABLE, ids.iter().map(ByAccount::new).collect()).await?;
    Ok(found.into_iter().map(|Found { place, row: Version { version } }| (ids[place].clone(), version)).collect())
}

pub async fn read(on: &impl ConnectionTrait, ids: &[AccountId]) -> Result<Vec<(AccountId, Micros, PriceHistory)>> {
    let found = bulk::find(on, TABLE, ids.iter().map(ByAccount::new).collect()).await?;
    let parse = |Found { row: PricesRow { customer, metric_id, user_id, version, prices }, .. }| {
        Ok((ByAccount { customer, metric_id, user_id }.id(), version, from_json(&prices)?))
    };
    off_thread(move || found.into_iter().map(parse).collect()).await
}

pub async fn accounts(on: &impl ConnectionTrait, metric: MetricId) -> Result<Vec<AccountId>> {
    let select = format!("SELECT {} FROM {TABLE} WHERE metric_id = $1 AND metric_id > 0", ByAccount::columns());
    Ok(query::all(on, &select, Parameters::from([metric.0.into()])).await?.into_iter().map(ByAccount::id).collect())
}

pub async fn save(on: &impl ConnectionTrait, id: &AccountId, version: Micros, prices: Arc<PriceHistory>) -> Result<()> {
    let ByAccount { customer, metric_id, user_id } = ByAccount::new(id);
    let row = PricesRow { customer, metric_id, user_id, version, prices: off_thread(move || to_json(&prices)).await? };
    bulk::insert(on, TABLE, vec![row], &bulk::replacing("customer, metric_id, user_id", &["version", "prices"])).await
}
