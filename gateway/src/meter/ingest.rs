//! The route that records events, which takes CloudEvents too.

use axum::extract::State;
use axum::http::StatusCode;
use serde::Deserialize;
use snug_proto::meter::{IngestRequest, IngestResponse};
use utoipa::IntoParams;

use super::events::Events;
use crate::caller::Caller;
use crate::reply::{Envelope, Reply, enveloped};
use crate::request::Query;
use crate::routes::meter::{Client, INGEST};
use crate::upstream::call;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct StrictQuery {
    /// Answers 422 if any event was rejected, for a broker that reads only the status.
    #[serde(default)]
    strict: bool,
}

/// Records events
///
/// It also takes CloudEvents, in structured, batched or binary mode.
#[utoipa::path(post, path = INGEST, tag = "Meter: usage", params(StrictQuery),
    request_body(content = IngestRequest, example = json!({"events": [{"metric": "llm.tokens", "units": 620, "idempotency_key": "req-1"}]})),
    responses(
        (status = 202, description = "What became of each event; some may be rejected", body = Envelope<IngestResponse>),
        (status = 422, description = "The same, with `strict`, if any was rejected", body = Envelope<IngestResponse>)))]
pub async fn ingest(
    mut meter: State<Client>,
    caller: Caller,
    Query(query): Query<StrictQuery>,
    events: Events,
) -> Reply {
    let response = events.unreadable.added_to(call(meter.ingest(caller.asks(events.request))).await?);
    let refused = query.strict && response.rejected > 0;
    enveloped(if refused { StatusCode::UNPROCESSABLE_ENTITY } else { StatusCode::ACCEPTED }, response)
}
