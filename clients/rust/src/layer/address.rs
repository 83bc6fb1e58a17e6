//! Finds a caller's address, behind any proxies.

use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, LazyLock};

use axum::extract::ConnectInfo;
use axum::extract::connect_info::{Connected, MockConnectInfo};
use axum::serve::IncomingStream;
use http::Extensions;
use http::request::Parts;
use ipnet::{IpNet, Ipv6Net};
use tonic::transport::server::TcpConnectInfo;

use crate::error::{Error, Result};

/// A Unix socket, and loopback, private, shared and link-local addresses.
const LOCAL: &str =
    "unix 127.0.0.0/8 ::1 10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 fc00::/7 100.64.0.0/10 169.254.0.0/16 fe80::/10";
/// One subscriber has at least this much of IPv6.
const IPV6_PREFIX: u8 = 64;

/// The other end of a connection. Serve an axum app with `into_make_service_with_connect_info::<Peer>()`, on TCP or on a
/// Unix socket. On TCP, `SocketAddr` does as well, and tonic needs neither.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Peer {
    Ip(IpAddr),
    Unix,
}

/// The peers whose `X-Forwarded-For` is believed. A layer leaves its own among a request's extensions.
#[derive(Clone)]
pub(super) struct Proxies {
    networks: Arc<[IpNet]>,
    unix: bool,
}

/// The caller's address, as a subject: an IPv6 one by its /64, and `unknown` for a Unix socket that names nobody. If the
/// peer is a trusted proxy, it is the last address in `X-Forwarded-For` that is not one.
///
/// A server that does not say who its peer is gets [`Error::NoPeer`]. To believe the header then would let callers name
/// themselves, and to ignore it would have them share one limit.
pub fn by_address(request: &Parts) -> Result<String> {
    let proxies = request.extensions.get::<Proxies>().cloned().unwrap_or_default();
    let mut caller = Peer::of(&request.extensions).ok_or(Error::NoPeer)?;
    // As bytes, so that what a caller wrote cannot make the rest of its line unreadable.
    let lines = request.headers.get_all("x-forwarded-for").iter().rev();
    let mut hops = lines.flat_map(|line| line.as_bytes().rsplit(|&byte| byte == b','));
    while proxies.trusts(caller)
        && let Some(address) = hops.next().and_then(parse_hop)
    {
        caller = Peer::Ip(address);
    }
    Ok(match caller.address() {
        Some(IpAddr::V4(address)) => address.to_string(),
        Some(IpAddr::V6(address)) => Ipv6Net::new_assert(address, IPV6_PREFIX).trunc().to_string(),
        None => "unknown".to_owned(),
    })
}

/// An address, perhaps with brackets, a zone or a port.
fn parse_hop(entry: &[u8]) -> Option<IpAddr> {
    let entry = std::str::from_utf8(entry).ok()?.trim();
    let host = entry.strip_prefix('[').unwrap_or(entry).split([']', '%']).next()?;
    host.parse().or_else(|_| host.parse().map(|socket: SocketAddr| socket.ip())).ok()
}

impl Peer {
    fn of(extensions: &Extensions) -> Option<Self> {
        #[cfg(unix)]
        if extensions.get::<tonic::transport::server::UdsConnectInfo>().is_some() {
            return Some(Self::Unix);
        }
        let socket = (extensions.get::<ConnectInfo<SocketAddr>>().map(|info| info.0))
            .or_else(|| extensions.get::<TcpConnectInfo>()?.remote_addr)
            .or_else(|| extensions.get::<MockConnectInfo<SocketAddr>>().map(|info| info.0));
        extensions.get::<ConnectInfo<Self>>().map(|info| info.0).or(socket.map(|socket| Self::Ip(socket.ip())))
    }

    fn address(self) -> Option<IpAddr> {
        match self {
            Self::Ip(address) => Some(address.to_canonical()),
            Self::Unix => None,
        }
    }
}

impl Connected<IncomingStream<'_, tokio::net::TcpListener>> for Peer {
    fn connect_info(stream: IncomingStream<'_, tokio::net::TcpListener>) -> Self {
        Self::Ip(stream.remote_addr().ip())
    }
}

#[cfg(unix)]
impl Connected<IncomingStream<'_, tokio::net::UnixListener>> for Peer {
    fn connect_info(_: IncomingStream<'_, tokio::net::UnixListener>) -> Self {
        Self::Unix
    }
}

impl Proxies {
    pub fn parse<'a>(entries: impl IntoIterator<Item = &'a str>) -> Result<Self> {
        let (sockets, networks): (Vec<_>, Vec<_>) =
            entries.into_iter().map(str::trim).partition(|&entry| entry == "unix");
        let network = |entry: &str| {
            let lone = |_| entry.parse().map(|address: IpAddr| IpNet::from(address.to_canonical()));
            let advice =
                |_| Error::Invalid(format!("a trusted proxy is an address, a network or `unix`, not {entry:?}"));
            entry.parse().or_else(lone).map_err(advice)
        };
        Ok(Self { networks: networks.into_iter().map(network).collect::<Result<_>>()?, unix: !sockets.is_empty() })
    }

    fn trusts(&self, peer: Peer) -> bool {
        peer.address().map_or(self.unix, |address| self.networks.iter().any(|network| network.contains(&address)))
    }
}

impl Default for Proxies {
    fn default() -> Self {
        static DEFAULT: LazyLock<Proxies> = LazyLock::new(|| Proxies::parse(LOCAL.split(' ')).expect("they are valid"));
        DEFAULT.clone()
    }
}
