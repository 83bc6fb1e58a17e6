//! Serves HTTP/1.1 to a bounded number of clients, none of which can hold on for ever.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;
use tower::ServiceExt;

use super::{CONNECTION_AGE, CONNECTION_GRACE};
use crate::Tasks;

/// How long a connection may sit idle, or take over a handshake or a request's headers.
const HEADER_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_HEADER_BYTES: usize = 64 << 10;
/// Further clients wait in the kernel's backlog.
const MAX_CONNECTIONS: usize = 10_000;

/// A request extension: the address at the other end of the connection.
#[derive(Clone, Copy)]
pub struct Peer(pub IpAddr);

pub fn serve_http(listener: TcpListener, routes: Router, tls: Option<TlsAcceptor>, tasks: &Tasks) {
    let connections = tasks.clone();
    let room = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    tasks.spawn_until_stopped(async move {
        while let Ok(seat) = room.clone().acquire_owned().await {
            let accepted =
                listener.accept().await.inspect_err(|error| tracing::warn!(%error, "cannot accept a connection"));
            let Ok((stream, peer)) = accepted else {
                // Most likely out of file descriptors, which a retry at once would not mend.
                sleep(Duration::from_millis(250)).await;
                continue;
            };
            let peer = Peer(peer.ip());
            let routes = routes.clone();
            let tls = tls.clone();
            let stopping = connections.stopping();
            connections.spawn(async move {
                let _seat = seat;
                _ = stream.set_nodelay(true);
                let Some(tls) = tls else { return converse(stream, peer, routes, stopping).await };
                if let Ok(Ok(stream)) = timeout(HEADER_TIMEOUT, tls.accept(stream)).await {
                    converse(stream, peer, routes, stopping).await;
                }
            });
        }
    });
}

async fn converse(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    peer: Peer,
    routes: Router,
    stopping: impl Future<Output = ()>,
) {
    let service = hyper::service::service_fn(|mut request| {
        request.extensions_mut().insert(peer);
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
