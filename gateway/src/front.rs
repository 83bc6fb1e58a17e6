//! What surrounds every request: load shedding, its span and its metrics.

use std::sync::Arc;
use std::time::Instant;

use axum::body::Body;
use axum::extract::{MatchedPath, Request, State};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use opentelemetry::KeyValue;
use opentelemetry::metrics::BoundHistogram;
use snug_runtime::server::Load;
use snug_runtime::{Settings, telemetry};
use tracing::Instrument;

use crate::limiter::Gate;
use crate::reply::Failure;

pub struct Front {
    load: Arc<Load>,
    gate: Arc<Gate>,
    /// By the first digit of the status, from 1.
    durations: [BoundHistogram<f64>; 5],
}

impl Front {
    pub fn new(settings: &Settings, gate: Arc<Gate>) -> anyhow::Result<Arc<Self>> {
        let duration = telemetry::durations("snug_http_duration_seconds", "Time to answer a REST request");
        let durations =
            ["1xx", "2xx", "3xx", "4xx", "5xx"].map(|class| duration.bind(&[KeyValue::new("status", class)]));
        Ok(Arc::new(Self { load: Load::new(settings, "http")?, gate, durations }))
    }
}

pub async fn surround(State(front): State<Arc<Front>>, request: Request, next: Next) -> Response {
    let route = || format!("{} {}", request.method(), request.extensions().get().map_or("", MatchedPath::as_str));
    let started = Instant::now();
    let span = telemetry::server_span(request.headers(), route);
    let response = match front.load.admit() {
        Ok(ticket) => {
            front.gate.meter(request.map(|body| Body::new(ticket.weigh(body))), next).instrument(span.clone()).await
        }
        Err(overloaded) => Failure(overloaded).into_response(),
    };
    telemetry::finish_span(&span, response.status().as_str(), response.status().is_server_error());
    front.durations[usize::from(response.status().as_u16() / 100).min(5) - 1].record(started.elapsed().as_secs_f64());
    response
}
