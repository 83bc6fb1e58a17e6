//! The routes for API keys.

use axum::extract::State;
use snug_proto::keys::key_service_client::KeyServiceClient;
use snug_proto::keys::*;
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::caller::Caller;
use crate::reply::{Envelope, Reply, created, ok};
use crate::request::{Body, Path, Query};
use crate::upstream::{Transport, call};

type Keys = State<KeyServiceClient<Transport>>;

const TAG: &str = "Keys (keys:admin)";

pub fn routes(transport: Transport) -> OpenApiRouter {
    let routes = OpenApiRouter::new().routes(routes!(create_key, list_keys)).routes(routes!(get_key, revoke_key));
    routes.with_state(KeyServiceClient::new(transport))
}

/// Make a key
#[utoipa::path(post, path = "/api/v1/keys", tag = TAG,
    request_body(content = CreateKeyRequest, example = json!({"name": "backend", "access": "use"})),
    responses((status = 201, description = "The key, with its secret this once", body = Envelope<Key>)))]
async fn create_key(mut keys: Keys, caller: Caller, Body(request): Body<CreateKeyRequest>) -> Reply {
    created(call(keys.create_key(caller.asks(request))).await?.key)
}

/// List your keys, or with `admin` everyone's
#[utoipa::path(get, path = "/api/v1/keys", tag = TAG, params(ListKeysRequest),
    responses((status = 200, description = "A page", body = Envelope<ListKeysResponse>)))]
async fn list_keys(mut keys: Keys, caller: Caller, Query(request): Query<ListKeysRequest>) -> Reply {
    ok(call(keys.list_keys(caller.asks(request))).await?)
}

/// Read a key
#[utoipa::path(get, path = "/api/v1/keys/{id}", tag = TAG,
    responses((status = 200, description = "The key", body = Envelope<Key>)))]
async fn get_key(mut keys: Keys, caller: Caller, Path(id): Path<String>) -> Reply {
    ok(call(keys.get_key(caller.asks(GetKeyRequest { id }))).await?.key)
}

/// Revoke a key, and those that were made with it, but for customers' keys
#[utoipa::path(delete, path = "/api/v1/keys/{id}", tag = TAG, params(RevokeKeyRequest),
    responses((status = 200, description = "Revoked", body = Envelope<RevokeKeyResponse>)))]
async fn revoke_key(
    mut keys: Keys,
    caller: Caller,
    Path(id): Path<String>,
    Query(request): Query<RevokeKeyRequest>,
) -> Reply {
    ok(call(keys.revoke_key(caller.asks(RevokeKeyRequest { id, ..request }))).await?)
}
