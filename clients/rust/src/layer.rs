//! The tower layer, for axum and tonic.

use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use bytes::Bytes;
use futures_util::future::BoxFuture;
use http::header::{CONTENT_TYPE, RETRY_AFTER};
use http::request::Parts;
use http::{HeaderValue, Request, Response, StatusCode};
use http_body_util::BodyExt;
use tonic::Status;
use tonic::body::Body;
use tower::{BoxError, Layer, Service};

use crate::check::Check;
use crate::decision::Decision;
use crate::error::Error;
use crate::snug::Snug;
use crate::subject::subject;

type Read<T> = Arc<dyn Fn(&Parts) -> Option<T> + Send + Sync>;

/// Checks each request against a plan, and holds its slots until the response has ended.
///
/// A denial is a 429, or `RESOURCE_EXHAUSTED` to a gRPC call. A handler finds the [`Decision`] among the extensions.
#[derive(Clone)]
pub struct RateLimitLayer {
    snug: Snug,
    plan: Arc<str>,
    subject: Read<String>,
    cost: Read<u32>,
}

impl RateLimitLayer {
    /// `who` gives any text or bytes, or `None` for a request that is not limited.
    pub fn new<T: AsRef<[u8]>>(
        snug: Snug,
        plan: &str,
        who: impl Fn(&Parts) -> Option<T> + Send + Sync + 'static,
    ) -> Self {
        let subject = Arc::new(move |request: &Parts| who(request).map(subject));
        Self { snug, plan: plan.into(), subject, cost: Arc::new(|_| None) }
    }

    pub fn cost(self, cost: impl Fn(&Parts) -> u32 + Send + Sync + 'static) -> Self {
        Self { cost: Arc::new(move |request| Some(cost(request))), ..self }
    }

    fn check(&self, request: &Parts) -> Option<Check> {
        let check = self.snug.check(&*self.plan, (self.subject)(request)?);
        Some(match (self.cost)(request) {
            Some(cost) => check.cost(cost),
            None => check,
        })
    }
}

impl<S> Layer<S> for RateLimitLayer {
    type Service = RateLimit<S>;

    fn layer(&self, inner: S) -> RateLimit<S> {
        RateLimit { inner, layer: self.clone() }
    }
}

#[derive(Clone)]
pub struct RateLimit<S> {
    inner: S,
    layer: RateLimitLayer,
}

impl<S, In, Out> Service<Request<In>> for RateLimit<S>
where
    S: Service<Request<In>, Response = Response<Out>, Future: Send> + Clone + Send + 'static,
    In: Send + 'static,
    Out: tonic::codegen::Body<Data = Bytes, Error: Into<BoxError>> + Send + 'static,
{
    type Response = Response<Body>;
    type Error = S::Error;
    type Future = BoxFuture<'static, Result<Response<Body>, S::Error>>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
        self.inner.poll_ready(context)
    }

    fn call(&mut self, request: Request<In>) -> Self::Future {
        // It is this one that is ready, and not its clone.
        let clone = self.inner.clone();
        let mut inner = std::mem::replace(&mut self.inner, clone);
        let (mut head, body) = request.into_parts();
        let check = self.layer.check(&head);
        Box::pin(async move {
            let Some(check) = check else {
                return Ok(inner.call(Request::from_parts(head, body)).await?.map(Body::new));
            };
            let slot = match check.slot(Duration::ZERO).await {
                Ok(slot) => slot,
                Err(error) => return Ok(refuse(&head, error)),
            };
            head.extensions.insert(slot.decision.clone());
            let response = describe(inner.call(Request::from_parts(head, body)).await?, &slot.decision);
            // The closure owns the slot, and is dropped with the body, whether that ends or is broken off.
            let keep_slot = move |error| {
                let _ = &slot;
                error
            };
            Ok(response.map(|body| Body::new(body.map_err(keep_slot))))
        })
    }
}

fn describe<B>(mut response: Response<B>, decision: &Decision) -> Response<B> {
    for (&name, value) in &decision.headers {
        if let Ok(value) = HeaderValue::try_from(value) {
            // Those of a limit further in stay.
            response.headers_mut().entry(name).or_insert(value);
        }
    }
    response
}

fn refuse(request: &Parts, error: Error) -> Response<Body> {
    let Error::RateLimited(denial) = error else {
        tracing::error!(%error, "could not check a rate limit");
        return failure(request, StatusCode::INTERNAL_SERVER_ERROR, Status::internal("internal"));
    };
    let mut response = if denial.degraded {
        failure(request, StatusCode::SERVICE_UNAVAILABLE, Status::unavailable("unavailable"))
    } else {
        failure(request, StatusCode::TOO_MANY_REQUESTS, Status::resource_exhausted("rate_limited"))
    };
    response.headers_mut().insert(RETRY_AFTER, denial.reset_after_seconds.max(1).into());
    describe(response, &denial)
}

/// In the caller's own protocol.
fn failure(request: &Parts, http: StatusCode, grpc: Status) -> Response<Body> {
    if request.headers.get(CONTENT_TYPE).is_some_and(|kind| kind.as_bytes().starts_with(b"application/grpc")) {
        return grpc.into_http();
    }
    let mut response = Response::new(Body::new(format!(r#"{{"error":"{}"}}"#, grpc.message())));
    *response.status_mut() = http;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}
