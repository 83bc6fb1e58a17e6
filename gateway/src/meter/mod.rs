//! The meter's routes.

mod cloud_events;
mod csv;
mod events;
mod exports;
mod ingest;

use axum::routing::options;
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::routes::meter;
use crate::upstream::Transport;

pub fn routes(transport: Transport) -> OpenApiRouter {
    meter::routes()
        .routes(routes!(ingest::ingest))
        .route(meter::INGEST, options(cloud_events::handshake))
        .routes(routes!(exports::report))
        .routes(routes!(exports::list_statements))
        .routes(routes!(exports::get_statement))
        .with_state(meter::Client::new(transport).max_decoding_message_size(usize::MAX))
}
