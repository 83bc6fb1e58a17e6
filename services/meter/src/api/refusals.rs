//! Counting what was refused, and listing it.

use snug_api::principal::Principal;
use snug_api::range::range;
use snug_api::{Result, cursor, zone};
use snug_proto::meter::{self as proto, ListRefusalsRequest, ListRefusalsResponse};

use super::convert::{SUSPENDED, blocked_by};
use crate::engine::Engine;
use crate::store::tables::refusals;
use crate::values::names::UserId;
use crate::values::refusal::{Blocker, Cause, KEPT_FOR, MINUTE, RefusalCount, RefusalKey};
use crate::values::units::Units;

const USUAL_PAGE_SIZE: i64 = 100;
const MAX_PAGE_SIZE: i64 = 1000;

/// What a user asked for, and did not get.
pub struct Refused<'a> {
    pub user: &'a UserId,
    pub metric: &'a str,
    pub asked: Units,
}

impl Refused<'_> {
    /// With no `blocker`, the limit was its own.
    pub fn over_budget(self, engine: &Engine, blocker: Option<Blocker>) {
        let own = || Blocker { metric: self.metric.into(), user: self.user.clone() };
        engine.refusals.count(self.user, self.metric, Cause::Budget(blocker.unwrap_or_else(own)), self.asked);
    }

    pub fn suspended(self, engine: &Engine) {
        engine.refusals.count(self.user, self.metric, Cause::Suspended, self.asked);
    }
}

pub async fn list(engine: &Engine, _: &Principal, request: ListRefusalsRequest) -> Result<ListRefusalsResponse> {
    let user = UserId::parse("user_id", request.user_id)?;
    let range = range(&request.from, &request.to, &zone::named(&request.timezone)?, 0)?;
    // A minute that began before the range can have refusals within it.
    let start = range.start.max(engine.clock.now() - KEPT_FOR) - MINUTE + 1;
    let size = request.page_size.unwrap_or(USUAL_PAGE_SIZE).clamp(1, MAX_PAGE_SIZE);
    let mut found =
        refusals::list(&engine.sql, &user, start..range.end, cursor::read(&request.cursor)?, size + 1).await?;
    let next_cursor = cursor::next(&mut found, size, |(last, _)| last.clone())?;
    Ok(ListRefusalsResponse { refusals: found.into_iter().map(message).collect(), next_cursor })
}

fn message((key, RefusalCount { count, largest }): (RefusalKey, RefusalCount)) -> proto::RefusalCount {
    let (reason, blocker) = match key.cause {
        Cause::Budget(blocker) => ("budget", Some(blocker)),
        Cause::Suspended => (SUSPENDED, None),
    };
    proto::RefusalCount {
        start: snug_proto::timestamp(key.minute),
        user_id: key.user.to_string(),
        metric: Some(key.metric).filter(|name| !name.is_empty()),
        blocked_by: blocker.map(blocked_by),
        reason: reason.into(),
        count,
        largest: largest.into(),
    }
}
