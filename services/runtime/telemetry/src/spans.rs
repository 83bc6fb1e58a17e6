//! Spans, with the attributes of OpenTelemetry's semantic conventions. While tracing is off, none of those is computed.

use http::{HeaderMap, Method, Request, StatusCode, Version};
use opentelemetry::propagation::TextMapPropagator;
use opentelemetry::trace::Status;
use opentelemetry_http::{HeaderExtractor, HeaderInjector};
use opentelemetry_sdk::propagation::TraceContextPropagator;
use tonic::Code;
use tracing::{Span, debug_span};
use tracing_opentelemetry::OpenTelemetrySpanExt;

/// The target of the spans that are exported.
pub(crate) const TARGET: &str = "otel";

/// The span of a REST request, under the caller's `traceparent`.
pub fn http_span<B>(request: &Request<B>, route: Option<&str>, scheme: &'static str) -> Span {
    let method = || standard(request.method());
    let name = || {
        let method = method().unwrap_or("HTTP");
        route.map_or_else(|| method.to_owned(), |route| format!("{method} {route}"))
    };
    let span = debug_span!(
        target: TARGET, parent: None, "request", otel.name = name(), otel.kind = "server",
        http.request.method = method().unwrap_or("_OTHER"), http.route = route,
    );
    if !span.is_disabled() {
        // These are not fields, which a log would show too.
        span.set_attribute("url.scheme", scheme);
        span.set_attribute("url.path", request.uri().path().to_owned());
        let version = if request.version() == Version::HTTP_10 { "1.0" } else { "1.1" };
        span.set_attribute("network.protocol.version", version);
    }
    under_caller(span, request.headers())
}

pub fn finish_http_span(span: &Span, status: StatusCode) {
    if !span.is_disabled() {
        span.set_attribute("http.response.status_code", i64::from(status.as_u16()));
        if status.is_server_error() {
            fail(span, status.as_str());
        }
    }
}

/// The span of a gRPC call, under the caller's `traceparent`. `method` has its service and package.
pub fn rpc_span(headers: &HeaderMap, method: &str) -> Span {
    let span = debug_span!(
        target: TARGET, parent: None, "request", otel.name = method, otel.kind = "server",
        rpc.system.name = "grpc", rpc.method = method,
    );
    under_caller(span, headers)
}

/// The span of a call that this process makes to itself.
pub fn inner_rpc_span(method: &str) -> Span {
    debug_span!(target: TARGET, "request", otel.name = method, rpc.system.name = "grpc", rpc.method = method)
}

pub fn finish_rpc_span(span: &Span, code: Code) {
    use Code::{DataLoss, DeadlineExceeded, Internal, Unavailable, Unimplemented, Unknown};
    if !span.is_disabled() {
        span.set_attribute("rpc.response.status_code", name_of(code));
        if matches!(code, Unknown | DeadlineExceeded | Unimplemented | Internal | Unavailable | DataLoss) {
            fail(span, &name_of(code));
        }
    }
}

/// The span of a call to a store, including its wait to share a round trip with others.
pub fn store_span(system: &'static str, operation: &'static str) -> Span {
    debug_span!(
        target: TARGET, "store", otel.name = format!("{system} {operation}"), otel.kind = "client",
        db.system.name = system, db.operation.name = operation,
    )
}

/// Passes the current trace on to a service.
pub fn propagate(headers: &mut HeaderMap) {
    let span = Span::current();
    if !span.is_disabled() {
        TraceContextPropagator::new().inject_context(&span.context(), &mut HeaderInjector(headers));
    }
}

fn under_caller(span: Span, headers: &HeaderMap) -> Span {
    if !span.is_disabled() {
        let _ = span.set_parent(TraceContextPropagator::new().extract(&HeaderExtractor(headers)));
    }
    span
}

/// Only for the server's own faults.
fn fail(span: &Span, kind: &str) {
    span.set_attribute("error.type", kind.to_owned());
    span.set_status(Status::error(""));
}

/// As gRPC's own documents write it, such as `NOT_FOUND`.
fn name_of(code: Code) -> String {
    let mut name = String::new();
    for letter in format!("{code:?}").chars() {
        if letter.is_ascii_uppercase() && !name.is_empty() {
            name.push('_');
        }
        name.push(letter.to_ascii_uppercase());
    }
    name
}

/// A caller can make up any other, and each would be a new name of a span.
fn standard(method: &Method) -> Option<&'static str> {
    let known = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS", "CONNECT", "TRACE", "QUERY"];
    known.into_iter().find(|name| *name == method.as_str())
}
