//! Serves HTTP/1.1 to a bounded number of clients, none of which can hold on for ever.

use std::net::IpAddr;
use std::pin::pin;
use std::time::{Duration, Instant};

use axum::body::Body;
use futures_util::TryFutureExt;
use http::Request;
use http::header::{CONNECTION, HeaderValue};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper_util::rt::TokioIo;
use snug_base::Tasks;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpListener;
use tokio::time::timeout;
use tokio_rustls::TlsAcceptor;
use tower::ServiceExt;

use crate::connection::{Acceptor, Connection, ConnectionBytes, Received};
use crate::connection_shedder::ConnectionPermit;
use crate::keep_alive::{HEADER_TIMEOUT, KeepAlive};
use crate::service::HttpService;

/// Once the listener has closed, how long an idle connection waits for a request that may be on its way.
const LINGER: Duration = Duration::from_secs(1);
const MAX_HEADER_BYTES: usize = 64 << 10;
/// A request's headers can keep one buffer while its body fills the next.
const CONNECTION_BYTES: ConnectionBytes = ConnectionBytes { idle: 16 << 10, buffers: 2 * MAX_HEADER_BYTES };

/// A request extension: the address at the other end of the connection.
#[derive(Clone, Copy)]
pub struct Peer(pub IpAddr);

pub fn serve_http(
    listener: TcpListener,
    name: &'static str,
    routes: impl HttpService,
    tls: Option<TlsAcceptor>,
    keep_alive: KeepAlive,
    tasks: &Tasks,
) {
    let connections = tasks.clone();
    let serve = move |stream: Connection| {
        let client = Client {
            peer: Peer(stream.peer),
            permit: stream.permit.clone(),
            received: stream.received.clone(),
            routes: routes.clone(),
            keep_alive: keep_alive.clone(),
        };
        let stopping = connections.stopping();
        // Two kinds of task, so that a plain connection does not carry the state of TLS.
        match tls.clone() {
            None => connections.spawn(client.serve(stream, stopping)),
            Some(tls) => connections.spawn(async move {
                if let Ok(Ok(stream)) = timeout(HEADER_TIMEOUT, tls.accept(stream)).await {
                    client.serve(stream, stopping).await;
                }
            }),
        }
    };
    tasks.spawn(Acceptor::new(listener, name, CONNECTION_BYTES).serve_until(tasks.stopping(), serve));
}

struct Client<S> {
    peer: Peer,
    permit: ConnectionPermit,
    received: Received,
    routes: S,
    keep_alive: KeepAlive,
}

impl<S: HttpService> Client<S> {
    async fn serve(self, stream: impl AsyncRead + AsyncWrite + Unpin, stopping: impl Future<Output = ()>) {
        let Self { peer, permit, received, routes, keep_alive } = self;
        let opened = Instant::now();
        let service = hyper::service::service_fn(|request: Request<Incoming>| {
            let mut request = request.map(Body::new);
            request.extensions_mut().insert(peer);
            request.extensions_mut().insert(permit.clone());
            routes.clone().oneshot(request).map_ok(|mut reply| {
                if keep_alive.is_over(opened) {
                    reply.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
                }
                reply
            })
        });
        let mut builder = http1::Builder::new();
        builder.timer(keep_alive.timer(received)).header_read_timeout(HEADER_TIMEOUT).max_buf_size(MAX_HEADER_BYTES);
        let mut connection = pin!(builder.serve_connection(TokioIo::new(stream), service));
        // A connection's error is its client's business.
        tokio::select! {
            biased;
            _ = connection.as_mut() => return,
            stopped = timeout(keep_alive.longest_life(), stopping) => if stopped.is_err() { return },
        }
        if timeout(LINGER, connection.as_mut()).await.is_err() {
            connection.as_mut().graceful_shutdown();
            let _ = connection.await;
        }
    }
}
