//! Throttle's routes.

mod activity;
mod check;

use std::sync::Arc;

use utoipa_axum::{router::OpenApiRouter, routes};

pub use self::check::Checker;
use crate::routes::throttle;
use crate::upstream::Transport;

pub fn routes(transport: Transport, checker: Arc<Checker>) -> OpenApiRouter {
    let routes = throttle::routes().merge(check::routes(checker)).routes(routes!(activity::activity));
    routes.with_state(throttle::Client::new(transport).max_decoding_message_size(usize::MAX))
}
