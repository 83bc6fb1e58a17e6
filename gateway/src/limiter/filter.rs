//! Asks the platform limiter before a request is served, and fails open.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::{Request, State};
use axum::http::header::{ACCESS_CONTROL_REQUEST_METHOD, AUTHORIZATION, RETRY_AFTER};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use opentelemetry::metrics::BoundCounter;
use snug_api::{Code, Error};
use snug_base::Settings;
use snug_proto::platform_limiter::platform_limiter_service_server::PlatformLimiterService;
use snug_proto::platform_limiter::{AdmitRequest, AdmitResponse, Client};
use snug_server::Peer;
use snug_telemetry::LogLimiter;
use tokio::time::timeout;
use tonic::Status;

use super::client::Proxies;
use super::known::KnownAnswers;
use super::{AUTHORIZE, LimiterClient, ME};
use crate::caller::Caller;
use crate::reply::Failure;
use crate::request::is_api;
use crate::upstream::{FastPath, Upstream};

/// A response extension: the rate-limit headers are a throttle plan's, and the platform adds none.
#[derive(Clone, Copy)]
pub struct PlanHeaders;

pub struct RateLimitFilter {
    pub(super) limiter: LimiterClient,
    fast_path: FastPath<dyn PlatformLimiterService>,
    /// Only for a limiter in another process.
    known: KnownAnswers,
    pub(super) proxies: Proxies,
    enabled: bool,
    fail_open: bool,
    timeout: Duration,
    errors: BoundCounter<u64>,
    log: LogLimiter,
}

/// The request that is metered.
#[derive(Clone, Copy)]
pub(super) struct RequestLine<'a> {
    pub method: &'a [u8],
    pub path: &'a [u8],
}

/// A request that may go on, with the decision if a limit applied.
pub struct Allowed(Option<AdmitResponse>);

impl RateLimitFilter {
    pub fn new(
        settings: &Settings,
        limiter: LimiterClient,
        upstream: &Upstream<dyn PlatformLimiterService>,
    ) -> anyhow::Result<Self> {
        let timeout = Duration::from_millis(settings.number("RATE_LIMIT_TIMEOUT_MS", 250, 1..=60_000)?);
        Ok(Self {
            limiter,
            fast_path: upstream.fast_path("/snug.platform_limiter.v1.PlatformLimiterService/Admit", timeout),
            known: KnownAnswers::new(),
            proxies: Proxies::new(settings)?,
            enabled: settings.flag("RATE_LIMIT_ENABLED", true)?,
            fail_open: settings.flag("RATE_LIMIT_FAIL_OPEN", true)?,
            timeout,
            errors: snug_telemetry::counter(
                "snug_rate_limit_errors",
                "Requests that the platform limiter could not decide",
                &[],
            ),
            log: LogLimiter::default(),
        })
    }

    /// Meters a request, and serves it. `authorize` meters the path that it is told of instead, and reading one's budget is free.
    pub async fn apply<F: Future<Output = Response>>(
        &self,
        request: Request,
        next: impl FnOnce(Request) -> F,
    ) -> Response {
        let path = request.uri().path();
        let metered =
            self.enabled && is_api(path) && path != AUTHORIZE && !(path == ME && request.method() == Method::GET);
        let line = RequestLine { method: request.method().as_str().as_bytes(), path: path.as_bytes() };
        let admitted = match request.extensions().get().filter(|_| metered) {
            Some(&Peer(peer)) => {
                self.admit(self.proxies.client(peer, request.headers()), line, request.headers()).await
            }
            None => Ok(Allowed(None)),
        };
        match admitted {
            Ok(allowed) => allowed.describe(next(request).await),
            Err(refusal) => *refusal,
        }
    }

    /// Tells a proxy that a 503 is meant, where it would take any other for an outage and let the request through.
    pub fn mark_closed(&self, response: &mut Response) {
        if !self.fail_open && response.status() == StatusCode::SERVICE_UNAVAILABLE {
            response.headers_mut().insert("snug-fail-closed", HeaderValue::from_static("true"));
        }
    }

    /// The error is the whole reply: a 429, or a 503 if the filter may not fail open.
    pub(super) async fn admit(
        &self,
        client: Client,
        line: RequestLine<'_>,
        headers: &HeaderMap,
    ) -> Result<Allowed, Box<Response>> {
        if !self.enabled {
            return Ok(Allowed(None));
        }
        let message = AdmitRequest {
            client: Some(client),
            path: line.path.to_vec(),
            method: String::from_utf8_lossy(line.method).into_owned(),
            preflight: headers.contains_key(ACCESS_CONTROL_REQUEST_METHOD),
        };
        let cause = match timeout(self.timeout, pin!(self.decide(message, headers))).await {
            Ok(Ok(decision)) if decision.allowed => {
                return Ok(Allowed(Some(decision).filter(|decision| !decision.bypass)));
            }
            Ok(Ok(denial)) => {
                let mut response = Failure(Code::RateLimited.because(&denial.msg)).into_response();
                response.headers_mut().insert(RETRY_AFTER, denial.reset_after_seconds.into());
                return Err(Box::new(Allowed(Some(denial)).describe(response)));
            }
            Ok(Err(status)) => Error::from(status).message,
            Err(_) => format!("no answer within RATE_LIMIT_TIMEOUT_MS ({:?})", self.timeout),
        };
        self.errors.add(1);
        if self.log.is_due() {
            tracing::warn!(cause, failing_open = self.fail_open, "the platform limiter cannot decide");
        }
        if self.fail_open {
            return Ok(Allowed(None));
        }
        Err(Box::new(
            Failure(Error::unavailable(format!("the platform limiter cannot decide: {cause}"))).into_response(),
        ))
    }

    async fn decide(&self, message: AdmitRequest, headers: &HeaderMap) -> Result<AdmitResponse, Status> {
        match &self.fast_path {
            FastPath::Local { guard, service } => {
                Ok(guard.run(on_behalf(headers, message), |request| service.admit(request)).await?.into_inner())
            }
            FastPath::Remote(relay) => {
                let question = self.known.question(headers.get(AUTHORIZATION), &message);
                if let Some(answer) = self.known.get(&question) {
                    return Ok(answer);
                }
                let answer = relay.call(on_behalf(headers, message)).await?.into_inner();
                self.known.remember(question, &answer);
                Ok(answer)
            }
        }
    }
}

/// Surrounds the routes that change who is metered, and how.
pub async fn note_changes(State(filter): State<Arc<RateLimitFilter>>, request: Request, next: Next) -> Response {
    // These come with each sign-up and each request of a customer, and outdate no answer.
    let is_harmless = matches!(request.uri().path(), "/api/v1/keys" | "/api/v1/keys/verify");
    let is_write = !request.method().is_safe() && !is_harmless;
    let response = next.run(request).await;
    if is_write && response.status().is_success() {
        filter.known.forget_all();
    }
    response
}

impl Allowed {
    pub(super) fn describe(self, mut response: Response) -> Response {
        if let Some(decision) = self.0.filter(|_| response.extensions().get::<PlanHeaders>().is_none()) {
            let headers = response.headers_mut();
            headers.insert("ratelimit-limit", decision.limit.into());
            headers.insert("ratelimit-remaining", decision.remaining.into());
            headers.insert("ratelimit-reset", decision.reset_at.into());
        }
        response
    }
}

/// A call with the request's token, if it has one.
pub(super) fn on_behalf<T>(headers: &HeaderMap, message: T) -> tonic::Request<T> {
    match Caller::of(headers) {
        Some(caller) => caller.asks(message),
        None => tonic::Request::new(message),
    }
}
