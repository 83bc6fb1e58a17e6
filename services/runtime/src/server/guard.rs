//! What surrounds every call to a service: a deadline, and its metrics.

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
    pub(super) fn new(inner: S) -> Self {
        let meter = telemetry::meter();
        let duration = meter.f64_histogram("snug_rpc_duration_seconds");
        let bounds = vec![0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5];
        let duration = duration.with_description("Time to answer a call").with_boundaries(bounds).build();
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
                    let path = format!("/{}/{}", S::NAME, method.name());
                    methods.insert(path, Arc::new(Method { name, deadline, duration, failures: failures.clone() }));
                }
            }
        }
        Self { inner, methods: Arc::new(methods) }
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
        let started = Instant::now();
        let call = tokio::time::timeout(method.deadline, self.inner.call(request));
        Box::pin(async move {
            let Ok(response) = call.await.unwrap_or_else(|_| {
                Ok(Status::from(Error::unavailable("a store did not answer in time; try again shortly")).into_http())
            });
            method.duration.record(started.elapsed().as_secs_f64());
            // Only a failed call has its status among the headers.
            if let Some(status) = response.headers().get(Status::GRPC_STATUS) {
                let code = KeyValue::new("code", format!("{:?}", tonic::Code::from_bytes(status.as_bytes())));
                method.failures.add(1, &[method.name.clone(), code]);
            }
            Ok(response)
        })
    }
}
