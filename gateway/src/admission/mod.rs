//! The two routes that surround a request of the caller's own API. Each is several calls, and nothing is stored here.

mod settle;
mod steps;
mod upstreams;

use std::sync::Arc;

use axum::extract::State;
use axum::response::IntoResponse;
use snug_proto as proto;
use snug_proto::admission::{AdmitRequest, AdmitResponse, SettleRequest, SettleResponse};
use utoipa_axum::{router::OpenApiRouter, routes};

use self::upstreams::{Calls, Paths};
use crate::caller::Caller;
use crate::reply::{Envelope, Reply, ok, replay_header};
use crate::request::{Body, IdempotencyKey};
use crate::routes::meter::{ADMIT, SETTLE};
use crate::upstream::Upstreams;

pub fn routes(upstreams: &Upstreams) -> OpenApiRouter {
    OpenApiRouter::new().routes(routes!(admit)).routes(routes!(settle)).with_state(Arc::new(Paths::new(upstreams)))
}

/// Admits a request (needs `meter:delegate`)
///
/// It verifies a key, and checks the customer, a feature, a plan and a budget. A refusal is a 200 with a `reason`.
#[utoipa::path(post, path = ADMIT, tag = "Admit and settle",
    params(("Idempotency-Key" = Option<String>, Header, description = "For the same user, it repeats an allowed answer while that hold is open")),
    request_body(content = AdmitRequest, example = json!({"user_id": "acme", "plan": "api", "metric": "llm.tokens", "units": 800})),
    responses((status = 200, description = "Allowed, or refused", body = Envelope<AdmitResponse>)))]
async fn admit(
    State(paths): State<Arc<Paths>>,
    caller: Caller,
    IdempotencyKey(idempotency_key): IdempotencyKey,
    Body(request): Body<AdmitRequest>,
) -> Reply {
    let calls = Calls { paths: &paths, caller };
    let answer = calls.guarded(steps::admit(&calls, AdmitRequest { idempotency_key, ..request }).await).await?;
    Ok((replay_header(answer.replayed), ok(answer)?).into_response())
}

/// Settles an admitted request (needs `meter:delegate`)
///
/// It records the usage, frees the hold and the slots, and refunds the cost that was not used.
#[utoipa::path(post, path = SETTLE, tag = "Admit and settle",
    request_body(content = SettleRequest, example = json!({"ticket": "from admit", "actual_units": 500})),
    responses((status = 200, description = "Settled", body = Envelope<SettleResponse>)))]
async fn settle(State(paths): State<Arc<Paths>>, caller: Caller, Body(request): Body<SettleRequest>) -> Reply {
    let calls = Calls { paths: &paths, caller };
    let answer = calls.guarded(settle::settle(&calls, request).await).await?;
    Ok((replay_header(answer.replayed), ok(answer)?).into_response())
}
