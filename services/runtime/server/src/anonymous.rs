//! Health, reflection and relays need no token, and their streams can last, so each counts against its connection.

use std::convert::Infallible;
use std::sync::Arc;
use std::task::{Context, Poll};

use futures_util::future::BoxFuture;
use http_body_util::BodyExt;
use hyper::body::Frame;
use snug_api::Error;
use tonic::Status;
use tonic::body::Body;
use tonic::server::NamedService;
use tower::Service;

use crate::body::accounted;
use crate::connection_shedder::{ConnectionPermit, StreamKind};
use crate::service::GrpcService;

/// A probe's request holds only a name.
pub(crate) const MAX_REQUEST_BYTES: usize = 4 << 10;

#[derive(Clone)]
pub(crate) struct Anonymous<S> {
    pub service: S,
    pub kind: StreamKind,
    /// The most that a stream can hold, with replies that are never read.
    pub stream_bytes: usize,
}

impl<S: NamedService> NamedService for Anonymous<S> {
    const NAME: &str = S::NAME;
}

impl<S: GrpcService> Service<http::Request<Body>> for Anonymous<S> {
    type Response = http::Response<Body>;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Self::Response, Infallible>>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        self.service.poll_ready(context)
    }

    fn call(&mut self, request: http::Request<Body>) -> Self::Future {
        let hold = |connection: &ConnectionPermit| {
            Some(Arc::new((connection.anonymous_stream(self.kind)?, connection.hold(self.stream_bytes))))
        };
        let Some(held) = request.extensions().get().and_then(hold) else {
            let refusal = Status::from(Error::unavailable("this connection has too many such streams"));
            return Box::pin(std::future::ready(Ok(refusal.into_http())));
        };
        let call = self.service.call(request);
        let account = move |frame: Frame<_>| frame.map_data(|bytes| accounted(bytes, held.clone()));
        Box::pin(async { Ok(call.await?.map(|body| Body::new(body.map_frame(account)))) })
    }
}
