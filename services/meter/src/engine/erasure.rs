//! Removes all that is stored about a user and those below it. A member's usage stays with its team, under no name.

use snug_api::Result;
use snug_api::principal::Principal;
use snug_sql::in_time;

use super::running::Engine;
use crate::store::removal;
use crate::store::tables::erasures;
use crate::values::names::UserId;

pub async fn erase(engine: &Engine, admin: &Principal, user: &UserId) -> Result<()> {
    in_time(engine.keyring.end_links(user.as_ref())).await?;
    in_time(removal::begin_erasure(&engine.catalog, admin, user, engine.announcers)).await?;
    engine.refusals.forget(user);
    finish(engine, user).await
}

/// Those that are under way, or were cut short. Any number of callers can share the work.
pub async fn finish_all(engine: &Engine) -> Result<()> {
    for user in in_time(erasures::all(engine.sql.reader())).await? {
        finish(engine, &user).await?;
    }
    Ok(())
}

async fn finish(engine: &Engine, user: &UserId) -> Result<()> {
    while in_time(removal::erase_some(&engine.catalog, user)).await? {}
    Ok(())
}
