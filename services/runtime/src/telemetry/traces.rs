//! Traces, exported by OTLP as the `OTEL_*` variables say. Without an endpoint, no span is ever made.

use http::HeaderMap;
use opentelemetry::propagation::TextMapPropagator;
use opentelemetry_http::{HeaderExtractor, HeaderInjector};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::propagation::TraceContextPropagator;
use opentelemetry_sdk::trace::SdkTracerProvider;
use tracing::{Span, debug_span, field::Empty};
use tracing_opentelemetry::OpenTelemetrySpanExt;

use super::exporter;
use crate::Settings;

/// The target of the spans that are exported.
pub(super) const TARGET: &str = "otel";

pub(super) fn provider(settings: &Settings, service: &str) -> anyhow::Result<Option<SdkTracerProvider>> {
    let Some(exporter) = exporter::build(settings)? else { return Ok(None) };
    let mut resource = Resource::builder();
    if settings.text("OTEL_SERVICE_NAME")?.is_none()
        && !settings.text("OTEL_RESOURCE_ATTRIBUTES")?.is_some_and(|text| text.contains("service.name="))
    {
        resource = resource.with_service_name(service.to_owned());
    }
    Ok(Some(SdkTracerProvider::builder().with_resource(resource.build()).with_batch_exporter(exporter).build()))
}

/// The span of a request that this process serves, under the caller's `traceparent`. `name` runs only if it is needed.
pub fn server_span(headers: &HeaderMap, name: impl FnOnce() -> String) -> Span {
    let span = debug_span!(target: TARGET, parent: None, "request", otel.name = name(), otel.kind = "server", otel.status_code = Empty, status = Empty);
    if !span.is_disabled() {
        let _ = span.set_parent(TraceContextPropagator::new().extract(&HeaderExtractor(headers)));
    }
    span
}

/// The span of a call that this process makes to itself.
pub fn inner_span(name: &str) -> Span {
    debug_span!(target: TARGET, "request", otel.name = name, otel.status_code = Empty, status = Empty)
}

/// Records how a request ended, and whether that was the server's fault.
pub fn finish_span(span: &Span, status: &str, failed: bool) {
    span.record("status", status);
    if failed {
        span.record("otel.status_code", "error");
    }
}

/// The span of a call to a store, including its wait to share a round trip with others.
pub fn store_span(system: &'static str, operation: &'static str) -> Span {
    debug_span!(target: TARGET, "store", otel.name = format!("{system} {operation}"), otel.kind = "client", db.system.name = system)
}

/// Passes the current trace on to a service.
pub fn propagate(headers: &mut HeaderMap) {
    let span = Span::current();
    if !span.is_disabled() {
        TraceContextPropagator::new().inject_context(&span.context(), &mut HeaderInjector(headers));
    }
}
