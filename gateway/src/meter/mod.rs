//! The meter's routes.

mod cloud_events;
mod csv;
mod events;
mod exports;
mod ingest;
mod portal;

use axum::Extension;
use axum::routing::options;
use snug_base::Settings;
use utoipa_axum::{router::OpenApiRouter, routes};

use self::portal::PublicUrl;
use crate::routes::meter;
use crate::upstream::Transport;

pub fn routes(settings: &Settings, transport: Transport) -> anyhow::Result<OpenApiRouter> {
    let portal = OpenApiRouter::new().routes(routes!(portal::create_portal_link));
    let routes = meter::routes()
        .merge(portal.layer(Extension(PublicUrl::new(settings)?)))
        .routes(routes!(ingest::ingest))
        .route(meter::INGEST, options(cloud_events::handshake))
        .routes(routes!(exports::usage))
        .routes(routes!(exports::report))
        .routes(routes!(exports::list_statements))
        .routes(routes!(exports::get_statement));
    Ok(routes.with_state(meter::Client::new(transport).max_decoding_message_size(usize::MAX)))
}
