//! Users' standings. Only a user that has had terms or grants has a row.

use sea_orm::{ConnectionTrait, DatabaseTransaction};
use snug_runtime::Result;
use snug_runtime::sql::Scan;

use super::lookup::{self, ByUser};
use crate::ledger::Account;
use crate::store::bulk;
use crate::store::query::{self, Row, from_json, row, to_json};
use crate::values::names::{AccountId, MetricId, UserId};
use crate::values::quota::{AccountTerms, Terms};

pub const TABLE: &str = "meter_accounts";

row! {
    struct AccountRow {
        metric_id: i64,
        user_id: String,
        /// JSON, which is `null` for none.
        terms: String,
        granted: String,
    }
}

impl AccountRow {
    fn standing(&self) -> Result<AccountTerms> {
        Ok(AccountTerms { terms: from_json(&self.terms)?, granted: self.granted.parse()? })
    }
}

pub async fn load(transaction: &DatabaseTransaction, accounts: &mut [Account]) -> Result<()> {
    let keys = |account: &Account| account.standing.wanted().map(|()| ByUser::new(&account.id)).collect();
    let receive = |account: &mut Account, row: AccountRow| {
        account.standing.found((), row.standing()?);
        Ok(())
    };
    lookup::load(transaction, TABLE, accounts, keys, receive).await?;
    accounts.iter_mut().for_each(|account| account.standing.found_no_more());
    Ok(())
}

pub async fn save(transaction: &DatabaseTransaction, accounts: &[Account]) -> Result<()> {
    let mut rows = Vec::new();
    for Account { id, standing, .. } in accounts {
        for changed in standing.changed() {
            rows.push(AccountRow {
                metric_id: id.metric.0,
                user_id: id.user.to_string(),
                terms: to_json(&changed.value.terms)?,
                granted: changed.value.granted.to_string(),
            });
        }
    }
    let conflict = "ON CONFLICT (metric_id, user_id) DO UPDATE SET terms = excluded.terms, granted = excluded.granted";
    bulk::insert(transaction, TABLE, rows, conflict).await
}

pub async fn standing(on: &impl ConnectionTrait, account: &AccountId) -> Result<AccountTerms> {
    let select = format!("SELECT {} FROM {TABLE} WHERE metric_id = $1 AND user_id = $2", AccountRow::columns());
    let row = query::first(on, &select, [account.metric.0.into(), account.user.as_ref().into()]).await?;
    row.as_ref().map_or(Ok(AccountTerms::PLAIN), AccountRow::standing)
}

/// Visits the users that have terms, in order.
pub async fn each_with_terms(
    scan: &mut Scan,
    metric: MetricId,
    descending: bool,
    mut visit: impl FnMut(UserId, Terms),
) -> Result<()> {
    let order = if descending { "DESC" } else { "ASC" };
    let select = format!("SELECT {} FROM {TABLE} WHERE metric_id = $1 ORDER BY user_id {order}", AccountRow::columns());
    let visit = |row: AccountRow| {
        if let Some(terms) = row.standing()?.terms {
            visit(UserId::trusted(row.user_id), terms);
        }
        Ok(())
    };
    query::each(scan, select, [metric.0.into()], visit).await
}
