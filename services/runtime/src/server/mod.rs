//! The three listeners: gRPC, HTTP and operations.

mod grpc;
mod guard;
mod http;
mod ops;

use std::net::SocketAddr;

use anyhow::Context;
use tokio::net::TcpListener;

pub use self::grpc::{Services, serve_grpc};
pub use self::guard::{Guarded, SLOW_DEADLINE};
pub use self::http::{Peer, serve_http};
pub use self::ops::{Readiness, ops_routes};
use crate::Settings;

/// Listens on the address in the setting `name`.
pub async fn bind(settings: &Settings, name: &str, default: &str) -> anyhow::Result<(TcpListener, SocketAddr)> {
    let address = settings.text(name)?.unwrap_or(default).trim();
    let listener = TcpListener::bind(address).await.with_context(|| format!("{name}: cannot listen on {address:?}"))?;
    let bound = listener.local_addr()?;
    Ok((listener, bound))
}
