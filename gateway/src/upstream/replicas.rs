//! Spreads calls over a service's replicas, and follows them as they come and go.
//!
//! A channel is one connection to one address, so there is one for each address that the service's name resolves to.

use std::collections::BTreeMap;
use std::error::Error as _;
use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, PoisonError, RwLock};
use std::time::Duration;

use axum::http::{Request, Response, Uri};
use futures_util::future::join_all;
use http_body_util::{BodyExt, Full};
use snug_api::Error;
use snug_base::Tasks;
use tokio::time::{sleep, timeout};
use tonic::body::Body;
use tonic::transport::{Certificate, Channel, ClientTlsConfig, Endpoint};
use tonic::{ConnectError, Status};
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::{HealthCheckRequest, health_client::HealthClient};
use tower::{BoxError, ServiceExt};

/// How often names are resolved and replicas probed, and how long a probe may take.
const INTERVAL: Duration = Duration::from_secs(1);

pub struct Replicas {
    urls: Vec<Uri>,
    tls: ClientTlsConfig,
    known: RwLock<Vec<Arc<Replica>>>,
    /// For round robin.
    calls: AtomicUsize,
}

pub(super) struct Replica {
    /// Which of the URLs led to it.
    source: usize,
    pub address: SocketAddr,
    pub channel: Channel,
    healthy: AtomicBool,
}

impl Replicas {
    pub async fn follow(urls: Vec<Uri>, private_ca: Option<Vec<u8>>, tasks: &Tasks) -> Arc<Self> {
        let tls = match private_ca {
            Some(pem) => ClientTlsConfig::new().ca_certificate(Certificate::from_pem(pem)),
            None => ClientTlsConfig::new().with_native_roots(),
        };
        let replicas = Arc::new(Self { urls, tls, known: RwLock::default(), calls: AtomicUsize::new(0) });
        replicas.resolve().await;
        // Apart, so that a name server that hangs does not hide a replica that has frozen.
        let resolved = replicas.clone();
        tasks.spawn_until_stopped(async move {
            loop {
                sleep(INTERVAL).await;
                resolved.resolve().await;
            }
        });
        let probed = replicas.clone();
        tasks.spawn_until_stopped(async move {
            loop {
                tokio::join!(sleep(INTERVAL), join_all(probed.known().into_iter().map(Replica::probe)));
            }
        });
        replicas
    }

    fn known(&self) -> Vec<Arc<Replica>> {
        self.known.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// The healthy ones take turns.
    pub(super) fn healthy(&self, turn: usize) -> Option<Arc<Replica>> {
        let known = self.known.read().unwrap_or_else(PoisonError::into_inner);
        let healthy = || known.iter().filter(|replica| replica.healthy.load(Relaxed));
        healthy().nth(turn.checked_rem(healthy().count())?).cloned()
    }

    /// While a name cannot be resolved, its last addresses stay.
    async fn resolve(&self) {
        let known = self.known();
        let mut current = BTreeMap::new();
        for (source, url) in self.urls.iter().enumerate() {
            let port = url.port_u16().unwrap_or(if url.scheme_str() == Some("https") { 443 } else { 80 });
            let host = url.host().unwrap_or_default().trim_matches(['[', ']']);
            let Ok(Ok(addresses)) = timeout(5 * INTERVAL, tokio::net::lookup_host((host, port))).await else {
                current.extend(
                    known
                        .iter()
                        .filter(|replica| replica.source == source)
                        .map(|replica| (replica.address, replica.clone())),
                );
                continue;
            };
            for address in addresses {
                let old = known.iter().find(|replica| replica.address == address).cloned();
                let new = || match self.channel(url, host, address) {
                    Ok(channel) => Some(Arc::new(Replica { source, address, channel, healthy: true.into() })),
                    Err(error) => {
                        tracing::warn!(%url, ?error, "cannot set up a connection");
                        None
                    }
                };
                current.extend(old.or_else(new).map(|replica| (address, replica)));
            }
        }
        *self.known.write().unwrap_or_else(PoisonError::into_inner) = current.into_values().collect();
    }

    fn channel(&self, url: &Uri, host: &str, address: SocketAddr) -> Result<Channel, tonic::transport::Error> {
        let scheme = url.scheme_str().unwrap_or_default();
        let mut endpoint = Endpoint::from_shared(format!("{scheme}://{address}"))?
            .origin(url.clone())
            .connect_timeout(INTERVAL / 2)
            .http2_keep_alive_interval(2 * INTERVAL)
            .keep_alive_timeout(3 * INTERVAL);
        if scheme == "https" {
            endpoint = endpoint.tls_config(self.tls.clone().domain_name(host).timeout(INTERVAL))?;
        }
        Ok(endpoint.connect_lazy())
    }

    /// Tries the healthy replicas in turn, then the others, for as long as the call is sure not to have begun.
    pub async fn call(self: Arc<Self>, request: Request<Body>) -> Result<Response<Body>, BoxError> {
        let (head, body) = request.into_parts();
        let bytes = body.collect().await?.to_bytes();
        let (mut order, others): (Vec<_>, Vec<_>) =
            self.known().into_iter().partition(|replica| replica.healthy.load(Relaxed));
        let first = self.calls.fetch_add(1, Relaxed) % order.len().max(1);
        order.rotate_left(first);

        let mut failure = None;
        // Twice round, since a connection that is only being renewed refuses a call too.
        for replica in order.iter().chain(&others).cycle().take(2 * (order.len() + others.len())) {
            match replica
                .channel
                .clone()
                .oneshot(Request::from_parts(head.clone(), Body::new(Full::new(bytes.clone()))))
                .await
            {
                Err(error) if never_began(&error) => failure = Some(error.into()),
                outcome => return Ok(outcome?),
            }
            replica.healthy.store(false, Relaxed);
        }
        Err(failure
            .unwrap_or_else(|| Status::from(Error::unavailable("the service's name resolves to no address")).into()))
    }
}

impl Replica {
    /// A frozen process still accepts connections, so only an answer shows that it works.
    async fn probe(self: Arc<Self>) {
        let answer =
            timeout(INTERVAL, HealthClient::new(self.channel.clone()).check(HealthCheckRequest::default())).await;
        self.healthy
            .store(matches!(answer, Ok(Ok(health)) if health.get_ref().status() == ServingStatus::Serving), Relaxed);
    }
}

/// No connection was made, the call was never written, or the server said that it would not process it.
fn never_began(error: &tonic::transport::Error) -> bool {
    std::iter::successors(error.source(), |&cause| cause.source()).any(|cause| {
        let refused = |error: &h2::Error| {
            error.is_remote() && (error.is_go_away() || error.reason() == Some(h2::Reason::REFUSED_STREAM))
        };
        cause.is::<ConnectError>()
            || cause.downcast_ref().is_some_and(hyper::Error::is_canceled)
            || cause.downcast_ref().is_some_and(refused)
    })
}
