//! The way to a service: in this process, or over the network.

use std::convert::Infallible;
use std::time::Duration;

use axum::http::{Request, Response, Uri};
use snug_runtime::server::SLOW_DEADLINE;
use snug_runtime::{Error, Settings};
use tonic::Status;
use tonic::body::Body;
use tonic::transport::Endpoint;
use tower::util::BoxCloneSyncService;
use tower::{BoxError, Service, ServiceExt};

use crate::reply::Reply;

/// Just over a service's own deadline. With the platform limiter's, it is under the two seconds promised for a 503.
const DEADLINE: Duration = Duration::from_millis(1700);

/// What the generated clients send through.
pub(crate) type Transport = BoxCloneSyncService<Request<Body>, Response<Body>, Status>;

pub struct Upstream(pub(crate) Transport);

impl Upstream {
    /// The service at the URL in `setting`, or else `local`. With neither, every call fails and names the setting.
    pub fn find<S>(settings: &Settings, setting: &'static str, local: Option<S>) -> anyhow::Result<Self>
    where
        S: Service<Request<Body>, Response = Response<Body>, Error = Infallible, Future: Send>,
        S: Clone + Send + Sync + 'static,
    {
        let url = settings.read(setting, "a URL such as http://host:50051", |text| {
            text.parse::<Uri>().ok().filter(|url| url.scheme_str() == Some("http") && url.host().is_some())
        })?;
        Ok(match (url, local) {
            (Some(url), _) => Self::new(Endpoint::from(url).connect_timeout(Duration::from_secs(1)).connect_lazy()),
            (None, Some(local)) => Self::new(local),
            (None, None) => {
                let missing =
                    Error::unavailable(format!("{setting} is not set, and that service is not in this process"));
                tracing::warn!("{missing}");
                Self::new(tower::service_fn(move |_| std::future::ready(Err(Status::from(missing.clone())))))
            }
        })
    }

    fn new<S>(service: S) -> Self
    where
        S: Service<Request<Body>, Response = Response<Body>, Error: Into<BoxError>, Future: Send>,
        S: Clone + Send + Sync + 'static,
    {
        Self(Transport::new(service.map_err(|error| Status::from_error(error.into()))))
    }
}

pub(crate) fn call<T>(
    call: impl Future<Output = Result<tonic::Response<T>, Status>>,
) -> impl Future<Output = Reply<T>> {
    within(DEADLINE, call)
}

/// For a call whose work grows with the data.
pub(crate) fn slow_call<T>(
    call: impl Future<Output = Result<tonic::Response<T>, Status>>,
) -> impl Future<Output = Reply<T>> {
    within(SLOW_DEADLINE + DEADLINE, call)
}

async fn within<T>(deadline: Duration, call: impl Future<Output = Result<tonic::Response<T>, Status>>) -> Reply<T> {
    match tokio::time::timeout(deadline, call).await {
        Ok(reply) => Ok(reply.map_err(Error::from)?.into_inner()),
        Err(_) => Err(Error::unavailable("the service did not answer in time; try again shortly").into()),
    }
}
