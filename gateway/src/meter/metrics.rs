//! The routes that configure metrics and their users.

use snug_proto::meter::*;
use utoipa_axum::{router::OpenApiRouter, routes};

use super::{Meter, MeterClient};
use crate::caller::Caller;
use crate::edit::{Editor, created_tagged, ok_tagged};
use crate::reply::{Envelope, Reply, ok};
use crate::request::{Body, Patch, Path, Query};
use crate::upstream::call;

const TAG: &str = "Meter: configuration";

pub fn routes() -> OpenApiRouter<MeterClient> {
    OpenApiRouter::new()
        .routes(routes!(create_metric, list_metrics))
        .routes(routes!(get_metric, update_metric, delete_metric))
        .routes(routes!(list_metric_users))
        .routes(routes!(set_metric_user, update_metric_user, get_metric_user, delete_metric_user))
        .routes(routes!(try_metrics))
        .routes(routes!(erase))
}

/// Create a metric (needs `meter:admin`)
#[utoipa::path(post, path = "/metrics", tag = TAG,
    request_body(content = Metric, example = json!({"name": "llm.tokens", "quota": {"window": "month", "hard_limit": 2000}})),
    responses((status = 201, description = "The metric", body = Envelope<Metric>)))]
async fn create_metric(mut meter: Meter, caller: Caller, Body(metric): Body<Metric>) -> Reply {
    created_tagged(call(meter.create_metric(caller.asks(CreateMetricRequest { metric: Some(metric) }))).await?.metric)
}

/// List the metrics
#[utoipa::path(get, path = "/metrics", tag = TAG, params(ListMetricsRequest),
    responses((status = 200, description = "A page of metrics", body = Envelope<ListMetricsResponse>)))]
async fn list_metrics(mut meter: Meter, caller: Caller, Query(request): Query<ListMetricsRequest>) -> Reply {
    ok(call(meter.list_metrics(caller.asks(request))).await?)
}

/// Read a metric
#[utoipa::path(get, path = "/metrics/{name}", tag = TAG,
    responses((status = 200, description = "The metric", body = Envelope<Metric>)))]
async fn get_metric(mut meter: Meter, caller: Caller, Path(name): Path<String>) -> Reply {
    ok_tagged(call(meter.get_metric(caller.asks(GetMetricRequest { name }))).await?.metric)
}

/// Replace some of a metric's fields (needs `meter:admin`)
#[utoipa::path(patch, path = "/metrics/{name}", tag = TAG, params(Editor),
    request_body(content = Metric, example = json!({"price": {"per_unit": "0.000002", "currency": "USD"}})),
    responses((status = 200, description = "The metric", body = Envelope<Metric>)))]
async fn update_metric(
    mut meter: Meter,
    caller: Editor,
    Path(name): Path<String>,
    Patch(metric, mask): Patch<Metric>,
) -> Reply {
    let request = UpdateMetricRequest { name, metric: Some(metric), update_mask: Some(mask) };
    ok_tagged(call(meter.update_metric(caller.asks(request))).await?.metric)
}

/// Delete a metric, with everything recorded under it (needs `meter:admin`)
#[utoipa::path(delete, path = "/metrics/{name}", tag = TAG, params(Editor, DeleteMetricRequest),
    responses((status = 200, description = "Deleted", body = Envelope<DeleteMetricResponse>)))]
async fn delete_metric(
    mut meter: Meter,
    caller: Editor,
    Path(name): Path<String>,
    Query(request): Query<DeleteMetricRequest>,
) -> Reply {
    ok(call(meter.delete_metric(caller.asks(DeleteMetricRequest { name, ..request }))).await?)
}

/// List the users that have limits of their own (needs `meter:admin`)
#[utoipa::path(get, path = "/metrics/{name}/users", tag = TAG, params(ListUsersRequest),
    responses((status = 200, description = "A page of users", body = Envelope<ListUsersResponse>)))]
async fn list_metric_users(
    mut meter: Meter,
    caller: Caller,
    Path(metric): Path<String>,
    Query(request): Query<ListUsersRequest>,
) -> Reply {
    ok(call(meter.list_users(caller.asks(ListUsersRequest { metric, ..request }))).await?)
}

/// Replace a user's own limits (needs `meter:admin`)
#[utoipa::path(put, path = "/metrics/{name}/users/{user_id}", tag = TAG, params(Editor),
    request_body(content = User, example = json!({"hard_limit": 5000})),
    responses((status = 200, description = "The user's terms", body = Envelope<User>)))]
async fn set_metric_user(
    mut meter: Meter,
    caller: Editor,
    Path((metric, user_id)): Path<(String, String)>,
    Body(user): Body<User>,
) -> Reply {
    ok_tagged(call(meter.set_user(caller.asks(SetUserRequest { metric, user_id, user: Some(user) }))).await?.user)
}

/// Replace some of a user's own limits (needs `meter:admin`)
#[utoipa::path(patch, path = "/metrics/{name}/users/{user_id}", tag = TAG, params(Editor),
    request_body(content = User, example = json!({"tier": "pro"})),
    responses((status = 200, description = "The user's terms", body = Envelope<User>)))]
async fn update_metric_user(
    mut meter: Meter,
    caller: Editor,
    Path((metric, user_id)): Path<(String, String)>,
    Patch(user, mask): Patch<User>,
) -> Reply {
    let request = UpdateUserRequest { metric, user_id, user: Some(user), update_mask: Some(mask) };
    ok_tagged(call(meter.update_user(caller.asks(request))).await?.user)
}

/// Read a user's own limits (needs `meter:admin`)
#[utoipa::path(get, path = "/metrics/{name}/users/{user_id}", tag = TAG,
    responses((status = 200, description = "The user's terms", body = Envelope<User>)))]
async fn get_metric_user(mut meter: Meter, caller: Caller, Path((metric, user_id)): Path<(String, String)>) -> Reply {
    ok_tagged(call(meter.get_user(caller.asks(GetUserRequest { metric, user_id }))).await?.user)
}

/// Return a user to the metric's limits (needs `meter:admin`)
#[utoipa::path(delete, path = "/metrics/{name}/users/{user_id}", tag = TAG, params(Editor),
    responses((status = 200, description = "Deleted", body = Envelope<DeleteUserResponse>)))]
async fn delete_metric_user(
    mut meter: Meter,
    caller: Editor,
    Path((metric, user_id)): Path<(String, String)>,
) -> Reply {
    ok(call(meter.delete_user(caller.asks(DeleteUserRequest { metric, user_id }))).await?)
}

/// Say which of some changes would be refused, and make none (needs `meter:admin`)
#[utoipa::path(post, path = "/dry-run", tag = TAG,
    request_body(content = DryRunRequest, example = json!({"changes": [{"metric": {"name": "llm.tokens"}, "delete": true}]})),
    responses((status = 200, description = "The refusals, if any", body = Envelope<DryRunResponse>)))]
async fn try_metrics(mut meter: Meter, caller: Caller, Body(request): Body<DryRunRequest>) -> Reply {
    ok(call(meter.dry_run(caller.asks(request))).await?)
}

/// Remove all that the meter holds about a user (needs `meter:admin`)
#[utoipa::path(post, path = "/erase", tag = TAG,
    request_body(content = EraseRequest, example = json!({"user_id": "someone-who-left"})),
    responses((status = 200, description = "Nothing of the user is left", body = Envelope<EraseResponse>)))]
async fn erase(mut meter: Meter, caller: Caller, Body(request): Body<EraseRequest>) -> Reply {
    ok(call(meter.erase(caller.asks(request))).await?)
}
