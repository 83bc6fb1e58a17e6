//! Those for whom a period has a row.

use std::collections::BTreeSet;
use std::sync::Arc;

use snug_api::Result;

use super::keys::ByUser;
use super::{accounts, charges, profiles};
use crate::billing::{Payer, PayerKey};
use crate::store::bulk::{self, Found};
use crate::store::entity::*;
use crate::store::query::{Read, from_json, to_json};
use crate::values::names::UserId;
use crate::values::package::Packages;

entity! {
    "meter_payers" key { customer: i64, user_id: String }
    closed: String, version: i64, has_had_trial: i64,
}

/// One for each user, whether it has a row or not.
pub async fn load(on: &impl Connection, users: Vec<UserId>) -> Result<Vec<Payer>> {
    let found = bulk::find(on, TABLE, users.iter().map(ByUser::new).collect()).await?;
    let mut payers: Vec<_> = users.into_iter().map(Payer::new).collect();
    for Found { place, row: Model { closed, version, has_had_trial, .. } } in found {
        let user = payers[place].user.clone();
        payers[place] =
            Payer { closed: from_json(&closed)?, version, has_had_trial: has_had_trial != 0, ..Payer::new(user) };
    }
    Ok(payers)
}

/// The same with their subscriptions, which a close needs. Their customers are locked.
pub async fn load_whole(on: &impl Connection, packages: &Arc<Packages>, users: Vec<UserId>) -> Result<Vec<Payer>> {
    let profiles = profiles::load(on, packages, if packages.is_empty() { &[] } else { &users }).await?;
    let mut payers = load(on, users).await?;
    payers
        .iter_mut()
        .zip(profiles)
        .for_each(|(payer, profile)| payer.subscriber = profile.and_then(|it| it.subscriber));
    Ok(payers)
}

pub async fn save(on: &impl Connection, payers: &[Payer]) -> Result<()> {
    let row = |Payer { user, closed, version, has_had_trial, .. }: &Payer| {
        Ok(Model {
            customer: user.customer().into(),
            user_id: user.into(),
            closed: to_json(closed)?,
            version: *version,
            has_had_trial: (*has_had_trial).into(),
        })
    };
    let rows = payers.iter().map(row).collect::<Result<_>>()?;
    bulk::insert(on, TABLE, rows, &bulk::replacing(KEY, &["closed", "version", "has_had_trial"])).await
}

/// The next users that have an account, a period or a charge that is still to be billed.
pub async fn after(on: &impl Connection, last: &PayerKey, limit: usize) -> Result<Vec<UserId>> {
    let unbilled = charges::Entity::find().filter(in_index("statement_id = ''"));
    let key = [("customer", Value::from(i64::from(last.customer))), ("user_id", last.user.as_str().into())];
    let mut users = BTreeSet::new();
    for mut rows in [accounts::Entity::find().into_query(), Entity::find().into_query(), unbilled.into_query()] {
        rows.clear_selects().distinct().columns(["customer", "user_id"]).and_where(follows(key.clone()));
        rows.order_by("customer", Order::Asc).order_by("user_id", Order::Asc).limit(limit as u64);
        users.extend(on.query_all(&rows).await?.iter().map(Read::read).collect::<Result<Vec<(i64, String)>>>()?);
    }
    Ok(users.into_iter().take(limit).map(|(_, user)| UserId::trusted(user)).collect())
}
