//! Finds the rows that many accounts want, with one statement.

use sea_orm::DatabaseTransaction;
use snug_runtime::Result;

use crate::ledger::Account;
use crate::store::bulk::{self, Found};
use crate::store::query::{Row, row};
use crate::values::names::{AccountId, Key};

row! {
    pub struct ByKey { metric_id: i64, user_id: String, key: String }
}

impl ByKey {
    pub fn new(account: &AccountId, key: &Key) -> Self {
        Self { metric_id: account.metric.0, user_id: account.user.to_string(), key: key.into() }
    }
}

row! {
    pub struct ByUser { metric_id: i64, user_id: String }
}

impl ByUser {
    pub fn new(account: &AccountId) -> Self {
        Self { metric_id: account.metric.0, user_id: account.user.to_string() }
    }
}

/// Hands each row to the account whose key found it.
pub async fn load<K: Row, R: Row>(
    transaction: &DatabaseTransaction,
    table: &str,
    accounts: &mut [Account],
    keys_of: impl Fn(&Account) -> Vec<K>,
    receive: impl FnMut(&mut Account, R) -> Result<()>,
) -> Result<()> {
    load_matching(transaction, table, &bulk::equal::<K>(), accounts, keys_of, receive).await
}

/// `condition` is as for [`bulk::matching`].
pub async fn load_matching<K: Row, R: Row>(
    transaction: &DatabaseTransaction,
    table: &str,
    condition: &str,
    accounts: &mut [Account],
    keys_of: impl Fn(&Account) -> Vec<K>,
    mut receive: impl FnMut(&mut Account, R) -> Result<()>,
) -> Result<()> {
    let mut keys = Vec::new();
    let mut owners = Vec::new();
    for (owner, account) in accounts.iter().enumerate() {
        keys.extend(keys_of(account));
        owners.resize(keys.len(), owner);
    }
    let found = bulk::matching(transaction, table, keys, condition).await?;
    found.into_iter().try_for_each(|Found { place, row }| receive(&mut accounts[owners[place]], row))
}
