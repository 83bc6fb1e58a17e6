//! What surrounds every call to a service: load shedding, a deadline, its span and its metrics.

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use futures_util::TryFutureExt;
use futures_util::future::BoxFuture;
use opentelemetry::KeyValue;
use opentelemetry::metrics::{BoundHistogram, Counter};
use prost_reflect::MethodDescriptor;
use snug_proto::options;
use tonic::body::Body;
use tonic::server::NamedService;
use tonic::{Code, Status};
use tower::Service;
use tracing::{Instrument, Span};

use super::Load;
use crate::{Error, telemetry};

/// Leaves the gateway time to answer within two seconds.
const DEADLINE: Duration = Duration::from_millis(1600);

/// For the methods that the contracts mark as slow.
pub const SLOW_DEADLINE: Duration = Duration::from_secs(60);

/// Surrounds the calls of one method.
pub struct Guard {
    /// With its service and package.
    full_name: String,
    label: KeyValue,
    deadline: Duration,
    load: Arc<Load>,
    duration: BoundHistogram<f64>,
    failures: Counter<u64>,
}

impl Guard {
    /// Guards a call that this process makes to itself.
    pub async fn run<T>(&self, call: impl Future<Output = Result<T, Status>>) -> Result<T, Status> {
        let _ticket = self.load.admit()?;
        self.watch(telemetry::inner_span(&self.full_name), call, |_| None).await
    }

    /// `failure` finds one in a reply that is not an `Err`.
    async fn watch<T>(
        &self,
        span: Span,
        call: impl Future<Output = Result<T, Status>>,
        failure: fn(&T) -> Option<Code>,
    ) -> Result<T, Status> {
        let started = tokio::time::Instant::now();
        let late = |_| Err(Error::unavailable("a store did not answer in time; try again shortly").into());
        let reply = tokio::time::timeout_at(started + self.deadline, call).instrument(span.clone()).await;
        let reply = reply.unwrap_or_else(late);
        self.duration.record(started.elapsed().as_secs_f64());
        if let Some(code) = reply.as_ref().map_or_else(|status| Some(status.code()), failure) {
            let name = format!("{code:?}");
            telemetry::finish_span(&span, &name, matches!(code, Code::Internal | Code::Unavailable));
            self.failures.add(1, &[self.label.clone(), KeyValue::new("code", name)]);
        }
        reply
    }
}

/// A service's guards, by their methods' names. They come from the contracts, so a caller cannot add a label.
pub type Guards = Arc<HashMap<String, Arc<Guard>>>;

#[derive(Clone)]
pub struct Guarded<S> {
    inner: S,
    pub guards: Guards,
}

impl<S: NamedService> Guarded<S> {
    pub(super) fn new(inner: S, load: &Arc<Load>) -> Self {
        let duration = telemetry::durations("snug_rpc_duration_seconds", "Time to answer a call");
        let failures =
            telemetry::meter().u64_counter("snug_rpc_failures").with_description("Calls that failed").build();
        let guard = |method: &MethodDescriptor| {
            let label = KeyValue::new("method", format!("{}/{}", method.parent_service().name(), method.name()));
            // So that the first failure shows in a rate.
            failures.add(0, &[label.clone(), KeyValue::new("code", "Unavailable")]);
            Arc::new(Guard {
                full_name: format!("{}/{}", S::NAME, method.name()),
                deadline: if options::is_slow(method) { SLOW_DEADLINE } else { DEADLINE },
                load: load.clone(),
                duration: duration.bind(std::slice::from_ref(&label)),
                failures: failures.clone(),
                label,
            })
        };

        let guards = options::methods(S::NAME).into_iter().map(|method| (method.name().to_owned(), guard(&method)));
        Self { inner, guards: Arc::new(guards.collect()) }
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
        let method = request.uri().path().rsplit('/').next().unwrap_or_default();
        let Some(guard) = self.guards.get(method).cloned() else { return Box::pin(self.inner.call(request)) };
        let ticket = match guard.load.admit() {
            Ok(ticket) => ticket,
            Err(overloaded) => return Box::pin(std::future::ready(Ok(Status::from(overloaded).into_http()))),
        };
        let span = telemetry::server_span(request.headers(), || guard.full_name.clone());
        let call = self.inner.call(request.map(|body| Body::new(ticket.weigh(body)))).map_err(|never| match never {});
        // Only a failed call has its status among the headers.
        let failure =
            |reply: &Self::Response| Some(Code::from_bytes(reply.headers().get(Status::GRPC_STATUS)?.as_bytes()));
        Box::pin(async move {
            let _ticket = ticket;
            Ok(guard.watch(span, call, failure).await.unwrap_or_else(Status::into_http))
        })
    }
}
