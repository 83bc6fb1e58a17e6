//! Serves this process's gRPC services, with health and reflection.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use prost::Message;
use snug_auth::Verifier;
use snug_base::tls::Identity;
use snug_base::{Settings, Tasks};
use snug_proto::caller::caller_service_server::{self, CallerService, CallerServiceServer};
use snug_proto::relay::{self, relay_service_server::RelayServiceServer};
use tokio::net::TcpListener;
use tonic::transport::{Server, ServerTlsConfig};
use tonic_health::ServingStatus;

use crate::anonymous::{Anonymous, MAX_REQUEST_BYTES};
use crate::callers::Callers;
use crate::connection::{Acceptor, ConnectionBytes};
use crate::connection_shedder::StreamKind;
use crate::guard::Guarded;
use crate::load_shedder::LoadShedder;
use crate::ops::Readiness;
use crate::relay::{Handler, Methods, Relays};
use crate::routes::Routes;
use crate::service::GrpcService;
use crate::{CONNECTION_AGE, CONNECTION_GRACE};

const CONNECTION_BYTES: ConnectionBytes = ConnectionBytes { idle: 48 << 10, buffers: 32 << 10 };
const HEALTH_STREAM_BYTES: usize = 24 << 10;
/// A few of the largest contract.
const REFLECTION_STREAM_BYTES: usize = 1 << 20;

/// The services that run in this process.
pub struct Services {
    routes: Routes,
    names: Vec<&'static str>,
    shedder: Arc<LoadShedder>,
    verifier: Arc<Verifier>,
    relayed: Methods,
    callers: Guarded<CallerServiceServer<Callers>>,
}

impl Services {
    pub fn new(settings: &Settings, verifier: Arc<Verifier>) -> anyhow::Result<Self> {
        let shedder = LoadShedder::new(settings, "grpc")?;
        let callers = Guarded::new(CallerServiceServer::new(Callers), &shedder, &verifier);
        let (mut routes, names) = (Routes::default(), vec![caller_service_server::SERVICE_NAME]);
        routes.add(callers.clone());
        Ok(Self { routes, names, shedder, verifier, relayed: Methods::default(), callers })
    }

    /// The service that every process has, for a gateway in this one.
    pub fn callers(&self) -> (Guarded<impl GrpcService + use<>>, Arc<dyn CallerService>) {
        (self.callers.clone(), Arc::new(Callers))
    }

    /// Adds a service, and returns it for a gateway in this process to call without a socket.
    pub fn add<S: GrpcService>(&mut self, service: S) -> Guarded<S> {
        let service = Guarded::new(service, &self.shedder, &self.verifier);
        self.routes.add(service.clone());
        self.names.push(S::NAME);
        service
    }

    /// Lets a gateway send calls of one of a service's methods together.
    pub fn relay<G, S, M, R>(&mut self, guarded: &Guarded<G>, name: &str, service: &Arc<S>, method: Handler<S, M, R>)
    where
        S: Send + Sync + 'static,
        M: Message + Default + 'static,
        R: Message + 'static,
    {
        self.relayed.add(guarded.guards[name].clone(), service.clone(), method);
    }
}

pub async fn serve_grpc(
    listener: TcpListener,
    services: Services,
    tls: Option<&Identity>,
    readiness: Readiness,
    tasks: &Tasks,
) -> anyhow::Result<()> {
    let Services { mut routes, names, shedder, relayed, .. } = services;
    let relays = Relays { methods: Arc::new(relayed), listeners: tasks.clone() };
    let service = RelayServiceServer::new(relays).max_decoding_message_size(relay::MAX_BYTES);
    routes.add(Anonymous { service, kind: StreamKind::Relay, stream_bytes: relay::MAX_BYTES });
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
    let service = health_service.max_decoding_message_size(MAX_REQUEST_BYTES);
    routes.add(Anonymous { service, kind: StreamKind::Probe, stream_bytes: HEALTH_STREAM_BYTES });
    let service = reflection().build_v1()?.max_decoding_message_size(MAX_REQUEST_BYTES);
    routes.add(Anonymous { service, kind: StreamKind::Probe, stream_bytes: REFLECTION_STREAM_BYTES });
    let service = reflection().build_v1alpha()?.max_decoding_message_size(MAX_REQUEST_BYTES);
    routes.add(Anonymous { service, kind: StreamKind::Probe, stream_bytes: REFLECTION_STREAM_BYTES });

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
    let incoming = futures_util::stream::unfold(Acceptor::new(listener, "grpc", CONNECTION_BYTES), async |acceptor| {
        Some((Ok::<_, Infallible>(acceptor.accept().await), acceptor))
    });
    // A gateway has one connection for all of its callers, so none of them may fill it, or end it by hanging up on many calls.
    let streams = shedder.max_requests.max(4096);
    let mut server = Server::builder()
        .max_connection_age(CONNECTION_AGE)
        .max_connection_age_grace(CONNECTION_GRACE)
        .http2_keepalive_interval(Some(Duration::from_secs(30)))
        .http2_max_pending_accept_reset_streams(Some(streams))
        .max_concurrent_streams(streams as u32);
    if let Some(Identity { chain, key, .. }) = tls {
        let config = ServerTlsConfig::new().identity(tonic::transport::Identity::from_pem(chain, key));
        server = server.tls_config(config.timeout(Duration::from_secs(10)))?;
    }
    let server = server.serve_with_incoming_shutdown(routes, incoming, stopping);
    tasks.spawn(async move {
        if let Err(error) = server.await {
            tracing::error!(%error, "the gRPC listener stopped");
        }
    });
    Ok(())
}
