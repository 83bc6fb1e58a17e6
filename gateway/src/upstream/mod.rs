//! The way to a service: in this process, or over the network.

mod caller_resolver;
mod relay;
mod relay_stream;
mod replicas;
mod transport;

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::http::{Request, Response, Uri};
use snug_api::Error;
use snug_base::{Settings, Tasks, tls};
use snug_proto::audit::audit_service_server::AuditService;
use snug_proto::caller::caller_service_server::CallerService;
use snug_proto::keys::key_service_server::KeyService;
use snug_proto::meter::meter_service_server::MeterService;
use snug_proto::platform_limiter::platform_limiter_service_server::PlatformLimiterService;
use snug_proto::throttle::throttle_service_server::ThrottleService;
use snug_server::{GrpcService, Guard, Guarded, Guards, Handler};
use tonic::Status;
use tonic::body::Body;
use tower::{BoxError, Service, ServiceExt};

pub(crate) use self::caller_resolver::CallerResolver;
use self::relay::Relay;
use self::replicas::Replicas;
pub(crate) use self::transport::{DEADLINE, Transport, call};
use crate::reply::Reply;

/// Where the services are.
pub struct Upstreams {
    pub throttle: Upstream<dyn ThrottleService>,
    pub platform_limiter: Upstream<dyn PlatformLimiterService>,
    pub keys: Upstream<dyn KeyService>,
    pub audit: Upstream<dyn AuditService>,
    pub callers: Upstream<dyn CallerService>,
    pub meter: Upstream<dyn MeterService>,
}

/// `S` is the service's trait.
pub struct Upstream<S: ?Sized> {
    pub(crate) transport: Transport,
    pub(crate) resolver: CallerResolver,
    local: Option<(Guards, Arc<S>)>,
    replicas: Option<Arc<Replicas>>,
}

/// The cheapest way to one method. Those that every check or admitted request calls have one.
pub(crate) enum FastPath<S: ?Sized> {
    /// With no protobuf in between.
    Local {
        guard: Arc<Guard>,
        service: Arc<S>,
    },
    Remote(Relay),
}

impl<S: ?Sized> FastPath<S> {
    /// `method` is the one that it leads to.
    pub async fn call<M, R>(&self, request: tonic::Request<M>, method: Handler<S, M, R>) -> Reply<R>
    where
        M: prost::Message + 'static,
        R: prost::Message + prost::Name + Default + 'static,
    {
        match self {
            Self::Local { guard, service } => {
                Ok(guard.run(request, |request| method(service, request)).await.map_err(Error::from)?.into_inner())
            }
            Self::Remote(relay) => call(pin!(relay.call(request))).await,
        }
    }
}

impl<S: ?Sized> Upstream<S> {
    /// The service at the URL in `setting`, or else `local`. With neither, every call fails and names the setting.
    pub async fn find<G: GrpcService>(
        settings: &Settings,
        tasks: &Tasks,
        setting: &'static str,
        local: Option<(Guarded<G>, Arc<S>)>,
    ) -> anyhow::Result<Self> {
        let url = |text: &str| {
            text.trim().parse::<Uri>().ok().filter(|url| matches!(url.scheme_str(), Some("http" | "https")))
        };
        let urls =
            settings.read(setting, "a URL such as http://host:50051", |text| text.split(',').map(url).collect())?;
        Ok(match (urls, local) {
            (Some(urls), _) => {
                let replicas = Replicas::follow(urls, tls::private_ca(settings)?, tasks).await;
                let called = replicas.clone();
                let service = tower::service_fn(move |request| called.clone().call(request));
                Self { replicas: Some(replicas), ..Self::new(service) }
            }
            (None, Some((server, service))) => Self::local(server, service),
            (None, None) => {
                let missing =
                    Error::unavailable(format!("{setting} is not set, and that service is not in this process"));
                tracing::warn!("{missing}");
                Self::new(tower::service_fn(move |_| std::future::ready(Err(Status::from(missing.clone())))))
            }
        })
    }

    /// The way to a service that always runs beside this one. It is `local` only if this one is.
    pub fn sibling<G: GrpcService, T: ?Sized>(&self, local: Option<(Guarded<G>, Arc<T>)>) -> Upstream<T> {
        let Self { transport, resolver, replicas, .. } = self;
        match local.filter(|_| self.local.is_some()) {
            Some((server, service)) => Upstream::local(server, service),
            None => Upstream {
                transport: transport.clone(),
                resolver: resolver.clone(),
                local: None,
                replicas: replicas.clone(),
            },
        }
    }

    fn local<G: GrpcService>(server: Guarded<G>, service: Arc<S>) -> Self {
        let resolver = CallerResolver::Local(server.verifier.clone());
        Self { resolver, local: Some((server.guards.clone(), service)), ..Self::new(server) }
    }

    /// `max_wait` is how long its callers wait.
    pub(crate) fn fast_path(&self, path: &'static str, max_wait: Duration) -> FastPath<S> {
        let method = path.rsplit('/').next().unwrap_or_default();
        match &self.local {
            Some((guards, service)) => FastPath::Local { guard: guards[method].clone(), service: service.clone() },
            None => FastPath::Remote(Relay::open(self.transport.clone(), self.replicas.clone(), path, max_wait)),
        }
    }

    fn new<T>(service: T) -> Self
    where
        T: Service<Request<Body>, Response = Response<Body>, Error: Into<BoxError>, Future: Send>,
        T: Clone + Send + Sync + 'static,
    {
        let service = service.map_request(|mut request: Request<Body>| {
            snug_telemetry::propagate(request.headers_mut());
            request
        });
        let transport = Transport::new(service.map_err(|error| Status::from_error(error.into())));
        Self { resolver: CallerResolver::remote(transport.clone()), transport, local: None, replicas: None }
    }
}
