//! The way to a service: in this process, or over the network.

mod replicas;

use std::convert::Infallible;
use std::time::Duration;

use axum::http::{Request, Response, Uri};
use snug_runtime::server::SLOW_DEADLINE;
use snug_runtime::{Error, Settings, Tasks, telemetry, tls};
use tonic::Status;
use tonic::body::Body;
use tower::util::BoxCloneSyncService;
use tower::{BoxError, Service, ServiceExt};

use self::replicas::Replicas;
use crate::reply::Reply;

/// Just over a service's own deadline. With the platform limiter's, it is under the two seconds promised for a 503.
const DEADLINE: Duration = Duration::from_millis(1700);

/// What the generated clients send through.
pub(crate) type Transport = BoxCloneSyncService<Request<Body>, Response<Body>, Status>;

pub struct Upstream(pub(crate) Transport);

impl Upstream {
    /// The service at the URL in `setting`, or else `local`. With neither, every call fails and names the setting.
    pub async fn find<S>(
        settings: &Settings,
        tasks: &Tasks,
        setting: &'static str,
        local: Option<S>,
    ) -> anyhow::Result<Self>
    where
        S: Service<Request<Body>, Response = Response<Body>, Error = Infallible, Future: Send>,
        S: Clone + Send + Sync + 'static,
    {
        let url = |text: &str| {
            text.trim().parse::<Uri>().ok().filter(|url| matches!(url.scheme_str(), Some("http" | "https")))
        };
        let urls =
            settings.read(setting, "a URL such as http://host:50051", |text| text.split(',').map(url).collect())?;
        Ok(match (urls, local) {
            (Some(urls), _) => {
                let replicas = Replicas::follow(urls, tls::private_ca(settings)?, tasks).await;
                Self::new(tower::service_fn(move |request| replicas.clone().call(request)))
            }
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
        let service = service.map_request(|mut request: Request<Body>| {
            telemetry::propagate(request.headers_mut());
            request
        });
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
