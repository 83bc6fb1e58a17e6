//! Whom statements are from.

use snug_api::Result;

use crate::store::entity::*;
use crate::store::query::{from_json, to_json};
use crate::values::statement::Sender;

entity! {
    "meter_sender" key { id: i64 }
    fields: String,
}

pub async fn load(on: &impl Connection) -> Result<Sender> {
    Entity::find().one(on).await?.map_or(Ok(Sender::default()), |row| from_json(&row.fields))
}

pub async fn save(on: &impl Connection, sender: &Sender) -> Result<()> {
    upsert(on, ActiveModel::from(Model { id: 1, fields: to_json(sender)? }), &[Column::Fields]).await
}
