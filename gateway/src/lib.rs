//! The REST gateway. It only translates: each route is one gRPC call, and the services check tokens and input.

mod docs;
mod front;
mod limiter;
mod meter;
mod reply;
mod request;
mod throttle;
mod upstream;

use axum::Router;
use axum::http::{Method, Uri};
use snug_runtime::{Code, Settings};
use utoipa_axum::router::OpenApiRouter;

use crate::reply::Failure;
pub use crate::upstream::Upstream;

/// Where the services are.
pub struct Upstreams {
    pub throttle: Upstream,
    pub platform_limiter: Upstream,
    pub meter: Upstream,
}

pub fn routes(settings: &Settings, upstreams: Upstreams) -> anyhow::Result<Router> {
    let (limiter, gate) = limiter::routes(settings, upstreams.platform_limiter)?;
    let api = OpenApiRouter::new()
        .merge(throttle::routes(upstreams.throttle))
        .merge(limiter)
        .merge(meter::routes(upstreams.meter));
    let (routes, openapi) = api.split_for_parts();
    let routes = routes.merge(docs::routes(openapi)).fallback(no_route).method_not_allowed_fallback(wrong_method);
    Ok(routes.layer(axum::middleware::from_fn_with_state(front::Front::new(settings, gate)?, front::surround)))
}

async fn no_route(uri: Uri) -> Failure {
    Code::NotFound.because(format!("there is no route {}; /docs/ lists them all", uri.path())).into()
}

async fn wrong_method(method: Method, uri: Uri) -> Failure {
    Code::MethodNotAllowed.because(format!("{} does not take {method}", uri.path())).into()
}
