//! The platform limiter's routes, and the keys'. Those for everyone, one's own budget and metering for a proxy, need the
//! peer's address.

mod client;
mod filter;
mod known;

use std::sync::Arc;

use axum::extract::State;
use axum::http::{HeaderMap, Method, StatusCode};
use axum::middleware::from_fn_with_state;
use axum::response::IntoResponse;
use axum::routing::any;
use axum::{Extension, Json};
use serde::Deserialize;
use serde_json::json;
use snug_api::Error;
use snug_base::Settings;
use snug_proto::platform_limiter::platform_limiter_service_server::PlatformLimiterService;
use snug_proto::platform_limiter::{GetBudgetRequest, GetBudgetResponse};
use snug_server::Peer;
use utoipa::IntoParams;
use utoipa_axum::{router::OpenApiRouter, routes};

use self::filter::RequestLine;
pub use self::filter::{PlanHeaders, RateLimitFilter};
use crate::reply::{FailureBody, Reply, ok};
use crate::request::Query;
use crate::routes::keys;
use crate::routes::platform_limiter::{self, ADMIT as AUTHORIZE, Client as LimiterClient, GET_BUDGET as ME};
use crate::upstream::{Transport, Upstream, call};

pub fn routes(
    settings: &Settings,
    upstream: Upstream<dyn PlatformLimiterService>,
    keys: Transport,
) -> anyhow::Result<(OpenApiRouter, Arc<RateLimitFilter>)> {
    let client = LimiterClient::new(upstream.transport.clone()).max_decoding_message_size(usize::MAX);
    let filter = Arc::new(RateLimitFilter::new(settings, client.clone(), &upstream)?);
    // It is described once, as a `GET`, and served for every method.
    let (schemas, paths, _) = routes!(authorize);
    let public =
        OpenApiRouter::new().routes(routes!(me)).routes((schemas, paths, any(authorize))).with_state(filter.clone());
    let admin = platform_limiter::routes().with_state(client);
    let alias = axum::Router::from(admin.clone()).into();
    let keys = keys::routes().with_state(keys::Client::new(keys));
    let changes = admin.nest("/api/v1", alias).merge(keys);
    Ok((public.merge(changes.route_layer(from_fn_with_state(filter.clone(), filter::note_changes))), filter))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct MeQuery {
    /// The path to resolve the limit for. Defaults to `/`.
    endpoint: Option<String>,
    /// The HTTP method. Defaults to `GET`.
    method: Option<String>,
}

/// Reads your own budget, without spending it
#[utoipa::path(get, path = ME, tag = "Rate limits", params(MeQuery), security((), ("bearer" = [])),
    responses((status = 200, description = "The budget, with no envelope", body = GetBudgetResponse)))]
async fn me(
    State(filter): State<Arc<RateLimitFilter>>,
    Extension(Peer(peer)): Extension<Peer>,
    Query(query): Query<MeQuery>,
    headers: HeaderMap,
) -> Reply {
    let request = GetBudgetRequest {
        client: Some(filter.proxies.client(peer, &headers)),
        endpoint: query.endpoint.unwrap_or_default(),
        method: query.method.unwrap_or_default(),
    };
    Ok(Json(call(filter.limiter.clone().get_budget(filter::on_behalf(&headers, request))).await?).into_response())
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct AuthorizeQuery {
    /// The status of a denial: 429, or 401 or 403 for a proxy that cannot pass on a 429.
    deny_status: Option<u16>,
}

/// Meters another API's request, for a proxy (any method)
#[utoipa::path(get, path = AUTHORIZE, tag = "Rate limits", security((), ("bearer" = [])),
    params(AuthorizeQuery,
        ("X-Forwarded-Uri" = Option<String>, Header, description = "The path to meter; `X-Original-URI` also serves"),
        ("X-Forwarded-Method" = Option<String>, Header, description = "Its method; `X-Original-Method` also serves")),
    responses((status = 200, description = "Let it through"), (status = 429, description = "Over the limit", body = FailureBody)))]
async fn authorize(
    State(filter): State<Arc<RateLimitFilter>>,
    Extension(Peer(peer)): Extension<Peer>,
    query: Reply<Query<AuthorizeQuery>>,
    method: Method,
    headers: HeaderMap,
) -> Reply {
    let own = RequestLine { method: method.as_str().as_bytes(), path: AUTHORIZE.as_bytes() };
    let asked = query.and_then(|Query(query)| Ok((forwarded_line(&headers, own)?, deny_status(query)?)));
    // A wrong request is metered too, on its own path.
    let (line, deny_status) = *asked.as_ref().unwrap_or(&(own, StatusCode::TOO_MANY_REQUESTS));
    let mut client = filter.proxies.client(peer, &headers);
    client.principal_id = filter.proxies.named_principal(peer, &headers);
    Ok(match filter.admit(client, line, &headers).await {
        Ok(allowed) => allowed.describe(asked.and_then(|_| ok(json!({ "allowed": true }))).into_response()),
        Err(refusal) if refusal.status() == StatusCode::TOO_MANY_REQUESTS => (deny_status, *refusal).into_response(),
        Err(refusal) => *refusal,
    })
}

fn forwarded_line<'a>(headers: &'a HeaderMap, own: RequestLine<'a>) -> Reply<RequestLine<'a>> {
    // The backend might read another token than the one that is metered.
    forwarded(headers, &["Authorization"])?;
    let method = forwarded(headers, &["X-Forwarded-Method", "X-Original-Method"])?.filter(|method| !method.is_empty());
    let path = forwarded(headers, &["X-Forwarded-Uri", "X-Original-URI"])?;
    Ok(RequestLine { method: method.unwrap_or(own.method), path: path.unwrap_or(own.path) })
}

/// The one value of these headers. A proxy sets one of them, and may let its client add more.
fn forwarded<'a>(headers: &'a HeaderMap, names: &[&str]) -> Reply<Option<&'a [u8]>> {
    let mut values = names.iter().flat_map(|&name| headers.get_all(name));
    let Some(first) = values.next() else { return Ok(None) };
    if values.any(|other| other != first) {
        return Err(Error::invalid(format!("the values of {} differ", names.join(" and "))).into());
    }
    Ok(Some(first.as_bytes()))
}

fn deny_status(query: AuthorizeQuery) -> Reply<StatusCode> {
    let status = Some(query.deny_status.unwrap_or(429)).filter(|status| [401, 403, 429].contains(status));
    Ok(status
        .and_then(|status| status.try_into().ok())
        .ok_or_else(|| Error::invalid("deny_status must be 401, 403 or 429"))?)
}
