//! The tower layer, for axum and tonic.

mod address;
mod reply;

use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use bytes::Bytes;
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, ready};
use http::header::{ACCESS_CONTROL_REQUEST_METHOD, ORIGIN};
use http::request::Parts;
use http::{Method, Request, Response};
use tokio::sync::Semaphore;
use tonic::body::Body;
use tower::{BoxError, Layer, Service};

use self::address::Proxies;
pub use self::address::{Peer, by_address};
use crate::error::{Error, Result};
use crate::slot::Slot;
use crate::snug::Snug;
use crate::subject::{Subject, preflight_subject, subject};
use crate::wait::{AskAgain, Wait};

const MAX_HELD: usize = 10_000;

type Read<T> = Arc<dyn Fn(&Parts) -> BoxFuture<'static, T> + Send + Sync>;

/// Checks each request against a plan, and holds its slots until the handler has ended its response.
///
/// A denial is a 429, or `RESOURCE_EXHAUSTED` to a gRPC call. A handler finds its [`Slot`] and its
/// [`Decision`](crate::Decision) among the request's extensions.
#[derive(Clone)]
pub struct RateLimitLayer {
    snug: Snug,
    plan: Arc<str>,
    subject: Read<Result<Option<Vec<u8>>>>,
    cost: Option<Read<f64>>,
    proxies: Proxies,
    max_wait: Duration,
    /// Has a permit for each request that may be held.
    room: Arc<Semaphore>,
}

impl RateLimitLayer {
    /// Limits each caller's address, as [`by_address`] finds it.
    pub fn by_address(snug: Snug, plan: &str) -> Self {
        Self::new(snug, plan, by_address)
    }

    /// `who` gives the request's [`Subject`]. Take it from what has been authenticated: a caller can send any header.
    pub fn new<T: Subject<Kind>, Kind>(
        snug: Snug,
        plan: &str,
        who: impl Fn(&Parts) -> T + Send + Sync + 'static,
    ) -> Self {
        Self::reading(snug, plan, Arc::new(move |request| ready(who(request).into_subject()).boxed()))
    }

    /// As [`Self::new`], with an async function.
    pub fn new_async<F, Kind>(
        snug: Snug,
        plan: &str,
        who: impl FnOnce(Parts) -> F + Clone + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output: Subject<Kind>> + Send + 'static,
        Kind: 'static,
    {
        let read = move |request: &Parts| who.clone()(request.clone()).map(Subject::into_subject).boxed();
        Self::reading(snug, plan, Arc::new(read))
    }

    fn reading(snug: Snug, plan: &str, subject: Read<Result<Option<Vec<u8>>>>) -> Self {
        let (max_wait, room) = (Duration::ZERO, Arc::new(Semaphore::new(MAX_HELD)));
        Self { snug, plan: plan.into(), subject, cost: None, proxies: Proxies::default(), max_wait, room }
    }

    /// A request that costs 0 passes with no check.
    pub fn cost(self, cost: impl Fn(&Parts) -> u32 + Send + Sync + 'static) -> Self {
        self.fractional_cost(move |request| cost(request).into())
    }

    /// It is rounded up. A negative cost, or NaN, is a 500.
    pub fn fractional_cost(self, cost: impl Fn(&Parts) -> f64 + Send + Sync + 'static) -> Self {
        Self { cost: Some(Arc::new(move |request| ready(cost(request)).boxed())), ..self }
    }

    /// A whole or fractional cost, from an async function.
    pub fn cost_async<F>(self, cost: impl FnOnce(Parts) -> F + Clone + Send + Sync + 'static) -> Self
    where
        F: Future<Output: Into<f64>> + Send + 'static,
    {
        Self { cost: Some(Arc::new(move |request| cost.clone()(request.clone()).map(Into::into).boxed())), ..self }
    }

    /// Holds a request for up to this long, until its turn, rather than refuse it.
    pub fn max_wait(self, max_wait: Duration) -> Self {
        Self { max_wait, ..self }
    }

    /// The peers whose `X-Forwarded-For` is believed: addresses, networks such as `10.0.0.0/8`, and `unix` for a Unix
    /// socket. They replace the default, which is a Unix socket and all loopback, private, shared and link-local addresses.
    pub fn trusted_proxies<'a>(self, proxies: impl IntoIterator<Item = &'a str>) -> Result<Self> {
        Ok(Self { proxies: Proxies::parse(proxies)?, ..self })
    }

    async fn admit(&self, request: &Parts) -> Result<Slot> {
        let Some(who) = (self.subject)(request).await? else { return Ok(Slot::free()) };
        let (subject, cost) = match &self.cost {
            _ if is_preflight(request) => (preflight_subject(&who), None),
            Some(cost) => (subject(who), Some(rounded_up(cost(request).await)?)),
            None => (subject(who), None),
        };
        let check = self.snug.check(&*self.plan, subject);
        let check = match cost {
            Some(0) => return Ok(Slot::free()),
            Some(cost) => check.cost(cost),
            None => check,
        };
        let permit = if self.max_wait.is_zero() { None } else { self.room.try_acquire().ok() };
        let limit = if permit.is_some() { self.max_wait } else { Duration::ZERO };
        check.turn(Wait::new(limit, AskAgain::IfInReach)).await
    }
}

fn is_preflight(request: &Parts) -> bool {
    let has = |name| request.headers.contains_key(name);
    request.method == Method::OPTIONS && has(ORIGIN) && has(ACCESS_CONTROL_REQUEST_METHOD)
}

/// One that is too large for a `u32` becomes the largest, which is above every plan's `max_cost` too.
fn rounded_up(cost: f64) -> Result<u32> {
    if cost >= 0.0 { Ok(cost.ceil() as u32) } else { Err(Error::Invalid(format!("a cost cannot be {cost}"))) }
}

impl<S> Layer<S> for RateLimitLayer {
    type Service = RateLimit<S>;

    fn layer(&self, inner: S) -> RateLimit<S> {
        RateLimit { inner, layer: Arc::new(self.clone()) }
    }
}

#[derive(Clone)]
pub struct RateLimit<S> {
    inner: S,
    layer: Arc<RateLimitLayer>,
}

impl<S, In, Out> Service<Request<In>> for RateLimit<S>
where
    S: Service<Request<In>, Response = Response<Out>, Future: Send + 'static, Error: 'static> + Clone + Send + 'static,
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
        let layer = self.layer.clone();
        Box::pin(async move {
            let (mut head, body) = request.into_parts();
            head.extensions.insert(layer.proxies.clone());
            let slot = match layer.admit(&head).await {
                Ok(slot) => slot,
                Err(error) => return Ok(reply::refuse(&head, error)),
            };
            head.extensions.insert(slot.decision.clone());
            head.extensions.insert(slot.clone());
            let holds_slots = slot.decision.slot_expires_at.is_some();
            let handling = inner.call(Request::from_parts(head, body)).map(|outcome| {
                let response = reply::describe(outcome?, &slot.decision);
                Ok(slot.hand_to(response))
            });
            // A server drops the handler when its caller leaves. The work that it started may go on, and a caller could
            // then start any amount of it with one slot.
            if holds_slots { layer.snug.link.finish(handling).await } else { handling.await }
        })
    }
}
