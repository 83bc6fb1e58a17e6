//! Throttle's routes.

mod activity;
mod check;

use snug_proto::throttle::throttle_service_server::ThrottleService;
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::routes::throttle;
use crate::upstream::Upstream;

pub fn routes(upstream: Upstream<dyn ThrottleService>) -> OpenApiRouter {
    let routes = throttle::routes().merge(check::routes(&upstream)).routes(routes!(activity::activity));
    routes.with_state(throttle::Client::new(upstream.transport).max_decoding_message_size(usize::MAX))
}
