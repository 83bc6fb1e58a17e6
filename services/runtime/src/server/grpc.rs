//! Serves this process's gRPC services, with health and reflection.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use tokio::net::TcpListener;
use tonic::body::Body;
use tonic::server::NamedService;
use tonic::service::RoutesBuilder;
use tonic::transport::{Server, ServerTlsConfig, server::TcpIncoming};
use tonic_health::ServingStatus;
use tower::Service;

use super::{CONNECTION_AGE, CONNECTION_GRACE, Guarded, Load, Readiness};
use crate::tls::Identity;
use crate::{Settings, Tasks};

/// What a service's method returns.
pub type Reply<T> = Result<tonic::Response<T>, tonic::Status>;

/// The services that run in this process.
pub struct Services {
    routes: RoutesBuilder,
    names: Vec<&'static str>,
    load: Arc<Load>,
}

impl Services {
    pub fn new(settings: &Settings) -> anyhow::Result<Self> {
        Ok(Self { routes: RoutesBuilder::default(), names: Vec::new(), load: Load::new(settings, "grpc")? })
    }

    /// Adds a service, and returns it for a gateway in this process to call without a socket.
    pub fn add<S>(&mut self, service: S) -> Guarded<S>
    where
        S: Service<http::Request<Body>, Response = http::Response<Body>, Error = Infallible, Future: Send>,
        S: NamedService + Clone + Send + Sync + 'static,
    {
        let service = Guarded::new(service, &self.load);
        self.routes.add_service(service.clone());
        self.names.push(S::NAME);
        service
    }
}

pub async fn serve_grpc(
    listener: TcpListener,
    services: Services,
    tls: Option<&Identity>,
    readiness: Readiness,
    tasks: &Tasks,
) -> anyhow::Result<()> {
    let Services { mut routes, names, .. } = services;
    let (mut health, health_service) = tonic_health::server::health_reporter();
    for name in &names {
        health.set_service_status(name, ServingStatus::Serving).await;
    }
    let reflection = || {
        let builder = tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(snug_proto::DESCRIPTORS)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
            .register_encoded_file_descriptor_set(tonic_types::pb::FILE_DESCRIPTOR_SET);
        names.iter().chain(&["grpc.health.v1.Health"]).fold(builder, |builder, name| builder.with_service_name(*name))
    };
    routes.add_service(health_service).add_service(reflection().build_v1()?).add_service(reflection().build_v1alpha()?);

    let stopping = tasks.stopping();
    let stopping = async move {
        readiness.leaving().await;
        for name in names.iter().chain(&[""]) {
            health.set_service_status(name, ServingStatus::NotServing).await;
        }
        stopping.await;
        // This ends watchers' streams, which would otherwise hold up the shutdown.
        for name in names.iter().chain(&[""]) {
            health.clear_service_status(name).await;
        }
    };
    let incoming = TcpIncoming::from(listener).with_nodelay(Some(true));
    let mut server = Server::builder()
        .max_connection_age(CONNECTION_AGE)
        .max_connection_age_grace(CONNECTION_GRACE)
        .http2_keepalive_interval(Some(Duration::from_secs(30)))
        .max_concurrent_streams(4096);
    if let Some(Identity { chain, key }) = tls {
        let config = ServerTlsConfig::new().identity(tonic::transport::Identity::from_pem(chain, key));
        server = server.tls_config(config.timeout(Duration::from_secs(10)))?;
    }
    let server = server.serve_with_incoming_shutdown(routes.routes().prepare(), incoming, stopping);
    tasks.spawn(async move {
        if let Err(error) = server.await {
            tracing::error!(%error, "the gRPC listener stopped");
        }
    });
    Ok(())
}
