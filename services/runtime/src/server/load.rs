//! Sheds load: bounds the requests under way, and the bytes of their bodies.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::task::{Context, Poll, ready};

use hyper::body::{Body, Bytes, Frame};
use opentelemetry::metrics::BoundCounter;
use tower::BoxError;

use crate::{Error, Result, Settings, telemetry};

const MAX_BODY_BYTES: usize = 128 << 20;

pub struct Load {
    requests: Arc<AtomicUsize>,
    bytes: AtomicUsize,
    max_requests: usize,
    shed: BoundCounter<u64>,
}

/// A request's share of the load, given back when the last holder drops it.
pub struct Ticket {
    load: Arc<Load>,
    bytes: AtomicUsize,
}

impl Load {
    pub fn new(settings: &Settings, listener: &'static str) -> anyhow::Result<Arc<Self>> {
        let max_requests = settings.number("SNUG_MAX_IN_FLIGHT", 4096, 1..=1_000_000)?;
        let requests = Arc::new(AtomicUsize::new(0));
        let watched = requests.clone();
        telemetry::queue_depth(listener, move || watched.load(Relaxed));
        let shed =
            telemetry::counter("snug_requests_shed", "Requests refused under overload", &[("listener", listener)]);
        Ok(Arc::new(Self { requests, bytes: AtomicUsize::new(0), max_requests, shed }))
    }

    pub fn admit(self: &Arc<Self>) -> Result<Arc<Ticket>> {
        let before = self.requests.fetch_add(1, Relaxed);
        let ticket = Ticket { load: self.clone(), bytes: AtomicUsize::new(0) };
        if before < self.max_requests { Ok(Arc::new(ticket)) } else { Err(self.overloaded()) }
    }

    fn overloaded(&self) -> Error {
        self.shed.add(1);
        Error::unavailable("the server is overloaded; try again shortly")
    }
}

impl Ticket {
    /// Counts a body as it is read. Over the bound, reading fails with an `unavailable` status.
    pub fn weigh<B>(self: &Arc<Self>, body: B) -> Weighed<B> {
        Weighed { body, ticket: self.clone() }
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        self.load.requests.fetch_sub(1, Relaxed);
        self.load.bytes.fetch_sub(*self.bytes.get_mut(), Relaxed);
    }
}

pub struct Weighed<B> {
    body: B,
    ticket: Arc<Ticket>,
}

impl<B: Body<Data = Bytes, Error: Into<BoxError>> + Unpin> Body for Weighed<B> {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Result<Frame<Bytes>, BoxError>>> {
        let frame = ready!(Pin::new(&mut self.body).poll_frame(context));
        let size = frame.iter().flatten().filter_map(Frame::data_ref).map(Bytes::len).sum();
        self.ticket.bytes.fetch_add(size, Relaxed);
        if size > 0 && self.ticket.load.bytes.fetch_add(size, Relaxed) + size > MAX_BODY_BYTES {
            return Poll::Ready(Some(Err(tonic::Status::from(self.ticket.load.overloaded()).into())));
        }
        Poll::Ready(frame.map(|frame| frame.map_err(Into::into)))
    }
}
