//! Those for whom a period has a row.

use sea_orm::ConnectionTrait;
use snug_api::Result;

use super::keys::ByUser;
use super::{accounts, charges};
use crate::billing::{Payer, PayerKey};
use crate::store::bulk::{self, Found};
use crate::store::query::{self, from_json, row, to_json};
use crate::values::names::UserId;

const TABLE: &str = "meter_payers";

row! {
    struct PayerRow { customer: i64, user_id: String, closed: String, version: i64 }
}

/// One for each user, whether it has a row or not.
pub async fn load(on: &impl ConnectionTrait, users: Vec<UserId>) -> Result<Vec<Payer>> {
    let found = bulk::find(on, TABLE, users.iter().map(ByUser::new).collect()).await?;
    let mut payers: Vec<_> = users.into_iter().map(Payer::new).collect();
    for Found { place, row: PayerRow { closed, version, .. } } in found {
        (payers[place].closed, payers[place].version) = (from_json(&closed)?, version);
    }
    Ok(payers)
}

pub async fn save(on: &impl ConnectionTrait, payers: &[Payer]) -> Result<()> {
    let row = |Payer { user, closed, version }: &Payer| {
        Ok(PayerRow {
            customer: user.customer().into(),
            user_id: user.into(),
            closed: to_json(closed)?,
            version: *version,
        })
    };
    let rows = payers.iter().map(row).collect::<Result<_>>()?;
    bulk::insert(on, TABLE, rows, &bulk::replacing("customer, user_id", &["closed", "version"])).await
}

/// The next users that have an account, a period or a charge that is still to be billed.
pub async fn after(on: &impl ConnectionTrait, last: &PayerKey, limit: usize) -> Result<Vec<UserId>> {
    let mut keys = Vec::new();
    for rows in [
        format!("{} WHERE", accounts::TABLE),
        format!("{TABLE} WHERE"),
        format!("{} WHERE statement_id = '' AND", charges::TABLE),
    ] {
        let select = format!(
            "SELECT DISTINCT customer, user_id FROM {rows} (customer, user_id) > ($1, $2) ORDER BY 1, 2 LIMIT $3"
        );
        let parameters = [i64::from(last.customer).into(), last.user.as_str().into(), (limit as i64).into()];
        keys.extend(
            query::all(on, &select, parameters)
                .await?
                .into_iter()
                .map(|ByUser { customer, user_id }| (customer, user_id)),
        );
    }
    keys.sort();
    keys.dedup();
    Ok(keys.into_iter().take(limit).map(|(_, user)| UserId::trusted(user)).collect())
}
