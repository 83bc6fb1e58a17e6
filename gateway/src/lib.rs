//! The REST gateway. It only translates: each route but `admit` and `settle` is one gRPC call, and the services check
//! tokens and input.
//!
//! Routes are declared in the contracts, and `build/` writes their handlers. The few that are `by_hand` are here.

mod admission;
mod caller;
mod console;
mod docs;
mod drain;
mod limiter;
mod meter;
mod middleware;
mod permit;
mod reply;
mod request;
mod routes;
mod throttle;
mod upstream;

use std::sync::Arc;

use axum::extract::Request;
use axum::http::{Method, Uri};
use futures_util::FutureExt;
use snug_api::Code;
use snug_base::Settings;
use snug_server::HttpService;
use tower::ServiceExt;
use utoipa_axum::router::OpenApiRouter;

use crate::middleware::{CallerResolvers, Middleware};
use crate::reply::Failure;
pub use crate::routes::ROUTES_PAGE;
use crate::routes::throttle::CHECK;
use crate::throttle::Checker;
pub use crate::upstream::{Upstream, Upstreams};

pub fn routes(settings: &Settings, upstreams: Upstreams) -> anyhow::Result<impl HttpService + use<>> {
    let resolvers = CallerResolvers {
        throttle: upstreams.throttle.resolver.clone(),
        platform_limiter: upstreams.platform_limiter.resolver.clone(),
        meter: upstreams.meter.resolver.clone(),
    };
    let admission = admission::routes(&upstreams);
    let (limiter, filter) = limiter::routes(settings, upstreams.platform_limiter, upstreams.keys.transport)?;
    let audit = routes::audit::Client::new(upstreams.audit.transport).max_decoding_message_size(usize::MAX);
    let checker = Checker::new(&upstreams.throttle);
    let api = OpenApiRouter::new()
        .merge(throttle::routes(upstreams.throttle.transport, checker.clone()))
        .merge(limiter)
        .merge(admission)
        .merge(routes::audit::routes().with_state(audit))
        .merge(routes::caller::routes().with_state(routes::caller::Client::new(upstreams.callers.transport)))
        .merge(meter::routes(settings, upstreams.meter.transport)?);
    let (routes, openapi) = api.split_for_parts();
    let routes = routes.merge(docs::routes(openapi)?).merge(console::routes());
    let routes = routes.fallback(no_route).method_not_allowed_fallback(wrong_method);
    let middleware = Middleware::new(settings, filter, resolvers)?;
    let router =
        routes.layer(axum::middleware::from_fn_with_state(middleware.clone(), middleware::handle)).with_state(());
    let parts = Arc::new((middleware, checker));
    // The router and its extractors allocate for each request, so a check with nothing to decode in its URL skips them.
    Ok(tower::service_fn(move |request: Request| {
        let Some(plan_id) = Checker::plain_plan_id(&request) else {
            return router.clone().oneshot(request).left_future();
        };
        let parts = parts.clone();
        let check = async move {
            let (middleware, checker) = &*parts;
            Ok(middleware.surround(request, Some(CHECK), |request| checker.check(plan_id, None, request)).await)
        };
        check.boxed().right_future()
    }))
}

async fn no_route(uri: Uri) -> Failure {
    Code::NotFound.because(format!("there is no route {}; /docs/ lists them all", uri.path())).into()
}

async fn wrong_method(method: Method, uri: Uri) -> Failure {
    Code::MethodNotAllowed.because(format!("{} does not take {method}", uri.path())).into()
}
