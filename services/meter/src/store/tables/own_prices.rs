//! The prices that single users have been given.

use std::collections::BTreeMap;

use sea_orm::{ConnectionTrait, DatabaseTransaction};
use snug_runtime::Result;
use snug_runtime::sql::Scan;

use super::lookup::{self, ByUser};
use crate::ledger::Account;
use crate::store::bulk;
use crate::store::query::{self, Parameters, Row, from_json, row, to_json};
use crate::values::history::PriceHistory;
use crate::values::names::{AccountId, MetricId, Whose};

pub const TABLE: &str = "meter_own_prices";

row! {
    struct PricesRow {
        metric_id: i64,
        user_id: String,
        /// JSON.
        history: String,
    }
}

pub async fn load(transaction: &DatabaseTransaction, accounts: &mut [Account]) -> Result<()> {
    let keys = |account: &Account| account.prices.wanted().map(|()| ByUser::new(&account.id)).collect();
    let receive = |account: &mut Account, row: PricesRow| {
        account.prices.found((), from_json(&row.history)?);
        Ok(())
    };
    lookup::load(transaction, TABLE, accounts, keys, receive).await?;
    accounts.iter_mut().for_each(|account| account.prices.found_no_more());
    Ok(())
}

pub async fn save(transaction: &DatabaseTransaction, accounts: &[Account]) -> Result<()> {
    let mut rows = Vec::new();
    for Account { id, prices, .. } in accounts {
        for changed in prices.changed() {
            rows.push(PricesRow {
                metric_id: id.metric.0,
                user_id: id.user.to_string(),
                history: to_json(changed.value)?,
            });
        }
    }
    bulk::insert(transaction, TABLE, rows, "ON CONFLICT (metric_id, user_id) DO UPDATE SET history = excluded.history")
        .await
}

pub async fn find(on: &impl ConnectionTrait, account: &AccountId) -> Result<PriceHistory> {
    let found = bulk::find::<_, PricesRow>(on, TABLE, vec![ByUser::new(account)]).await?;
    found.first().map_or(Ok(PriceHistory::default()), |found| from_json(&found.row.history))
}

pub async fn all(on: &impl ConnectionTrait, metric: MetricId) -> Result<Vec<PriceHistory>> {
    let select = format!("SELECT {} FROM {TABLE} WHERE metric_id = $1", PricesRow::columns());
    query::all(on, &select, [metric.0.into()]).await?.iter().map(|row: &PricesRow| from_json(&row.history)).collect()
}

pub async fn by_user(scan: &mut Scan, metric: MetricId, whose: &Whose) -> Result<BTreeMap<String, PriceHistory>> {
    let mut parameters = Parameters::from([metric.0.into()]);
    let select =
        format!("SELECT {} FROM {TABLE} WHERE metric_id = $1 {}", PricesRow::columns(), parameters.only(whose));
    let mut all = BTreeMap::new();
    let visit = |row: PricesRow| from_json(&row.history).map(|prices| _ = all.insert(row.user_id, prices));
    query::each(scan, select, parameters, visit).await?;
    Ok(all)
}
