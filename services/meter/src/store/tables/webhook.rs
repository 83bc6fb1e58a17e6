//! One row: the time before which no replica posts.

use snug_api::Result;
use snug_base::time::Micros;

use crate::store::entity::*;

entity! {
    "meter_webhook" key { paused_until: i64 }
}

/// A longer pause stays.
pub async fn pause(on: &impl Connection, until: Micros) -> Result<()> {
    let paused = Entity::update_many().col_expr(Column::PausedUntil, Expr::val(until));
    Ok(paused.filter(Column::PausedUntil.lt(until)).exec(on).await.map(drop)?)
}

pub async fn is_paused(on: &impl Connection, now: Micros) -> Result<bool> {
    Ok(Entity::find().filter(Column::PausedUntil.gt(now)).one(on).await?.is_some())
}
