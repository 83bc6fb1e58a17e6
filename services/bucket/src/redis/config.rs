//! The `SNUG_REDIS_*` settings.

use anyhow::{Result, anyhow, ensure};
use redis::{ClientTlsConfig, ConnectionAddr, ConnectionInfo, IntoConnectionInfo, RedisResult, TlsCertificates};
use snug_base::Settings;
use snug_base::tls::{self, Identity};

use super::dial::{Address, Dialer};

pub(super) struct Config {
    pub layout: Layout,
    /// The scheme, user, password and database for every server that holds data.
    pub login: ConnectionInfo,
    pub dialer: Dialer,
    pub place: String,
}

/// How the primaries are found.
pub(super) enum Layout {
    Single,
    Sentinel { sentinels: Vec<ConnectionInfo>, name: String },
    Cluster { seeds: Vec<ConnectionInfo> },
}

impl Config {
    pub fn read(settings: &Settings) -> Result<Option<Self>> {
        let cluster = settings.flag("SNUG_REDIS_CLUSTER", false)?;
        let servers = urls(settings, "SNUG_REDIS_URL")?;
        let sentinels = urls(settings, "SNUG_REDIS_SENTINEL_URL")?;
        let Some(login) = servers.first().cloned() else {
            ensure!(!cluster, "SNUG_REDIS_CLUSTER is true, but SNUG_REDIS_URL is not set");
            ensure!(sentinels.is_empty(), "SNUG_REDIS_SENTINEL_URL needs SNUG_REDIS_URL, as redis://<primary's name>");
            return Ok(None);
        };
        ensure!(cluster || servers.len() == 1, "SNUG_REDIS_URL has several URLs, which needs SNUG_REDIS_CLUSTER=true");
        ensure!(!cluster || sentinels.is_empty(), "SNUG_REDIS_SENTINEL_URL needs SNUG_REDIS_CLUSTER=false");
        ensure!(
            !matches!(login.addr(), ConnectionAddr::Unix(_)) || (!cluster && sentinels.is_empty()),
            "SNUG_REDIS_URL cannot be a Unix socket for a cluster or with Sentinel"
        );

        let all = || servers.iter().chain(&sentinels);
        let identity = Identity::read(settings, "SNUG_REDIS_CERT_FILE", "SNUG_REDIS_KEY_FILE")?;
        let uses_tls = all().any(|url| matches!(url.addr(), ConnectionAddr::TcpTls { .. }));
        ensure!(uses_tls || identity.is_none(), "SNUG_REDIS_CERT_FILE needs a rediss:// URL");
        let client_tls = identity.map(|own| ClientTlsConfig { client_cert: own.chain, client_key: own.key });
        let dialer = Dialer::new(TlsCertificates { client_tls, root_cert: tls::private_ca(settings)? }, all());

        let (place, layout) = if cluster {
            (format!("Redis Cluster at {}", login.addr()), Layout::Cluster { seeds: servers })
        } else if let Some(first) = sentinels.first() {
            let name = Address::of(&login).host.to_string();
            (format!("Redis {name:?}, through Sentinel at {}", first.addr()), Layout::Sentinel { sentinels, name })
        } else {
            (format!("Redis at {}", login.addr()), Layout::Single)
        };
        Ok(Some(Self { layout, login, dialer, place }))
    }

    pub fn is_cluster(&self) -> bool {
        matches!(self.layout, Layout::Cluster { .. })
    }
}

fn urls(settings: &Settings, name: &str) -> Result<Vec<ConnectionInfo>> {
    let list = settings.secret(name)?;
    let urls = list.iter().flat_map(|list| list.split(',')).map(|url| url.trim().into_connection_info());
    // The parser's own error could quote a password.
    urls.collect::<RedisResult<_>>()
        .map_err(|_| anyhow!("{name} must be redis:// or rediss:// URLs, separated by commas"))
}
