//! What the generated clients send through, and how long they wait.

use std::time::Duration;

use axum::http::{Request, Response};
use snug_api::Error;
use snug_server::SLOW_DEADLINE;
use tonic::Status;
use tonic::body::Body;
use tower::util::BoxCloneSyncService;

use crate::reply::Reply;

/// Just over a service's own deadline. With the platform limiter's, it is under the two seconds promised for a 503.
pub(crate) const DEADLINE: Duration = Duration::from_millis(1700);

pub(crate) type Transport = BoxCloneSyncService<Request<Body>, Response<Body>, Status>;

/// Waits for a reply a little longer than the service gives the method.
pub(crate) async fn call<T: prost::Name>(call: impl Future<Output = Result<tonic::Response<T>, Status>>) -> Reply<T> {
    let deadline = if snug_proto::options::is_slow_reply::<T>() { SLOW_DEADLINE + DEADLINE } else { DEADLINE };
    match tokio::time::timeout(deadline, call).await {
        Ok(reply) => Ok(reply.map_err(Error::from)?.into_inner()),
        Err(_) => Err(late().into()),
    }
}

pub(super) fn late() -> Error {
    Error::unavailable("the service did not answer in time; try again shortly")
}
