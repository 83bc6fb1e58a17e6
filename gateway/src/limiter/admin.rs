//! The platform limiter's admin routes.

use axum::extract::State;
use snug_proto::platform_limiter::*;
use utoipa_axum::{router::OpenApiRouter, routes};

use super::LimiterClient;
use crate::caller::Caller;
use crate::edit::{Editor, created_tagged, ok_tagged};
use crate::reply::{Envelope, Reply, ok};
use crate::request::{Body, Path, Query};
use crate::upstream::call;

type Limiter = State<LimiterClient>;

const TAG: &str = "Rate limits (rate-limit:admin)";

pub fn routes(client: LimiterClient) -> OpenApiRouter {
    OpenApiRouter::new()
        .routes(routes!(get_default, update_default))
        .merge(tiers())
        .merge(modules())
        .merge(endpoints())
        .merge(users())
        .routes(routes!(resolve))
        .routes(routes!(try_rules))
        .routes(routes!(clear_cache))
        .with_state(client)
}

/// Read the default tier
#[utoipa::path(get, path = "/default", tag = TAG, responses((status = 200, description = "The limit", body = Envelope<Limit>)))]
async fn get_default(mut limiter: Limiter, caller: Caller) -> Reply {
    ok_tagged(call(limiter.get_default(caller.asks(GetDefaultRequest {}))).await?.limit)
}

/// Replace the default tier
#[utoipa::path(put, path = "/default", tag = TAG, params(Editor),
    request_body(content = Limit, example = json!({"max_requests": 200, "window_seconds": 60})),
    responses((status = 200, description = "The limit", body = Envelope<Limit>)))]
async fn update_default(mut limiter: Limiter, caller: Editor, Body(limit): Body<Limit>) -> Reply {
    ok_tagged(call(limiter.update_default(caller.asks(UpdateDefaultRequest { limit: Some(limit) }))).await?.limit)
}

/// Say which limits apply to a principal at a path, and why
#[utoipa::path(get, path = "/resolve", tag = TAG, params(ResolveRequest),
    responses((status = 200, description = "The limits that match", body = Envelope<ResolveResponse>)))]
async fn resolve(mut limiter: Limiter, caller: Caller, Query(request): Query<ResolveRequest>) -> Reply {
    ok(call(limiter.resolve(caller.asks(request))).await?)
}

/// Say which of some changes would be refused, and make none
#[utoipa::path(post, path = "/dry-run", tag = TAG,
    request_body(content = DryRunRequest, example = json!({"changes": [{"tier": {"name": "gold"}, "delete": true}]})),
    responses((status = 200, description = "The refusals, if any", body = Envelope<DryRunResponse>)))]
async fn try_rules(mut limiter: Limiter, caller: Caller, Body(request): Body<DryRunRequest>) -> Reply {
    ok(call(limiter.dry_run(caller.asks(request))).await?)
}

/// Make every replica read its configuration again
#[utoipa::path(post, path = "/cache/clear", tag = TAG,
    responses((status = 200, description = "Cleared", body = Envelope<ClearCacheResponse>)))]
async fn clear_cache(mut limiter: Limiter, caller: Caller) -> Reply {
    ok(call(limiter.clear_cache(caller.asks(ClearCacheRequest {}))).await?)
}

/// The five routes of a collection, which are the same for each but for their names.
macro_rules! collection {
    ($things:ident of $thing:ident at $path:literal, $member:literal, in $field:ident by $key:ident, like $example:tt,
     $create:ident($Create:ident), $list:ident($List:ident, $Page:ident), $get:ident($Get:ident),
     $update:ident($Update:ident), $delete:ident($Delete:ident, $Deleted:ident)) => {
        fn $things() -> OpenApiRouter<LimiterClient> {
            OpenApiRouter::new().routes(routes!($create, $list)).routes(routes!($get, $update, $delete))
        }

        /// Create one
        #[utoipa::path(post, path = $path, tag = TAG, request_body(content = $thing, example = json!($example)),
                                    responses((status = 201, description = "As stored", body = Envelope<$thing>)))]
        async fn $create(mut limiter: Limiter, caller: Caller, Body(thing): Body<$thing>) -> Reply {
            created_tagged(call(limiter.$create(caller.asks($Create { $field: Some(thing) }))).await?.$field)
        }

        /// List them
        #[utoipa::path(get, path = $path, tag = TAG, params($List),
                                    responses((status = 200, description = "A page", body = Envelope<$Page>)))]
        async fn $list(mut limiter: Limiter, caller: Caller, Query(request): Query<$List>) -> Reply {
            ok(call(limiter.$list(caller.asks(request))).await?)
        }

        /// Read one
        #[utoipa::path(get, path = $member, tag = TAG,
                                    responses((status = 200, description = "As stored", body = Envelope<$thing>)))]
        async fn $get(mut limiter: Limiter, caller: Caller, Path($key): Path<String>) -> Reply {
            ok_tagged(call(limiter.$get(caller.asks($Get { $key }))).await?.$field)
        }

        /// Replace one
        #[utoipa::path(put, path = $member, tag = TAG, params(Editor), request_body(content = $thing, example = json!($example)),
                                    responses((status = 200, description = "As stored", body = Envelope<$thing>)))]
        async fn $update(
            mut limiter: Limiter,
            caller: Editor,
            Path($key): Path<String>,
            Body(thing): Body<$thing>,
        ) -> Reply {
            ok_tagged(call(limiter.$update(caller.asks($Update { $key, $field: Some(thing) }))).await?.$field)
        }

        /// Delete one
        #[utoipa::path(delete, path = $member, tag = TAG, params(Editor),
                                    responses((status = 200, description = "Deleted", body = Envelope<$Deleted>)))]
        async fn $delete(mut limiter: Limiter, caller: Editor, Path($key): Path<String>) -> Reply {
            ok(call(limiter.$delete(caller.asks($Delete { $key }))).await?)
        }
    };
}

collection!(tiers of Tier at "/tiers", "/tiers/{name}", in tier by name,
    like {"name": "gold", "max_requests": 5000, "window_seconds": 60},
    create_tier(CreateTierRequest), list_tiers(ListTiersRequest, ListTiersResponse), get_tier(GetTierRequest),
    update_tier(UpdateTierRequest), delete_tier(DeleteTierRequest, DeleteTierResponse));

collection!(modules of ModuleRule at "/modules", "/modules/{module}", in rule by module,
    like {"module": "meter", "max_requests": 50, "window_seconds": 60},
    create_module(CreateModuleRequest), list_modules(ListModulesRequest, ListModulesResponse),
    get_module(GetModuleRequest), update_module(UpdateModuleRequest),
    delete_module(DeleteModuleRequest, DeleteModuleResponse));

collection!(endpoints of EndpointRule at "/endpoints", "/endpoints/{id}", in rule by id,
    like {"endpoint": "/api/v1/throttle/plans/*/stats", "max_requests": 5, "window_seconds": 60},
    create_endpoint(CreateEndpointRequest), list_endpoints(ListEndpointsRequest, ListEndpointsResponse),
    get_endpoint(GetEndpointRequest), update_endpoint(UpdateEndpointRequest),
    delete_endpoint(DeleteEndpointRequest, DeleteEndpointResponse));

collection!(users of User at "/users", "/users/{principal_id}", in user by principal_id,
    like {"principal_id": "alice", "tier": "premium"},
    create_user(CreateUserRequest), list_users(ListUsersRequest, ListUsersResponse), get_user(GetUserRequest),
    update_user(UpdateUserRequest), delete_user(DeleteUserRequest, DeleteUserResponse));
