//! Finds a call's service by the start of its path. tonic's own router is axum's, which allocates for each call.

use std::convert::Infallible;
use std::sync::Arc;
use std::task::{Context, Poll};

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use http::{Request, Response};
use tonic::Status;
use tonic::body::Body;
use tower::Service;

use crate::service::GrpcService;

type Reply = BoxFuture<'static, Result<Response<Body>, Infallible>>;
type Route = Arc<dyn Fn(Request<Body>) -> Reply + Send + Sync>;

#[derive(Clone, Default)]
pub(crate) struct Routes(Arc<Vec<(&'static str, Route)>>);

impl Routes {
    /// The service must always be ready, as a generated one is.
    pub fn add<S: GrpcService<Future = Reply>>(&mut self, service: S) {
        Arc::make_mut(&mut self.0).push((S::NAME, Arc::new(move |request| service.clone().call(request))));
    }
}

impl Service<Request<Body>> for Routes {
    type Response = Response<Body>;
    type Error = Infallible;
    type Future = Reply;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<Body>) -> Reply {
        let wanted = request.uri().path().split('/').nth(1);
        match self.0.iter().find(|(name, _)| Some(*name) == wanted) {
            Some((_, route)) => route(request),
            None => std::future::ready(Ok(Status::unimplemented("").into_http())).boxed(),
        }
    }
}
