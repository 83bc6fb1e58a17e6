//! What the layer says to a caller: a decision's headers, and refusals.

use http::header::{CONTENT_TYPE, RETRY_AFTER};
use http::request::Parts;
use http::{HeaderValue, Response, StatusCode};
use tonic::body::Body;
use tonic::{Code, Status};

use crate::decision::Decision;
use crate::error::Error;

/// Tells a limiter further out which decision a response describes.
#[derive(Clone)]
struct Described {
    allowed: bool,
    remaining: i64,
    headers: Vec<&'static str>,
}

#[derive(Clone, Copy)]
enum Refusal {
    RateLimited,
    CostExceedsLimit,
    Unavailable,
    Internal,
}

/// Of several limiters, the headers are those of the one that denied, or else of the one with the fewest left.
pub fn describe<B>(mut response: Response<B>, decision: &Decision) -> Response<B> {
    let inner = response.extensions().get::<Described>();
    if decision.headers.is_empty() || inner.is_some_and(|inner| !inner.allowed || inner.remaining <= decision.remaining)
    {
        return response;
    }
    let names = decision.headers.keys().copied().collect();
    let described = Described { allowed: decision.allowed, remaining: decision.remaining, headers: names };
    for name in response.extensions_mut().insert(described).into_iter().flat_map(|inner| inner.headers) {
        response.headers_mut().remove(name);
    }
    for (&name, value) in &decision.headers {
        if let Ok(value) = HeaderValue::try_from(value) {
            // The handler's own stay.
            response.headers_mut().entry(name).or_insert(value);
        }
    }
    response
}

pub fn refuse(request: &Parts, error: Error) -> Response<Body> {
    const TOO_COSTLY: &str = "this request costs more than the limit can ever allow";
    let unavailable = || retry_after(1, Refusal::Unavailable.answer(request, "the rate limit cannot be checked now"));
    match error {
        Error::RateLimited(denial) if denial.degraded || denial.overloaded => unavailable(),
        Error::Token(error) => {
            tracing::error!(%error, "could not get a token to check a rate limit with");
            unavailable()
        }
        Error::RateLimited(denial) if denial.exceeds_capacity => {
            describe(Refusal::CostExceedsLimit.answer(request, TOO_COSTLY), &denial)
        }
        Error::RateLimited(denial) if denial.is_suspended() => {
            describe(Refusal::RateLimited.answer(request, "this customer is suspended"), &denial)
        }
        Error::RateLimited(denial) => {
            let seconds = denial.retry_after_ms.unsigned_abs().div_ceil(1000).max(1);
            let response = Refusal::RateLimited.answer(request, &format!("too many requests; retry in {seconds} s"));
            describe(retry_after(seconds, response), &denial)
        }
        // The layer sends no cost below 1, so this one is above the plan's `max_cost`.
        error if error.is_refusal("invalid_cost") => Refusal::CostExceedsLimit.answer(request, TOO_COSTLY),
        error => {
            tracing::error!(%error, "could not check a rate limit");
            // Other errors can hold what a caller should not see. This one is met at an app's first request, often
            // before the app has a log.
            let shown = matches!(error, Error::NoPeer).then(|| error.to_string());
            Refusal::Internal.answer(request, shown.as_deref().unwrap_or("the rate limit could not be checked"))
        }
    }
}

fn retry_after(seconds: u64, mut response: Response<Body>) -> Response<Body> {
    response.headers_mut().insert(RETRY_AFTER, seconds.into());
    response
}

impl Refusal {
    /// In the caller's own protocol. The message needs no escaping in JSON.
    fn answer(self, request: &Parts, message: &str) -> Response<Body> {
        let (error, http, grpc) = match self {
            Self::RateLimited => ("rate_limited", StatusCode::TOO_MANY_REQUESTS, Code::ResourceExhausted),
            Self::CostExceedsLimit => ("cost_exceeds_limit", StatusCode::TOO_MANY_REQUESTS, Code::ResourceExhausted),
            Self::Unavailable => ("unavailable", StatusCode::SERVICE_UNAVAILABLE, Code::Unavailable),
            Self::Internal => ("internal", StatusCode::INTERNAL_SERVER_ERROR, Code::Internal),
        };
        if request.headers.get(CONTENT_TYPE).is_some_and(|kind| kind.as_bytes().starts_with(b"application/grpc")) {
            return Status::new(grpc, error).into_http();
        }
        debug_assert!(!message.contains(['"', '\\']));
        let mut response = Response::new(Body::new(format!(r#"{{"error":"{error}","message":"{message}"}}"#)));
        *response.status_mut() = http;
        response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        response
    }
}
