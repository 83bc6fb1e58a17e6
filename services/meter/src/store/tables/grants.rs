//! Prepaid units.

use sea_orm::DatabaseTransaction;
use snug_runtime::Result;

use super::lookup::{self, ByKey};
use crate::ledger::{Account, Grant};
use crate::store::bulk;
use crate::store::query::row;
use crate::values::names::Key;

pub const TABLE: &str = "meter_grants";

row! {
    struct GrantRow { metric_id: i64, user_id: String, key: String, units: String, created_at: i64 }
}

pub async fn load(transaction: &DatabaseTransaction, accounts: &mut [Account]) -> Result<()> {
    let keys = |account: &Account| account.grants.wanted().map(|key| ByKey::new(&account.id, key)).collect();
    let receive = |account: &mut Account, row: GrantRow| {
        let grant = Grant { key: Key::trusted(row.key), units: row.units.parse()?, created_at: row.created_at };
        account.grants.found(grant.key.clone(), grant);
        Ok(())
    };
    lookup::load(transaction, TABLE, accounts, keys, receive).await?;
    accounts.iter_mut().for_each(|account| account.grants.found_no_more());
    Ok(())
}

pub async fn save(transaction: &DatabaseTransaction, accounts: &[Account]) -> Result<()> {
    let mut rows = Vec::new();
    for Account { id, grants, .. } in accounts {
        rows.extend(grants.changed().map(|changed| GrantRow {
            metric_id: id.metric.0,
            user_id: id.user.to_string(),
            key: changed.key.into(),
            units: changed.value.units.to_string(),
            created_at: changed.value.created_at,
        }));
    }
    bulk::insert(transaction, TABLE, rows, "").await
}
