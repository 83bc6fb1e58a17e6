//! What surrounds every request: load shedding, the platform limiter, its span and its metrics.

use std::pin::pin;
use std::sync::Arc;
use std::time::Instant;

use axum::extract::{MatchedPath, Request, State};
use axum::http::header::AUTHORIZATION;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use opentelemetry::KeyValue;
use opentelemetry::metrics::BoundHistogram;
use snug_api::Result;
use snug_base::{Settings, tls};
use snug_server::LoadShedder;
use snug_telemetry::{finish_http_span, http_span};
use tracing::Instrument;

use crate::drain;
use crate::limiter::RateLimitFilter;
use crate::permit::{LazyCaller, RestPermit};
use crate::reply::Failure;
use crate::request::is_api;
use crate::upstream::CallerResolver;

/// Who can say whose a token is, for each service's routes.
pub struct CallerResolvers {
    pub throttle: CallerResolver,
    pub platform_limiter: CallerResolver,
    pub meter: CallerResolver,
}

pub struct Middleware {
    shedder: Arc<LoadShedder>,
    filter: Arc<RateLimitFilter>,
    resolvers: CallerResolvers,
    scheme: &'static str,
    /// By the first digit of the status, from 1.
    durations: [BoundHistogram<f64>; 5],
}

impl Middleware {
    pub fn new(
        settings: &Settings,
        filter: Arc<RateLimitFilter>,
        resolvers: CallerResolvers,
    ) -> anyhow::Result<Arc<Self>> {
        let duration = snug_telemetry::durations("snug_http_duration_seconds", "Time to answer a REST request");
        let durations =
            ["1xx", "2xx", "3xx", "4xx", "5xx"].map(|class| duration.bind(&[KeyValue::new("status", class)]));
        Ok(Arc::new(Self {
            shedder: LoadShedder::new(settings, "http")?,
            filter,
            resolvers,
            scheme: tls::scheme(settings)?,
            durations,
        }))
    }

    /// `route` is the pattern that the path matched, and `next` is its handler.
    pub async fn surround<F>(&self, request: Request, route: Option<&str>, next: impl FnOnce(Request) -> F) -> Response
    where
        F: Future<Output = Response>,
    {
        let started = Instant::now();
        let span = http_span(&request, route, self.scheme);
        let response = pin!(self.serve(request, next)).instrument(span.clone()).await;
        let mut response = response.unwrap_or_else(|overloaded| Failure(overloaded).into_response());
        self.filter.mark_closed(&mut response);
        finish_http_span(&span, response.status());
        self.durations[usize::from(response.status().as_u16() / 100).min(5) - 1]
            .record(started.elapsed().as_secs_f64());
        response
    }

    async fn serve<F>(&self, request: Request, next: impl FnOnce(Request) -> F) -> Result<Response>
    where
        F: Future<Output = Response>,
    {
        let mut request = request.map(drain::when_dropped);
        let path = request.uri().path();
        // The other routes answer with bytes that all of their replies share.
        let is_api = is_api(path);
        let token = request.headers().get(AUTHORIZATION).filter(|_| is_api).cloned();
        let fails_open = path.starts_with("/api/v1/rate-limits/");
        let caller = LazyCaller::new(token, self.resolvers.for_path(path).clone(), fails_open);
        let permit = RestPermit::acquire(&self.shedder, caller, request.extensions().get()).await?;
        request.extensions_mut().insert(permit.clone());
        let response = self.filter.apply(request, next).await;
        if is_api { permit.deliver(response).await } else { Ok(response) }
    }
}

impl CallerResolvers {
    fn for_path(&self, path: &str) -> &CallerResolver {
        match path.strip_prefix("/api/v1/").and_then(|rest| rest.split('/').next()) {
            Some("throttle") => &self.throttle,
            Some("meter" | "admit" | "settle") => &self.meter,
            _ => &self.platform_limiter,
        }
    }
}

pub async fn handle(State(middleware): State<Arc<Middleware>>, request: Request, next: Next) -> Response {
    let route = request.extensions().get::<MatchedPath>().cloned();
    middleware.surround(request, route.as_ref().map(MatchedPath::as_str), |request| next.run(request)).await
}
