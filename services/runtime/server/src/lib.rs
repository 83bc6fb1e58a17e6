//! The three listeners: gRPC, HTTP and operations.
//!
//! Under overload, a connection holds a [`ConnectionPermit`] and a request a [`RequestPermit`], which comes from a
//! [`LoadShedder`]. Each gRPC method has a [`Guard`], whose admission gets that permit before a message is decoded.

mod admission;
mod anonymous;
mod body;
mod callers;
mod connection;
mod connection_shedder;
mod grpc;
mod guard;
mod http;
mod keep_alive;
mod load_shedder;
mod ops;
mod relay;
mod routes;
mod service;

use std::net::SocketAddr;
use std::time::Duration;

use anyhow::Context;
use snug_base::Settings;
use tokio::net::{TcpListener, TcpSocket};

pub use self::body::{BodyReader, accounted, too_large};
pub use self::connection_shedder::ConnectionPermit;
pub use self::grpc::{Services, serve_grpc};
pub use self::guard::{Guard, Guarded, Guards, SLOW_DEADLINE};
pub use self::http::{Peer, serve_http};
pub use self::keep_alive::KeepAlive;
pub use self::load_shedder::{LoadShedder, RequestPermit, SMALL_BYTES};
pub use self::ops::{Readiness, Stage, ops_routes};
pub use self::relay::Handler;
pub use self::service::{GrpcService, HttpService};

/// A connection is asked to close at this age, so that clients find new replicas and none can hold on for ever.
const CONNECTION_AGE: Duration = Duration::from_secs(300);
/// Long enough for the slowest call to finish.
const CONNECTION_GRACE: Duration = Duration::from_secs(90);

/// Listens on the address in the setting `name`.
pub async fn bind(settings: &Settings, name: &str, default: &str) -> anyhow::Result<(TcpListener, SocketAddr)> {
    let address = settings.text(name)?.unwrap_or(default).trim();
    let listener = match address.strip_prefix("[::]:") {
        // It means every address, so it must work on a kernel without IPv6 too.
        Some(port) if TcpSocket::new_v6().is_err() => TcpListener::bind(format!("0.0.0.0:{port}")).await,
        _ => TcpListener::bind(address).await,
    };
    let listener = listener.with_context(|| format!("{name}: cannot listen on {address:?}"))?;
    let bound = listener.local_addr()?;
    Ok((listener, bound))
}
