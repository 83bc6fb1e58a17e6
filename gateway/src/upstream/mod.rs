//! The way to a service: in this process, or over the network.

mod replicas;

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::http::{Request, Response, Uri};
use snug_runtime::server::{Guard, Guarded, Guards, SLOW_DEADLINE};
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

/// `S` is the service's trait.
pub struct Upstream<S: ?Sized> {
    pub(crate) transport: Transport,
    local: Option<(Guards, Arc<S>)>,
}

/// One method of a service in this process, called with no protobuf in between. The two that every check makes use it.
pub(crate) struct Shortcut<S: ?Sized> {
    pub guard: Arc<Guard>,
    pub service: Arc<S>,
}

impl<S: ?Sized> Upstream<S> {
    /// The service at the URL in `setting`, or else `local`. With neither, every call fails and names the setting.
    pub async fn find<G>(
        settings: &Settings,
        tasks: &Tasks,
        setting: &'static str,
        local: Option<(Guarded<G>, Arc<S>)>,
    ) -> anyhow::Result<Self>
    where
        G: Service<Request<Body>, Response = Response<Body>, Error = Infallible, Future: Send>,
        G: Clone + Send + Sync + 'static,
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
            (None, Some((server, service))) => {
                Self { local: Some((server.guards.clone(), service)), ..Self::new(server) }
            }
            (None, None) => {
                let missing =
                    Error::unavailable(format!("{setting} is not set, and that service is not in this process"));
                tracing::warn!("{missing}");
                Self::new(tower::service_fn(move |_| std::future::ready(Err(Status::from(missing.clone())))))
            }
        })
    }

    pub(crate) fn shortcut(&self, method: &str) -> Option<Shortcut<S>> {
        let (guards, service) = self.local.as_ref()?;
        Some(Shortcut { guard: guards.get(method)?.clone(), service: service.clone() })
    }

    fn new<T>(service: T) -> Self
    where
        T: Service<Request<Body>, Response = Response<Body>, Error: Into<BoxError>, Future: Send>,
        T: Clone + Send + Sync + 'static,
    {
        let service = service.map_request(|mut request: Request<Body>| {
            telemetry::propagate(request.headers_mut());
            request
        });
        Self { transport: Transport::new(service.map_err(|error| Status::from_error(error.into()))), local: None }
    }
}

/// Waits for a reply a little longer than the service gives the method.
pub(crate) async fn call<T: prost::Name>(call: impl Future<Output = Result<tonic::Response<T>, Status>>) -> Reply<T> {
    let deadline = if snug_proto::options::is_slow_reply::<T>() { SLOW_DEADLINE + DEADLINE } else { DEADLINE };
    match tokio::time::timeout(deadline, call).await {
        Ok(reply) => Ok(reply.map_err(Error::from)?.into_inner()),
        Err(_) => Err(Error::unavailable("the service did not answer in time; try again shortly").into()),
    }
}
