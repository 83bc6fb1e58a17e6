//! The routes under `/api/v1/throttle`.

use axum::Json;
use axum::extract::State;
use axum::http::{HeaderValue, StatusCode, header::RETRY_AFTER};
use axum::response::IntoResponse;
use serde::Deserialize;
use snug_proto::json;
use snug_proto::throttle::throttle_service_client::ThrottleServiceClient;
use snug_proto::throttle::*;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::limiter::PlanHeaders;
use crate::reply::{Envelope, Reply, created, ok};
use crate::request::{Body, Caller, IdempotencyKey, Patch, Path, Query};
use crate::upstream::{Transport, Upstream, call};

type Throttle = State<ThrottleServiceClient<Transport>>;

pub fn routes(upstream: Upstream) -> OpenApiRouter {
    OpenApiRouter::new()
        .routes(routes!(create_plan, list_plans))
        .routes(routes!(get_plan, update_plan, delete_plan))
        .routes(routes!(check))
        .routes(routes!(batch_check))
        .routes(routes!(set_override, list_overrides, delete_override))
        .routes(routes!(peek))
        .routes(routes!(refund))
        .routes(routes!(reset))
        .routes(routes!(stats))
        .with_state(ThrottleServiceClient::new(upstream.0).max_decoding_message_size(usize::MAX))
}

/// Create a plan
#[utoipa::path(post, path = "/api/v1/throttle/plans", tag = "Throttle",
    request_body(content = Plan, example = json!({"id": "api", "limits": {"max_requests": 10, "window_seconds": 60}})),
    responses((status = 201, description = "The plan", body = Envelope<Plan>)))]
async fn create_plan(mut throttle: Throttle, caller: Caller, Body(plan): Body<Plan>) -> Reply {
    created(call(throttle.create_plan(caller.asks(CreatePlanRequest { plan: Some(plan) }))).await?.plan)
}

/// List your plans
#[utoipa::path(get, path = "/api/v1/throttle/plans", tag = "Throttle", params(ListPlansRequest),
    responses((status = 200, description = "A page of plans", body = Envelope<ListPlansResponse>)))]
async fn list_plans(mut throttle: Throttle, caller: Caller, Query(request): Query<ListPlansRequest>) -> Reply {
    ok(call(throttle.list_plans(caller.asks(request))).await?)
}

/// Read a plan
#[utoipa::path(get, path = "/api/v1/throttle/plans/{id}", tag = "Throttle",
    responses((status = 200, description = "The plan", body = Envelope<Plan>)))]
async fn get_plan(mut throttle: Throttle, caller: Caller, Path(id): Path<String>) -> Reply {
    ok(call(throttle.get_plan(caller.asks(GetPlanRequest { id }))).await?.plan)
}

/// Replace some of a plan's fields
#[utoipa::path(patch, path = "/api/v1/throttle/plans/{id}", tag = "Throttle",
    request_body(content = Plan, example = json!({"limits": {"max_requests": 20, "window_seconds": 60}})),
    responses((status = 200, description = "The plan", body = Envelope<Plan>)))]
async fn update_plan(
    mut throttle: Throttle,
    caller: Caller,
    Path(id): Path<String>,
    Patch(plan, mask): Patch<Plan>,
) -> Reply {
    let request = UpdatePlanRequest { id, plan: Some(plan), update_mask: Some(mask) };
    ok(call(throttle.update_plan(caller.asks(request))).await?.plan)
}

/// Delete a plan, with its buckets and counters
#[utoipa::path(delete, path = "/api/v1/throttle/plans/{id}", tag = "Throttle",
    responses((status = 200, description = "Deleted", body = Envelope<DeletePlanResponse>)))]
async fn delete_plan(mut throttle: Throttle, caller: Caller, Path(id): Path<String>) -> Reply {
    ok(call(throttle.delete_plan(caller.asks(DeletePlanRequest { id }))).await?)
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
    mut throttle: Throttle,
    caller: Caller,
    Path(plan_id): Path<String>,
    Query(query): Query<CheckQuery>,
    IdempotencyKey(idempotency_key): IdempotencyKey,
    Body(body): Body<CheckBody>,
) -> Reply {
    let (subject, action) = (body.subject.unwrap_or_default(), body.action.unwrap_or_default());
    let request = CheckRequest { plan_id, subject, action, cost: body.cost, idempotency_key };
    let decision = call(throttle.check(caller.asks(request))).await?;

    let mut response = if !decision.allowed && query.enforce.unwrap_or(decision.enforcement()) == Enforcement::Hard {
        let wait = [(RETRY_AFTER, HeaderValue::from(decision.reset_after_seconds))];
        (StatusCode::TOO_MANY_REQUESTS, wait, Json(&decision)).into_response()
    } else {
        ok(&decision)?
    };
    let replayed = decision.replayed.then(|| ("idempotent-replayed", "true".to_owned()));
    for (name, value) in decision.headers().into_iter().chain(replayed) {
        if let Ok(value) = value.try_into() {
            response.headers_mut().insert(name, value);
        }
    }
    response.extensions_mut().insert(PlanHeaders);
    Ok(response)
}

/// Read a bucket without spending
#[utoipa::path(get, path = "/api/v1/throttle/plans/{id}/peek", tag = "Throttle", params(PeekRequest),
    responses((status = 200, description = "The bucket", body = Envelope<PeekResponse>)))]
async fn peek(
    mut throttle: Throttle,
    caller: Caller,
    Path(plan_id): Path<String>,
    Query(request): Query<PeekRequest>,
) -> Reply {
    ok(call(throttle.peek(caller.asks(PeekRequest { plan_id, ..request }))).await?)
}

/// Give back what a check spent
#[utoipa::path(post, path = "/api/v1/throttle/plans/{id}/refund", tag = "Throttle",
    request_body(content = RefundRequest, example = json!({"subject": "user:42", "consume_token": "from the check"})),
    responses((status = 200, description = "Refunded", body = Envelope<RefundResponse>)))]
async fn refund(
    mut throttle: Throttle,
    caller: Caller,
    Path(plan_id): Path<String>,
    Body(request): Body<RefundRequest>,
) -> Reply {
    ok(call(throttle.refund(caller.asks(RefundRequest { plan_id, ..request }))).await?)
}

/// Fill a subject's bucket (needs `throttle:admin`)
#[utoipa::path(post, path = "/api/v1/throttle/plans/{id}/reset", tag = "Throttle",
    request_body(content = ResetRequest, example = json!({"subject": "user:42"})),
    responses((status = 200, description = "Filled", body = Envelope<ResetResponse>)))]
async fn reset(
    mut throttle: Throttle,
    caller: Caller,
    Path(plan_id): Path<String>,
    Body(request): Body<ResetRequest>,
) -> Reply {
    ok(call(throttle.reset(caller.asks(ResetRequest { plan_id, ..request }))).await?)
}

/// Read a plan's counters
#[utoipa::path(get, path = "/api/v1/throttle/plans/{id}/stats", tag = "Throttle",
    responses((status = 200, description = "The counters", body = Envelope<GetStatsResponse>)))]
async fn stats(mut throttle: Throttle, caller: Caller, Path(plan_id): Path<String>) -> Reply {
    ok(call(throttle.get_stats(caller.asks(GetStatsRequest { plan_id }))).await?)
}

/// Make several checks, each on its own or all or nothing
#[utoipa::path(post, path = "/api/v1/throttle/check", tag = "Throttle",
    params(("Idempotency-Key" = Option<String>, Header, description = "Replays an all-or-nothing call")),
    request_body(content = BatchCheckRequest, example = json!({"checks": [{"plan_id": "api", "subject": "user:42"}]})),
    responses((status = 200, description = "A result for each check", body = Envelope<BatchCheckResponse>)))]
async fn batch_check(
    mut throttle: Throttle,
    caller: Caller,
    IdempotencyKey(idempotency_key): IdempotencyKey,
    Body(request): Body<BatchCheckRequest>,
) -> Reply {
    let reply = call(throttle.batch_check(caller.asks(BatchCheckRequest { idempotency_key, ..request }))).await?;
    Ok((reply.replayed.then_some([("idempotent-replayed", "true")]), ok(&reply)?).into_response())
}

/// Give a subject, or a prefix that ends in `*`, limits of its own
#[utoipa::path(put, path = "/api/v1/throttle/plans/{id}/overrides", tag = "Throttle",
    request_body(content = Override, example = json!({"subject": "org:*", "limits": {"max_requests": 50, "window_seconds": 60}})),
    responses((status = 200, description = "The override", body = Envelope<Override>)))]
async fn set_override(
    mut throttle: Throttle,
    caller: Caller,
    Path(plan_id): Path<String>,
    Body(entry): Body<Override>,
) -> Reply {
    ok(call(throttle.set_override(caller.asks(SetOverrideRequest { plan_id, entry: Some(entry) }))).await?.entry)
}

/// List a plan's overrides
#[utoipa::path(get, path = "/api/v1/throttle/plans/{id}/overrides", tag = "Throttle", params(ListOverridesRequest),
    responses((status = 200, description = "A page of overrides", body = Envelope<ListOverridesResponse>)))]
async fn list_overrides(
    mut throttle: Throttle,
    caller: Caller,
    Path(plan_id): Path<String>,
    Query(request): Query<ListOverridesRequest>,
) -> Reply {
    ok(call(throttle.list_overrides(caller.asks(ListOverridesRequest { plan_id, ..request }))).await?)
}

/// Delete an override
#[utoipa::path(delete, path = "/api/v1/throttle/plans/{id}/overrides", tag = "Throttle", params(DeleteOverrideRequest),
    responses((status = 200, description = "Deleted", body = Envelope<DeleteOverrideResponse>)))]
async fn delete_override(
    mut throttle: Throttle,
    caller: Caller,
    Path(plan_id): Path<String>,
    Query(request): Query<DeleteOverrideRequest>,
) -> Reply {
    ok(call(throttle.delete_override(caller.asks(DeleteOverrideRequest { plan_id, ..request }))).await?)
}
