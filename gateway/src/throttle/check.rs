//! A check over REST: its status and its headers.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::{HeaderValue, StatusCode, header::RETRY_AFTER};
use axum::response::IntoResponse;
use serde::Deserialize;
use snug_proto::json;
use snug_proto::throttle::throttle_service_client::ThrottleServiceClient;
use snug_proto::throttle::throttle_service_server::ThrottleService;
use snug_proto::throttle::{CheckRequest, CheckResponse, Enforcement};
use snug_runtime::Error;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::limiter::PlanHeaders;
use crate::reply::{Envelope, Reply, ok};
use crate::request::{Body, Caller, IdempotencyKey, Path, Query};
use crate::upstream::{Shortcut, Transport, call};

struct Throttle {
    client: ThrottleServiceClient<Transport>,
    shortcut: Option<Shortcut<dyn ThrottleService>>,
}

pub fn routes<S: Clone + Send + Sync + 'static>(
    client: ThrottleServiceClient<Transport>,
    shortcut: Option<Shortcut<dyn ThrottleService>>,
) -> OpenApiRouter<S> {
    OpenApiRouter::new().routes(routes!(check)).with_state(Arc::new(Throttle { client, shortcut }))
}

/// What to spend, and from whose bucket.
#[derive(Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
struct CheckBody {
    /// Who is limited, such as `user:42`. Required.
    subject: Option<String>,
    /// Each action has a bucket of its own, and so has a check without one.
    action: Option<String>,
    /// Replaces the action's cost.
    #[serde(deserialize_with = "json::cost")]
    cost: Option<i64>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct CheckQuery {
    /// Replaces the plan's enforcement for this call.
    #[param(inline)]
    enforce: Option<Enforcement>,
}

/// Spend from a bucket
#[utoipa::path(post, path = "/api/v1/throttle/plans/{id}/check", tag = "Throttle",
    params(CheckQuery, ("Idempotency-Key" = Option<String>, Header, description = "A retry with the same key gets the same decision")),
    request_body(content = CheckBody, example = json!({"subject": "user:42"})),
    responses(
        (status = 200, description = "Allowed, or denied softly", body = Envelope<CheckResponse>),
        (status = 429, description = "Denied under hard enforcement: the decision, with no envelope", body = CheckResponse)))]
async fn check(
    throttle: State<Arc<Throttle>>,
    caller: Caller,
    Path(plan_id): Path<String>,
    Query(query): Query<CheckQuery>,
    IdempotencyKey(idempotency_key): IdempotencyKey,
    Body(body): Body<CheckBody>,
) -> Reply {
    let subject = body.subject.unwrap_or_default();
    let action = body.action.unwrap_or_default();
    let request = caller.asks(CheckRequest { plan_id, subject, action, cost: body.cost, idempotency_key });
    let decision = match &throttle.shortcut {
        Some(Shortcut { guard, service }) => guard.run(service.check(request)).await.map_err(Error::from)?.into_inner(),
        // Boxed, so that the shortcut does not carry a client's state.
        None => Box::pin(call(throttle.client.clone().check(request))).await?,
    };

    let mut response = if !decision.allowed && query.enforce.unwrap_or(decision.enforcement()) == Enforcement::Hard {
        let wait = [(RETRY_AFTER, HeaderValue::from(decision.reset_after_seconds))];
        (StatusCode::TOO_MANY_REQUESTS, wait, Json(&decision)).into_response()
    } else {
        ok(&decision)?
    };
    let replayed = decision.replayed.then(|| ("idempotent-replayed", "true".to_owned()));
    response.headers_mut().reserve(8);
    for (name, value) in decision.headers().into_iter().chain(replayed) {
        if let Ok(value) = value.try_into() {
            response.headers_mut().insert(name, value);
        }
    }
    response.extensions_mut().insert(PlanHeaders);
    Ok(response)
}
