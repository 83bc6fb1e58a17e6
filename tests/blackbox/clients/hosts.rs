//! Real axum servers for the Rust client's layer.

use std::io::{Read, Write};
use std::net::SocketAddr;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use axum::Router;
use axum::routing::get;
use snug_client::{Peer, RateLimitLayer};
use tokio::net::{TcpListener, UnixListener};

use super::*;

/// Returns a listener on loopback, and a caller of it.
pub fn listen() -> (TcpListener, User) {
    let listener = wait(TcpListener::bind("127.0.0.1:0")).unwrap();
    let http = listener.local_addr().unwrap().port();
    (listener, User { http, ..EMBEDDED.user() })
}

/// Returns a caller of the app.
pub fn serve(app: Router) -> User {
    let (listener, caller) = listen();
    RUNTIME.spawn(axum::serve(listener, app.into_make_service_with_connect_info::<SocketAddr>()).into_future());
    caller
}

pub fn greeter(layer: RateLimitLayer) -> Router {
    Router::new().route("/", get(async || "hello")).layer(layer)
}

pub fn hello(layer: RateLimitLayer) -> User {
    serve(greeter(layer))
}

/// Returns the socket's path.
pub fn serve_on_a_socket(app: Router, dir: &Path) -> PathBuf {
    let path = dir.join(unique("app"));
    let listener = wait(async { UnixListener::bind(&path) }).unwrap();
    RUNTIME.spawn(axum::serve(listener, app.into_make_service_with_connect_info::<Peer>()).into_future());
    path
}

/// The whole reply to `GET /` with these header lines.
pub fn get_from_a_socket(path: &Path, header_lines: &[u8]) -> String {
    let mut stream = UnixStream::connect(path).unwrap();
    stream.write_all(&[b"GET / HTTP/1.0\r\n", header_lines, b"\r\n"].concat()).unwrap();
    let mut reply = String::new();
    stream.read_to_string(&mut reply).unwrap();
    reply
}
