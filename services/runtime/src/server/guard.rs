//! What surrounds every call to a service: load shedding, a deadline, its span and its metrics.

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use futures_util::future::BoxFuture;
use opentelemetry::KeyValue;
use opentelemetry::metrics::{BoundHistogram, Counter};
use prost::Message;
use tonic::Status;
use tonic::body::Body;
use tonic::server::NamedService;
use tower::Service;
use tracing::Instrument;

use super::Load;
use crate::{Error, telemetry};

/// Leaves the gateway time to answer within two seconds.
const DEADLINE: Duration = Duration::from_millis(1600);

/// Calls whose work grows with the data.
const SLOW_METHODS: &[&str] =
    &["MeterService/GetUsage", "MeterService/GetTop", "MeterService/GetReport", "MeterService/ListUsers"];
pub const SLOW_DEADLINE: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub struct Guarded<S> {
    inner: S,
    load: Arc<Load>,
    /// By path. They come from the contracts, so a caller cannot add a label.
    methods: Arc<HashMap<String, Arc<Method>>>,
}

struct Method {
    name: KeyValue,
    deadline: Duration,
    duration: BoundHistogram<f64>,
    failures: Counter<u64>,
}

impl<S: NamedService> Guarded<S> {
    pub(super) fn new(inner: S, load: Arc<Load>) -> Self {
        let meter = telemetry::meter();
        let duration = telemetry::durations("snug_rpc_duration_seconds", "Time to answer a call");
        let failures = meter.u64_counter("snug_rpc_failures").with_description("Calls that failed").build();

        let contracts = prost_types::FileDescriptorSet::decode(snug_proto::DESCRIPTORS).expect("written by the build");
        let mut methods = HashMap::new();
        for file in &contracts.file {
            for service in
                file.service.iter().filter(|service| S::NAME == format!("{}.{}", file.package(), service.name()))
            {
                for method in &service.method {
                    let name = KeyValue::new("method", format!("{}/{}", service.name(), method.name()));
                    let deadline = if SLOW_METHODS.contains(&&*name.value.as_str()) { SLOW_DEADLINE } else { DEADLINE };
                    let duration = duration.bind(std::slice::from_ref(&name));
                    // So that the first failure shows in a rate.
                    failures.add(0, &[name.clone(), KeyValue::new("code", "Unavailable")]);
                    let path = format!("/{}/{}", S::NAME, method.name());
                    methods.insert(path, Arc::new(Method { name, deadline, duration, failures: failures.clone() }));
                }
            }
        }
        Self { inner, load, methods: Arc::new(methods) }
    }
}

impl<S: NamedService> NamedService for Guarded<S> {
    const NAME: &str = S::NAME;
}

impl<S> Service<http::Request<Body>> for Guarded<S>
where
    S: Service<http::Request<Body>, Response = http::Response<Body>, Error = Infallible, Future: Send + 'static>,
{
    type Response = http::Response<Body>;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Self::Response, Infallible>>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        self.inner.poll_ready(context)
    }

    fn call(&mut self, request: http::Request<Body>) -> Self::Future {
        let Some(method) = self.methods.get(request.uri().path()).cloned() else {
            return Box::pin(self.inner.call(request));
        };
        let ticket = match self.load.admit() {
            Ok(ticket) => ticket,
            Err(overloaded) => return Box::pin(std::future::ready(Ok(Status::from(overloaded).into_http()))),
        };
        let (started, span) =
            (Instant::now(), telemetry::server_span(request.headers(), || request.uri().path()[1..].to_owned()));
        let call = self.inner.call(request.map(|body| Body::new(ticket.weigh(body))));
        let call = tokio::time::timeout(method.deadline, call).instrument(span.clone());
        Box::pin(async move {
            let Ok(response) = call.await.unwrap_or_else(|_| {
                Ok(Status::from(Error::unavailable("a store did not answer in time; try again shortly")).into_http())
            });
            drop(ticket);
            method.duration.record(started.elapsed().as_secs_f64());
            // Only a failed call has its status among the headers.
            if let Some(status) = response.headers().get(Status::GRPC_STATUS) {
                let code = tonic::Code::from_bytes(status.as_bytes());
                let name = format!("{code:?}");
                telemetry::finish_span(&span, &name, matches!(code, tonic::Code::Internal | tonic::Code::Unavailable));
                let code = KeyValue::new("code", name);
                method.failures.add(1, &[method.name.clone(), code]);
            }
            Ok(response)
        })
    }
}
