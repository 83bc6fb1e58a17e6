//! Listing events.

use serde::{Deserialize, Serialize};
use snug_api::cursor;
use snug_api::principal::Principal;
use snug_api::range::range;
use snug_api::{Result, zone};
use snug_base::time::Micros;
use snug_proto::meter::{ListEventsRequest, ListEventsResponse, RecordedEvent};

use super::access::read;
use super::range::default_start;
use crate::engine::Engine;
use crate::store::tables::events::{self, Listed, Position, Selection};
use crate::values::names::Key;

const MAX_PAGE_SIZE: i64 = 1000;

#[derive(Serialize, Deserialize)]
struct Cursor {
    /// The range's, since the default moves with the clock.
    start: Micros,
    last: Position,
}

pub async fn list(engine: &Engine, caller: &Principal, request: ListEventsRequest) -> Result<ListEventsResponse> {
    let (metric, whose) = read(engine, caller, &request.metric, request.user_id, request.all_users).await?;
    let whose = whose.with_members(metric.definition.nested);
    let key = Key::optional(request.idempotency_key)?;
    let size = request.page_size.unwrap_or(20).clamp(1, MAX_PAGE_SIZE);
    let cursor: Option<Cursor> = cursor::read(&request.cursor)?;
    let default_start = match (&cursor, &key) {
        (Some(cursor), _) => cursor.start,
        (None, Some(_)) => 0,
        (None, None) => default_start(engine.clock.now()),
    };
    let range = range(&request.from, &request.to, &zone::named(&request.timezone)?, default_start)?;

    let start = range.start;
    let after = cursor.map(|cursor| cursor.last);
    let selection = Selection { metric: metric.id, whose, range, key, after, limit: size + 1 };
    let mut listed = events::list(&mut engine.scans.begin().await?, selection).await?;
    let next_cursor = cursor::next(&mut listed, size, |Listed { user, recorded }| Cursor {
        start,
        last: Position { at: recorded.event.at, user: user.clone(), key: recorded.event.key.clone() },
    })?;
    let message = |Listed { user, recorded }| RecordedEvent {
        metric: metric.name.clone(),
        user_id: user.to_string(),
        idempotency_key: recorded.event.key.to_string(),
        timestamp: snug_proto::timestamp(recorded.event.at),
        units: recorded.event.units.into(),
        allow_overage: recorded.event.allow_overage,
        voided: recorded.voided,
        dimensions: recorded.event.dimensions.to_map(),
    };
    Ok(ListEventsResponse { events: listed.into_iter().map(message).collect(), next_cursor })
}
