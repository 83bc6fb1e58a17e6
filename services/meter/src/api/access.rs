//! Whom a call may act for.

use std::sync::Arc;

use snug_api::principal::{Principal, Scope};
use snug_api::{Code, Error, Result};

use crate::engine::Engine;
use crate::values::metric::Metric;
use crate::values::names::{Author, UserId, Whose};

/// The user that a call names, or else the caller.
pub fn acting_for(caller: &Principal, user_id: String) -> Result<UserId> {
    if user_id.is_empty() || user_id == caller.id {
        return Ok(UserId::trusted(caller.id.as_str()));
    }
    caller.require(Scope::MeterDelegate)?;
    UserId::parse("user_id", user_id)
}

pub fn whose(caller: &Principal, user_id: String, all_users: bool) -> Result<Whose> {
    if !all_users {
        return acting_for(caller, user_id).map(Whose::User);
    }
    caller.require(Scope::MeterDelegate)?;
    if user_id.is_empty() { Ok(Whose::Everyone) } else { Err(Error::invalid("give user_id or all_users, not both")) }
}

/// A metric, and the user whose part of it is read. Under one that is nested, that can be anyone below the caller.
pub async fn read_one(
    engine: &Engine,
    caller: &Principal,
    metric: &str,
    user_id: String,
) -> Result<(Arc<Metric>, UserId)> {
    let below = UserId::parse("user_id", user_id.clone()).ok().filter(|user| user.is_below(&caller.id));
    match (acting_for(caller, user_id), below) {
        (Ok(user), _) => Ok((engine.catalog.get(metric).await?, user)),
        (Err(refusal), None) => Err(refusal),
        (Err(refusal), Some(user)) => {
            let metric = engine.catalog.get(metric).await?;
            if metric.definition.nested { Ok((metric, user)) } else { Err(refusal) }
        }
    }
}

/// As [`read_one`], for a read that can also be of everyone.
pub async fn read(
    engine: &Engine,
    caller: &Principal,
    metric: &str,
    user_id: String,
    all_users: bool,
) -> Result<(Arc<Metric>, Whose)> {
    if all_users {
        let whose = whose(caller, user_id, all_users)?;
        return Ok((engine.catalog.get(metric).await?, whose));
    }
    read_one(engine, caller, metric, user_id).await.map(|(metric, user)| (metric, Whose::User(user)))
}

/// As whom the caller writes to a metric, if it may at all.
pub fn author(caller: &Principal, metric: &Metric) -> Result<Author> {
    if caller.has(Scope::MeterDelegate) {
        return Ok(Author::Delegate);
    }
    if metric.definition.delegates_only {
        let why = format!(
            "the metric {:?} is delegates_only, so this needs a token with the meter:delegate scope",
            metric.name
        );
        return Err(Code::Forbidden.because(why));
    }
    Ok(Author::User)
}
