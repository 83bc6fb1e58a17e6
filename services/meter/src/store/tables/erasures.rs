//! The erasures that are under way.

use sea_orm::ConnectionTrait;
use snug_api::Result;

use super::keys::ByUser;
use crate::store::bulk;
use crate::store::query::{self, Parameters, Row, row};
use crate::values::names::{Key, UserId};

const TABLE: &str = "meter_erasures";
const OF_ONE: &str = "FROM meter_erasures WHERE customer = $1 AND user_id = $2";

row! {
    struct ErasureRow { customer: i64, user_id: String, salt: String }
}

pub async fn all(on: &impl ConnectionTrait) -> Result<Vec<UserId>> {
    let rows = query::all(on, &format!("SELECT customer, user_id FROM {TABLE}"), []).await?;
    Ok(rows.into_iter().map(|ByUser { user_id, .. }| UserId::trusted(user_id)).collect())
}

/// `None` once it has ended.
pub async fn salt(on: &impl ConnectionTrait, user: &UserId) -> Result<Option<String>> {
    let select = format!("SELECT {} {OF_ONE}", ErasureRow::columns());
    Ok(query::first(on, &select, Parameters::of(ByUser::new(user))).await?.map(|row: ErasureRow| row.salt))
}

/// One that was begun before stays as it is.
pub async fn add(on: &impl ConnectionTrait, user: &UserId) -> Result<()> {
    let row = ErasureRow { customer: user.customer().into(), user_id: user.into(), salt: Key::random().to_string() };
    bulk::insert(on, TABLE, vec![row], "ON CONFLICT DO NOTHING").await
}

pub async fn remove(on: &impl ConnectionTrait, user: &UserId) -> Result<()> {
    query::execute(on, &format!("DELETE {OF_ONE}"), Parameters::of(ByUser::new(user))).await.map(drop)
}
