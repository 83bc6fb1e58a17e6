//! The erasures that are under way.

use std::collections::BTreeSet;

use snug_api::Result;

use super::keys::ByCustomer;
use crate::store::bulk;
use crate::store::entity::*;
use crate::values::names::{Customer, Key, UserId};

entity! {
    "meter_erasures" key { customer: i64, user_id: String }
    salt: String,
}

pub async fn all(on: &impl Connection) -> Result<Vec<UserId>> {
    Ok(Entity::find().all(on).await?.into_iter().map(|row| UserId::trusted(row.user_id)).collect())
}

pub async fn any_among(on: &impl Connection, customers: BTreeSet<Customer>) -> Result<bool> {
    let keys = customers.into_iter().map(|customer| ByCustomer { customer: customer.into() }).collect();
    Ok(!bulk::find::<_, ByCustomer>(on, TABLE, keys).await?.is_empty())
}

/// `None` once it has ended.
pub async fn salt(on: &impl Connection, user: &UserId) -> Result<Option<String>> {
    Ok(Entity::find().filter(of_user(user)).one(on).await?.map(|row| row.salt))
}

/// One that was begun before stays as it is.
pub async fn add(on: &impl Connection, user: &UserId) -> Result<()> {
    let row = Model { customer: user.customer().into(), user_id: user.into(), salt: Key::random().to_string() };
    Entity::insert(ActiveModel::from(row)).on_conflict_do_nothing().exec_without_returning(on).await?;
    Ok(())
}

pub async fn remove(on: &impl Connection, user: &UserId) -> Result<()> {
    Ok(Entity::delete_many().filter(of_user(user)).exec(on).await.map(drop)?)
}
