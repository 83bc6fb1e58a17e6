//! What surrounds every call to a service: its admission, a deadline, its span and its metrics.

use std::collections::HashMap;
use std::convert::Infallible;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use futures_util::future::BoxFuture;
use futures_util::{StreamExt, stream};
use http_body_util::{BodyExt, BodyStream, StreamBody};
use hyper::body::Bytes;
use opentelemetry::KeyValue;
use opentelemetry::metrics::{BoundHistogram, Counter};
use prost_reflect::MethodDescriptor;
use snug_api::Error;
use snug_auth::Verifier;
use snug_proto::options;
use snug_telemetry::{LogLimiter, durations, finish_rpc_span, inner_rpc_span, rpc_span};
use tonic::body::Body;
use tonic::server::NamedService;
use tonic::{Code, Request, Status};
use tower::{Service, ServiceExt};
use tracing::{Instrument, Span};

use crate::admission::{Admission, Admitted};
use crate::body::accounted;
use crate::connection_shedder::ConnectionPermit;
use crate::load_shedder::LoadShedder;
use crate::service::GrpcService;

/// Leaves the gateway time to answer within two seconds. The upload counts, so one that stalls holds nothing for long.
const DEADLINE: Duration = Duration::from_millis(1600);

/// For the methods that the contracts mark as slow.
pub const SLOW_DEADLINE: Duration = Duration::from_secs(60);

/// Surrounds the calls of one method.
pub struct Guard {
    /// With its service and package.
    pub(crate) full_name: String,
    label: KeyValue,
    deadline: Duration,
    pub(crate) admission: Admission,
    duration: BoundHistogram<f64>,
    failures: Counter<u64>,
    /// For a caller that fails open and says nothing, whose limits would just stop when its token expires.
    warning: Option<LogLimiter>,
}

impl Guard {
    /// Guards a call that this process makes to itself, for a request that its gateway has admitted.
    pub async fn run<M, T, F>(&self, mut request: Request<M>, method: impl FnOnce(Request<M>) -> F) -> Result<T, Status>
    where
        F: Future<Output = Result<T, Status>>,
    {
        let call = async {
            let caller = self.admission.identify(&mut request).await?;
            caller.scope(method(request)).await
        };
        self.watch(inner_rpc_span(&self.full_name), self.deadline, pin!(call), |_| None).await
    }

    /// Guards a call that came with others, from a gateway that waits for no longer than `max_wait`.
    pub(crate) async fn run_relayed<M, T, F>(
        &self,
        mut request: Request<M>,
        connection: Option<&ConnectionPermit>,
        max_wait: Duration,
        method: impl FnOnce(Request<M>) -> F,
    ) -> Result<T, Status>
    where
        F: Future<Output = Result<T, Status>>,
    {
        let span = rpc_span(request.metadata().as_ref(), &self.full_name);
        let call = async {
            let (caller, _permit) = self.admission.admit_decoded(&mut request, connection).await?;
            caller.scope(method(request)).await
        };
        self.watch(span, self.deadline.min(max_wait), pin!(call), |_| None).await
    }

    async fn serve(
        &self,
        service: impl GrpcService,
        request: http::Request<Body>,
    ) -> Result<http::Response<Body>, Status> {
        let Admitted { request, caller, mut permit, fair_permits: _fair_permits } =
            self.admission.admit(request).await?;
        let Ok(reply) = caller.scope(service.oneshot(request)).await;
        let (head, mut rest) = reply.into_parts();
        // The first frame is the whole message. It keeps the permit, since the client may never read it.
        let Some(first) = rest.frame().await.transpose()? else {
            return Ok(http::Response::from_parts(head, Body::empty()));
        };
        permit.hold_reply(caller, first.data_ref().map_or(0, Bytes::len))?;
        let first = first.map_data(|bytes| accounted(bytes, permit));
        let frames = stream::iter([Ok(first)]).chain(BodyStream::new(rest));
        Ok(http::Response::from_parts(head, Body::new(StreamBody::new(frames))))
    }

    /// `failure` finds one in a reply that is not an `Err`. The call is pinned, or its whole state would be copied twice.
    async fn watch<T>(
        &self,
        span: Span,
        deadline: Duration,
        call: Pin<&mut impl Future<Output = Result<T, Status>>>,
        failure: fn(&T) -> Option<Status>,
    ) -> Result<T, Status> {
        let started = tokio::time::Instant::now();
        let late = |_| Err(Error::unavailable("a store or the upload was too slow; try again shortly").into());
        let reply = tokio::time::timeout_at(started + deadline, call).instrument(span.clone()).await;
        let reply = reply.unwrap_or_else(late);
        self.duration.record(started.elapsed().as_secs_f64());
        let failure = reply.as_ref().map_or_else(|status| Some(status.clone()), failure);
        finish_rpc_span(&span, failure.as_ref().map_or(Code::Ok, Status::code));
        if let Some(status) = failure {
            self.record_failure(&status);
        }
        reply
    }

    fn record_failure(&self, status: &Status) {
        self.failures.add(1, &[self.label.clone(), KeyValue::new("code", format!("{:?}", status.code()))]);
        if self.warning.as_ref().is_some_and(LogLimiter::is_due) {
            let error = status.message();
            tracing::warn!(error, "a call from Envoy failed, so it may let requests through unlimited");
        }
    }
}

/// A service's guards, by their methods' names. They come from the contracts, so a caller cannot add a label.
pub type Guards = Arc<HashMap<String, Arc<Guard>>>;

/// A service with a guard around each of its methods.
#[derive(Clone)]
pub struct Guarded<S> {
    inner: S,
    pub guards: Guards,
    pub verifier: Arc<Verifier>,
}

impl<S: NamedService> Guarded<S> {
    pub(crate) fn new(inner: S, shedder: &Arc<LoadShedder>, verifier: &Arc<Verifier>) -> Self {
        let duration = durations("snug_rpc_duration_seconds", "Time to answer a call");
        let failures =
            snug_telemetry::meter().u64_counter("snug_rpc_failures").with_description("Calls that failed").build();
        let guard = |method: &MethodDescriptor| {
            let label = KeyValue::new("method", format!("{}/{}", method.parent_service().name(), method.name()));
            // So that the first failure shows in a rate.
            failures.add(0, &[label.clone(), KeyValue::new("code", "Unavailable")]);
            Arc::new(Guard {
                full_name: format!("{}/{}", S::NAME, method.name()),
                deadline: if options::is_slow(method) { SLOW_DEADLINE } else { DEADLINE },
                admission: Admission::new(shedder, verifier, method),
                duration: duration.bind(std::slice::from_ref(&label)),
                failures: failures.clone(),
                warning: options::fails_open(method).then(LogLimiter::default),
                label,
            })
        };

        let guards = options::methods(S::NAME).into_iter().map(|method| (method.name().to_owned(), guard(&method)));
        Self { inner, guards: Arc::new(guards.collect()), verifier: verifier.clone() }
    }
}

impl<S: NamedService> NamedService for Guarded<S> {
    const NAME: &str = S::NAME;
}

impl<S: GrpcService> Service<http::Request<Body>> for Guarded<S> {
    type Response = http::Response<Body>;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Self::Response, Infallible>>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        self.inner.poll_ready(context)
    }

    fn call(&mut self, request: http::Request<Body>) -> Self::Future {
        let method = request.uri().path().rsplit('/').next().unwrap_or_default();
        let Some(guard) = self.guards.get(method).cloned() else { return Box::pin(self.inner.call(request)) };
        let span = rpc_span(request.headers(), &guard.full_name);
        let service = self.inner.clone();
        // Only a failed call has its status among the headers.
        let failure = |reply: &Self::Response| Status::from_header_map(reply.headers());
        Box::pin(async move {
            Ok(guard
                .watch(span, guard.deadline, pin!(guard.serve(service, request)), failure)
                .await
                .unwrap_or_else(Status::into_http))
        })
    }
}

#[cfg(test)]
mod tests {
    use snug_api::principal::Principal;
    use snug_auth::SecretSource::SettingsOrGenerated;
    use snug_auth::{ApiKeys, Jwts, KeySecret, Secret};
    use snug_proto::caller::caller_service_server::CallerServiceServer;
    use snug_queue::CallerId;

    use super::*;
    use crate::callers::Callers;

    /// The real keys need a database.
    struct NoKeys;

    impl ApiKeys for NoKeys {
        fn caller<'a>(&'a self, _: KeySecret<'a>) -> BoxFuture<'a, snug_api::Result<Arc<Principal>>> {
            unreachable!("the token is a JWT")
        }

        fn holder(&self, _: KeySecret<'_>) -> Option<Arc<Principal>> {
            None
        }
    }

    #[tokio::test]
    async fn a_call_from_this_process_runs_as_its_caller() {
        let dir = tempfile::tempdir().unwrap();
        let settings = [("SNUG_DATA_DIR", dir.path())].into_iter().collect();
        let secret = Secret::load(&settings, SettingsOrGenerated).unwrap().unwrap();
        let shedder = LoadShedder::new(&settings, "grpc").unwrap();
        let jwts = Jwts::new(&settings, SettingsOrGenerated, &Default::default()).unwrap();
        let verifier = Arc::new(Verifier::start(jwts, Arc::new(NoKeys)).await);
        let guarded = Guarded::new(CallerServiceServer::new(Callers), &shedder, &verifier);
        let mut request = Request::new(());
        let token = secret.sign("me", &[], Duration::from_secs(60)).unwrap();
        request.metadata_mut().insert("authorization", format!("Bearer {token}").parse().unwrap());
        let caller = guarded.guards["Identify"].run(request, async |_| Ok(CallerId::current())).await;
        assert_eq!(caller.unwrap(), CallerId::of("me"));
    }
}
