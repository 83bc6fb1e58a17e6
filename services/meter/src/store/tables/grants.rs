//! Grants of credit.

use sea_orm::{ConnectionTrait, DatabaseTransaction};
use snug_runtime::Result;
use snug_runtime::time::Micros;

use super::lookup::{self, ByKey};
use crate::ledger::{Account, GrantsWanted};
use crate::store::bulk;
use crate::store::query::{self, Row, from_json_or_empty, row, to_json_or_empty};
use crate::values::grant::Grant;
use crate::values::names::{AccountId, Key};
use crate::values::units::Units;

pub const TABLE: &str = "meter_grants";

row! {
    struct GrantRow {
        metric_id: i64,
        user_id: String,
        key: String,
        units: String,
        created_at: i64,
        /// JSON, or empty.
        details: String,
        open_until: i64,
    }
}

row! {
    struct OpenAt { metric_id: i64, user_id: String, at: i64 }
}

impl GrantRow {
    fn grant(self) -> Result<Grant> {
        let details = from_json_or_empty(&self.details)?;
        Ok(Grant { key: Key::trusted(self.key), units: self.units.parse()?, created_at: self.created_at, details })
    }
}

/// Runs once the standings are loaded, which say who has any.
pub async fn load(transaction: &DatabaseTransaction, accounts: &mut [Account], now: Micros) -> Result<()> {
    let receive = |account: &mut Account, row: GrantRow| {
        let grant = row.grant()?;
        account.grants.found(grant.key.clone(), grant);
        Ok(())
    };
    let keys = |account: &Account| account.grants.wanted().map(|key| ByKey::new(&account.id, key)).collect();
    lookup::load(transaction, TABLE, accounts, keys, receive).await?;
    let open = |account @ Account { id, .. }: &Account| {
        let has_any = account.standing().is_ok_and(|standing| standing.granted > Units::ZERO);
        let at = if account.grants_wanted == GrantsWanted::Open { now } else { -1 };
        Vec::from_iter(has_any.then(|| OpenAt { metric_id: id.metric.0, user_id: id.user.to_string(), at }))
    };
    let is_open =
        "stored.metric_id = given.metric_id AND stored.user_id = given.user_id AND stored.open_until > given.at";
    lookup::load_matching(transaction, TABLE, is_open, accounts, open, receive).await?;
    accounts.iter_mut().for_each(|account| account.grants.found_no_more());
    Ok(())
}

pub async fn save(transaction: &DatabaseTransaction, accounts: &[Account]) -> Result<()> {
    let mut rows = Vec::new();
    for Account { id, grants, .. } in accounts {
        for grant in grants.changed().map(|changed| changed.value) {
            rows.push(GrantRow {
                metric_id: id.metric.0,
                user_id: id.user.to_string(),
                key: grant.key.to_string(),
                units: grant.units.to_string(),
                created_at: grant.created_at,
                details: to_json_or_empty(&grant.details)?,
                open_until: grant.open_until(),
            });
        }
    }
    let conflict = "ON CONFLICT (metric_id, user_id, key) DO UPDATE SET details = excluded.details, open_until = excluded.open_until";
    bulk::insert(transaction, TABLE, rows, conflict).await
}

pub async fn count(on: &impl ConnectionTrait, account: &AccountId) -> Result<i64> {
    let from = format!("FROM {TABLE} WHERE metric_id = $1 AND user_id = $2");
    query::count(on, &from, [account.metric.0.into(), account.user.as_ref().into()]).await
}

/// Newest first.
pub async fn list(on: &impl ConnectionTrait, account: &AccountId, offset: i64, limit: i64) -> Result<Vec<Grant>> {
    let select = format!(
        "SELECT {} FROM {TABLE} WHERE metric_id = $1 AND user_id = $2 ORDER BY created_at DESC, key LIMIT $3 OFFSET $4",
        GrantRow::columns()
    );
    let parameters = [account.metric.0.into(), account.user.as_ref().into(), limit.into(), offset.into()];
    query::all(on, &select, parameters).await?.into_iter().map(GrantRow::grant).collect()
}
