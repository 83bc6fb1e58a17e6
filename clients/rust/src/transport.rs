//! Carries each call with the token, and sends it again where Snug cannot have acted on it.

use std::error::Error as _;
use std::sync::Arc;
use std::task::{Context, Poll};

use bytes::Bytes;
use futures_util::future::BoxFuture;
use http::header::AUTHORIZATION;
use http::{Request, Response};
use http_body_util::{BodyExt, Full};
use tonic::body::Body;
use tonic::transport::Channel;
use tonic::{Code, Status};
use tower::{Service, ServiceExt};

use crate::denials::Denials;
use crate::token::{Bearer, Token};

/// Throttle's calls that give a subject room.
const GIVING_BACK: [&str; 3] = ["/Refund", "/Release", "/Reset"];

/// A channel that adds the token to each call.
#[derive(Clone)]
pub struct Transport {
    channel: Channel,
    pub(crate) token: Arc<Token>,
    denials: Option<Arc<Denials>>,
}

impl Transport {
    pub(crate) fn new(channel: Channel, token: Arc<Token>) -> Self {
        Self { channel, token, denials: None }
    }

    /// For the generated client, whose refunds the remembered denials would otherwise not hear of.
    pub(crate) fn reporting_to(self, denials: Arc<Denials>) -> Self {
        Self { denials: Some(denials), ..self }
    }

    async fn send(self, request: Request<Body>) -> Result<Response<Body>, Status> {
        // Every call is unary, so its body is one message.
        let (head, body) = request.into_parts();
        let request = Request::from_parts(head, body.collect().await?.to_bytes());
        let bearer = self.token.get();
        let mut response = self.send_with(bearer.clone(), &request).await?;
        if is_unauthenticated(&response)
            && let Some(renewed) = self.token.replace(&bearer)
        {
            response = self.send_with(renewed, &request).await?;
        }
        if let Some(denials) = &self.denials
            && GIVING_BACK.iter().any(|method| request.uri().path().ends_with(method))
        {
            denials.make_all_stale();
        }
        Ok(response)
    }

    async fn send_with(&self, bearer: Bearer, request: &Request<Bytes>) -> Result<Response<Body>, Status> {
        let authorization = bearer.await.map_err(|error| Status::from_error(error.into()))?;
        let attempt = || {
            let mut request = request.clone().map(|message| Body::new(Full::new(message)));
            request.headers_mut().insert(AUTHORIZATION, authorization.clone());
            self.channel.clone().oneshot(request)
        };
        let outcome = match attempt().await {
            Err(error) if was_turned_away(&error) => attempt().await,
            outcome => outcome,
        };
        outcome.map_err(|error| Status::from_error(error.into()))
    }
}

impl Service<Request<Body>> for Transport {
    type Response = Response<Body>;
    type Error = Status;
    type Future = BoxFuture<'static, Result<Response<Body>, Status>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Status>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<Body>) -> Self::Future {
        Box::pin(self.clone().send(request))
    }
}

/// A call that is refused has its status among its headers.
fn is_unauthenticated(response: &Response<Body>) -> bool {
    let code = response.headers().get(Status::GRPC_STATUS).map(|code| Code::from_bytes(code.as_bytes()));
    code == Some(Code::Unauthenticated)
}

/// The connection was closing, as each does when it is old, and the call was never written or never read.
fn was_turned_away(error: &tonic::transport::Error) -> bool {
    std::iter::successors(error.source(), |&cause| cause.source()).any(|cause| {
        match cause.downcast_ref::<h2::Error>() {
            Some(h2) => h2.is_remote() && (h2.is_go_away() || h2.reason() == Some(h2::Reason::REFUSED_STREAM)),
            None => cause.downcast_ref().is_some_and(hyper::Error::is_canceled),
        }
    })
}
