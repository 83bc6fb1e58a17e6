//! Serves HTTP/1.1 to a bounded number of clients, none of which can hold on for ever.

use std::net::IpAddr;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpListener;
use tokio::time::timeout;
use tokio_rustls::TlsAcceptor;
use tower::ServiceExt;

use super::connection::{Acceptor, Footprint};
use super::seats::Seat;
use super::{CONNECTION_AGE, CONNECTION_GRACE};
use crate::Tasks;

/// How long a connection may sit idle, or take over a handshake or a request's headers.
const HEADER_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_HEADER_BYTES: usize = 64 << 10;
/// A request's headers can keep one buffer while its body fills the next.
const FOOTPRINT: Footprint = Footprint { idle: 16 << 10, buffers: 2 * MAX_HEADER_BYTES };

/// A request extension: the address at the other end of the connection.
#[derive(Clone, Copy)]
pub struct Peer(pub IpAddr);

pub fn serve_http(listener: TcpListener, name: &'static str, routes: Router, tls: Option<TlsAcceptor>, tasks: &Tasks) {
    let connections = tasks.clone();
    let acceptor = Acceptor::new(listener, name, FOOTPRINT);
    tasks.spawn_until_stopped(async move {
        loop {
            let stream = acceptor.accept().await;
            let peer = Peer(stream.peer);
            let seat = stream.seat.clone();
            let routes = routes.clone();
            let stopping = connections.stopping();
            // Two kinds of task, so that a plain connection does not carry the state of TLS.
            match tls.clone() {
                None => connections.spawn(converse(stream, peer, seat, routes, stopping)),
                Some(tls) => connections.spawn(async move {
                    if let Ok(Ok(stream)) = timeout(HEADER_TIMEOUT, tls.accept(stream)).await {
                        converse(stream, peer, seat, routes, stopping).await;
                    }
                }),
            }
        }
    });
}

async fn converse(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    peer: Peer,
    seat: Seat,
    routes: Router,
    stopping: impl Future<Output = ()>,
) {
    let service = hyper::service::service_fn(|mut request| {
        request.extensions_mut().insert(peer);
        request.extensions_mut().insert(seat.clone());
        routes.clone().oneshot(request)
    });
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(HEADER_TIMEOUT).max_buf_size(MAX_HEADER_BYTES);
    let mut connection = std::pin::pin!(builder.serve_connection(TokioIo::new(stream), service));
    // A connection's error is its client's business.
    tokio::select! {
        biased;
        _ = connection.as_mut() => return,
        _ = timeout(CONNECTION_AGE, stopping) => connection.as_mut().graceful_shutdown(),
    }
    let _ = timeout(CONNECTION_GRACE, connection).await;
}
