//! Opens one connection to one server.

use std::collections::BTreeSet;
use std::fmt;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use redis::aio::MultiplexedConnection;
use redis::io::AsyncDNSResolver;
use redis::io::tcp::TcpSettings;
use redis::{
    AsyncConnectionConfig, Client, ConnectionAddr, ConnectionInfo, RedisError, RedisFuture, RedisResult,
    TlsCertificates,
};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(1);

/// Where a server is.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Address {
    pub(super) host: Arc<str>,
    pub(super) port: u16,
}

impl Address {
    pub(super) fn of(url: &ConnectionInfo) -> Self {
        match url.addr() {
            ConnectionAddr::Tcp(host, port) | ConnectionAddr::TcpTls { host, port, .. } => {
                Self { host: host.as_str().into(), port: *port }
            }
            socket => Self { host: socket.to_string().into(), port: 0 },
        }
    }

    /// An address as this server gave it. One with no host is on this server's.
    pub(super) fn announced(&self, host: &str, port: u16) -> Self {
        let host = host.trim_matches(['[', ']']);
        Self { host: if matches!(host, "" | "0.0.0.0" | "::") { self.host.clone() } else { host.into() }, port }
    }

    /// `url`, leading here instead.
    pub(super) fn in_url(&self, url: &ConnectionInfo) -> ConnectionInfo {
        let mut address = url.addr().clone();
        if let ConnectionAddr::Tcp(host, port) | ConnectionAddr::TcpTls { host, port, .. } = &mut address {
            *host = self.host.to_string();
            *port = self.port;
        }
        url.clone().set_addr(address)
    }
}

impl fmt::Display for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", self.host, self.port)
    }
}

pub(super) struct Dialer {
    certificates: TlsCertificates,
    /// The host names in the settings.
    names: BTreeSet<Arc<str>>,
}

impl Dialer {
    pub fn new<'a>(certificates: TlsCertificates, urls: impl Iterator<Item = &'a ConnectionInfo>) -> Self {
        let hosts = urls.map(|url| Address::of(url).host);
        let names = hosts.filter(|host| rustls::pki_types::DnsName::try_from(&**host).is_ok()).collect();
        Self { certificates, names }
    }

    /// Clusters and Sentinels announce IP addresses, which few certificates hold. So a server at one may instead prove
    /// a name from the settings.
    pub async fn dial(&self, url: &ConnectionInfo) -> RedisResult<MultiplexedConnection> {
        let mut outcome = self.connect(url, AsyncConnectionConfig::new()).await;
        let Address { host, port } = Address::of(url);
        let Ok(ip) = host.parse() else { return outcome };
        for name in &self.names {
            if !outcome.as_ref().is_err_and(is_wrong_name) {
                break;
            }
            let named = Address { host: name.clone(), port }.in_url(url);
            outcome = self.connect(&named, AsyncConnectionConfig::new().set_dns_resolver(Always(ip))).await;
        }
        outcome
    }

    async fn connect(&self, url: &ConnectionInfo, config: AsyncConnectionConfig) -> RedisResult<MultiplexedConnection> {
        let url = url.clone().set_tcp_settings(TcpSettings::default().set_nodelay(true));
        let client = match url.addr() {
            ConnectionAddr::TcpTls { .. } => Client::build_with_tls(url, self.certificates.clone())?,
            _ => Client::open(url)?,
        };
        let config = config.set_connection_timeout(Some(CONNECT_TIMEOUT)).set_response_timeout(None);
        client.get_multiplexed_async_connection_with_config(&config).await
    }
}

/// The client passes on only the text of a TLS error.
fn is_wrong_name(error: &RedisError) -> bool {
    error.to_string().contains("not valid for name")
}

/// Resolves every name to one address.
struct Always(IpAddr);

type Resolved<'a> = Box<dyn Iterator<Item = SocketAddr> + Send + 'a>;

impl AsyncDNSResolver for Always {
    fn resolve<'a, 'b: 'a>(&'a self, _: &'b str, port: u16) -> RedisFuture<'a, Resolved<'a>> {
        Box::pin(async move { Ok(Box::new(std::iter::once(SocketAddr::new(self.0, port))) as Resolved<'a>) })
    }
}
