//! Reads and discards the rest of a body that was refused. A client that is still sending would otherwise have its
//! connection reset, and never see why.

use std::pin::Pin;
use std::task::{Context, Poll, ready};

use axum::body::{Body, Bytes, HttpBody};
use http_body_util::{BodyExt, Limited};
use hyper::body::{Frame, SizeHint};
use snug_api::MAX_MESSAGE_BYTES;
use snug_server::SMALL_BYTES;

use crate::permit::BODY_TIMEOUT;

/// `None` once the body has ended.
struct Drained(Option<Body>);

pub fn when_dropped(body: Body) -> Body {
    let is_small = body.size_hint().upper().is_some_and(|bytes| bytes <= SMALL_BYTES as u64);
    if is_small { body } else { Body::new(Drained(Some(body))) }
}

impl HttpBody for Drained {
    type Data = Bytes;
    type Error = axum::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Self::Error>>> {
        let Some(body) = &mut self.0 else { return Poll::Ready(None) };
        let frame = ready!(Pin::new(body).poll_frame(context));
        if !matches!(frame, Some(Ok(_))) {
            self.0 = None;
        }
        Poll::Ready(frame)
    }

    fn size_hint(&self) -> SizeHint {
        self.0.as_ref().map_or(SizeHint::with_exact(0), Body::size_hint)
    }
}

impl Drop for Drained {
    fn drop(&mut self) {
        let Some(body) = self.0.take() else { return };
        let mut body = Limited::new(body, 2 * MAX_MESSAGE_BYTES);
        tokio::spawn(tokio::time::timeout(BODY_TIMEOUT, async move { while let Some(Ok(_)) = body.frame().await {} }));
    }
}
