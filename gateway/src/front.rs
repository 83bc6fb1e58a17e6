//! What surrounds every request: load shedding, its span and its metrics.

use std::sync::Arc;
use std::time::Instant;

use axum::extract::{Request, State};
use axum::http::header::AUTHORIZATION;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use opentelemetry::KeyValue;
use opentelemetry::metrics::BoundHistogram;
use snug_api::Result;
use snug_base::{Settings, tls};
use snug_server::Load;
use tracing::Instrument;

use crate::drain;
use crate::limiter::Gate;
use crate::pass::{Pass, Sender};
use crate::reply::Failure;
use crate::request::is_api;
use crate::upstream::Identity;

/// Who can say whose a token is, for each service's routes.
pub struct Identities {
    pub throttle: Identity,
    pub platform_limiter: Identity,
    pub meter: Identity,
}

pub struct Front {
    load: Arc<Load>,
    gate: Arc<Gate>,
    identities: Identities,
    scheme: &'static str,
    /// By the first digit of the status, from 1.
    durations: [BoundHistogram<f64>; 5],
}

impl Front {
    pub fn new(settings: &Settings, gate: Arc<Gate>, identities: Identities) -> anyhow::Result<Arc<Self>> {
        let duration = snug_telemetry::durations("snug_http_duration_seconds", "Time to answer a REST request");
        let durations =
            ["1xx", "2xx", "3xx", "4xx", "5xx"].map(|class| duration.bind(&[KeyValue::new("status", class)]));
        Ok(Arc::new(Self {
            load: Load::new(settings, "http")?,
            gate,
            identities,
            scheme: tls::scheme(settings)?,
            durations,
        }))
    }

    async fn serve(&self, request: Request, next: Next) -> Result<Response> {
        let mut request = request.map(drain::when_dropped);
        let path = request.uri().path();
        // The other routes answer with bytes that all of their replies share.
        let is_api = is_api(path);
        let token = request.headers().get(AUTHORIZATION).filter(|_| is_api).cloned();
        let fails_open = path.starts_with("/api/v1/rate-limits/");
        let sender = Sender::new(token, self.identities.for_path(path).clone(), fails_open);
        let pass = Pass::issue(&self.load, sender, request.extensions().get()).await?;
        request.extensions_mut().insert(pass.clone());
        let response = self.gate.meter(request, next).await;
        if is_api { pass.deliver(response).await } else { Ok(response) }
    }
}

impl Identities {
    fn for_path(&self, path: &str) -> &Identity {
        match path.strip_prefix("/api/v1/").and_then(|rest| rest.split('/').next()) {
            Some("throttle") => &self.throttle,
            Some("meter") => &self.meter,
            _ => &self.platform_limiter,
        }
    }
}

pub async fn surround(State(front): State<Arc<Front>>, request: Request, next: Next) -> Response {
    let started = Instant::now();
    let span = snug_telemetry::http_span(&request, front.scheme);
    let response = front.serve(request, next).instrument(span.clone()).await;
    let response = response.unwrap_or_else(|overloaded| Failure(overloaded).into_response());
    snug_telemetry::finish_http_span(&span, response.status());
    front.durations[usize::from(response.status().as_u16() / 100).min(5) - 1].record(started.elapsed().as_secs_f64());
    response
}
