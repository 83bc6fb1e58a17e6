//! The routes under `/api/v1/throttle`.

mod activity;
mod check;

use axum::extract::State;
use snug_proto::throttle::throttle_service_client::ThrottleServiceClient;
use snug_proto::throttle::throttle_service_server::ThrottleService;
use snug_proto::throttle::*;
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::caller::Caller;
use crate::edit::{Editor, created_tagged, ok_tagged};
use crate::reply::{Envelope, Reply, ok, ok_again_if};
use crate::request::{Body, IdempotencyKey, Patch, Path, Query};
use crate::upstream::{Transport, Upstream, call};

type Throttle = State<ThrottleServiceClient<Transport>>;

pub fn routes(upstream: Upstream<dyn ThrottleService>) -> OpenApiRouter {
    let check = check::routes(&upstream);
    let client = ThrottleServiceClient::new(upstream.transport).max_decoding_message_size(usize::MAX);
    OpenApiRouter::new()
        .routes(routes!(create_plan, list_plans))
        .routes(routes!(get_plan, update_plan, delete_plan))
        .merge(check)
        .routes(routes!(batch_check))
        .routes(routes!(set_override, list_overrides, delete_override))
        .routes(routes!(try_plans))
        .routes(routes!(peek))
        .routes(routes!(refund))
        .routes(routes!(release))
        .routes(routes!(renew))
        .routes(routes!(reset))
        .routes(routes!(activity::activity))
        .routes(routes!(stats))
        .with_state(client)
}

/// Create a plan
#[utoipa::path(post, path = "/api/v1/throttle/plans", tag = "Throttle",
    request_body(content = Plan, example = json!({"id": "api", "limits": {"max_requests": 10, "window_seconds": 60}})),
    responses((status = 201, description = "The plan", body = Envelope<Plan>)))]
async fn create_plan(mut throttle: Throttle, caller: Caller, Body(plan): Body<Plan>) -> Reply {
    created_tagged(call(throttle.create_plan(caller.asks(CreatePlanRequest { plan: Some(plan) }))).await?.plan)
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
    ok_tagged(call(throttle.get_plan(caller.asks(GetPlanRequest { id }))).await?.plan)
}

/// Replace some of a plan's fields
#[utoipa::path(patch, path = "/api/v1/throttle/plans/{id}", tag = "Throttle", params(Editor),
    request_body(content = Plan, example = json!({"limits": {"max_requests": 20, "window_seconds": 60}})),
    responses((status = 200, description = "The plan", body = Envelope<Plan>)))]
async fn update_plan(
    mut throttle: Throttle,
    caller: Editor,
    Path(id): Path<String>,
    Patch(plan, mask): Patch<Plan>,
) -> Reply {
    let request = UpdatePlanRequest { id, plan: Some(plan), update_mask: Some(mask) };
    ok_tagged(call(throttle.update_plan(caller.asks(request))).await?.plan)
}

/// Delete a plan, with its buckets and counters
#[utoipa::path(delete, path = "/api/v1/throttle/plans/{id}", tag = "Throttle", params(Editor),
    responses((status = 200, description = "Deleted", body = Envelope<DeletePlanResponse>)))]
async fn delete_plan(mut throttle: Throttle, caller: Editor, Path(id): Path<String>) -> Reply {
    ok(call(throttle.delete_plan(caller.asks(DeletePlanRequest { id }))).await?)
}

/// Read a subject's limits without spending
#[utoipa::path(get, path = "/api/v1/throttle/plans/{id}/peek", tag = "Throttle", params(PeekRequest),
    responses((status = 200, description = "The limits", body = Envelope<PeekResponse>)))]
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

/// Free a check's slots, and refund part of its cost
#[utoipa::path(post, path = "/api/v1/throttle/plans/{id}/release", tag = "Throttle",
    request_body(content = ReleaseRequest, example = json!({"subject": "user:42", "consume_token": "from the check"})),
    responses((status = 200, description = "What was freed and refunded", body = Envelope<ReleaseResponse>)))]
async fn release(
    mut throttle: Throttle,
    caller: Caller,
    Path(plan_id): Path<String>,
    Body(request): Body<ReleaseRequest>,
) -> Reply {
    ok(call(throttle.release(caller.asks(ReleaseRequest { plan_id, ..request }))).await?)
}

/// Start the time of a check's slots again
#[utoipa::path(post, path = "/api/v1/throttle/plans/{id}/renew", tag = "Throttle",
    request_body(content = RenewRequest, example = json!({"subject": "user:42", "consume_token": "from the check"})),
    responses((status = 200, description = "Renewed", body = Envelope<RenewResponse>)))]
async fn renew(
    mut throttle: Throttle,
    caller: Caller,
    Path(plan_id): Path<String>,
    Body(request): Body<RenewRequest>,
) -> Reply {
    ok(call(throttle.renew(caller.asks(RenewRequest { plan_id, ..request }))).await?)
}

/// Clear what a subject has spent (needs `throttle:admin`)
#[utoipa::path(post, path = "/api/v1/throttle/plans/{id}/reset", tag = "Throttle",
    request_body(content = ResetRequest, example = json!({"subject": "user:42"})),
    responses((status = 200, description = "Cleared", body = Envelope<ResetResponse>)))]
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
    ok_again_if(reply.replayed, &reply)
}

/// Give a subject, or a prefix that ends in `*`, a tier or limits of its own
#[utoipa::path(put, path = "/api/v1/throttle/plans/{id}/overrides", tag = "Throttle", params(Editor),
    request_body(content = Override, example = json!({"subject": "org:*", "limits": {"max_requests": 50, "window_seconds": 60}})),
    responses((status = 200, description = "The override", body = Envelope<Override>)))]
async fn set_override(
    mut throttle: Throttle,
    caller: Editor,
    Path(plan_id): Path<String>,
    Body(entry): Body<Override>,
) -> Reply {
    ok_tagged(call(throttle.set_override(caller.asks(SetOverrideRequest { plan_id, entry: Some(entry) }))).await?.entry)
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
#[utoipa::path(delete, path = "/api/v1/throttle/plans/{id}/overrides", tag = "Throttle", params(Editor, DeleteOverrideRequest),
    responses((status = 200, description = "Deleted", body = Envelope<DeleteOverrideResponse>)))]
async fn delete_override(
    mut throttle: Throttle,
    caller: Editor,
    Path(plan_id): Path<String>,
    Query(request): Query<DeleteOverrideRequest>,
) -> Reply {
    ok(call(throttle.delete_override(caller.asks(DeleteOverrideRequest { plan_id, ..request }))).await?)
}

/// Say which of some changes would be refused, and make none
#[utoipa::path(post, path = "/api/v1/throttle/dry-run", tag = "Throttle",
    request_body(content = DryRunRequest, example = json!({"changes": [{"plan": {"id": "api"}, "delete": true}]})),
    responses((status = 200, description = "The refusals, if any", body = Envelope<DryRunResponse>)))]
async fn try_plans(mut throttle: Throttle, caller: Caller, Body(request): Body<DryRunRequest>) -> Reply {
    ok(call(throttle.dry_run(caller.asks(request))).await?)
}
