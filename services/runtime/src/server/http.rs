//! Serves HTTP/1.1, and lets requests under way finish at shutdown.

use std::net::IpAddr;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpStream};
use tower::ServiceExt;

use crate::Tasks;

/// How long a connection may sit idle, or take over a request's headers.
const HEADER_TIMEOUT: Duration = Duration::from_secs(30);

/// A request extension: the address at the other end of the connection.
#[derive(Clone, Copy)]
pub struct Peer(pub IpAddr);

pub fn serve_http(listener: TcpListener, routes: Router, tasks: &Tasks) {
    let connections = tasks.clone();
    tasks.spawn_until_stopped(async move {
        loop {
            match listener.accept().await {
                Ok((stream, peer)) => {
                    connections.spawn(converse(stream, Peer(peer.ip()), routes.clone(), connections.stopping()));
                }
                Err(error) => {
                    // Most likely out of file descriptors, which a retry at once would not mend.
                    tracing::warn!(%error, "cannot accept a connection");
                    tokio::time::sleep(Duration::from_millis(250)).await;
                }
            }
        }
    });
}

async fn converse(stream: TcpStream, peer: Peer, routes: Router, stopping: impl Future<Output = ()>) {
    let _ = stream.set_nodelay(true);
    let service = hyper::service::service_fn(|mut request| {
        request.extensions_mut().insert(peer);
        routes.clone().oneshot(request)
    });
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(HEADER_TIMEOUT);
    let mut connection = std::pin::pin!(builder.serve_connection(TokioIo::new(stream), service));
    // A connection's error is its client's business.
    tokio::select! {
        _ = connection.as_mut() => return,
        () = stopping => connection.as_mut().graceful_shutdown(),
    }
    let _ = connection.await;
}
