//! Who sent a request, as far as trusted proxies say.

use std::net::IpAddr;
use std::sync::Once;

use axum::http::{HeaderMap, HeaderName};
use ipnet::IpNet;
use snug_base::Settings;
use snug_proto::platform_limiter::Client;

pub struct Proxies {
    trusted: Vec<IpNet>,
    principal_header: Option<HeaderName>,
    warned: Once,
}

impl Proxies {
    pub fn new(settings: &Settings) -> anyhow::Result<Self> {
        let network = |text: &str| text.parse().or_else(|_| text.parse::<IpAddr>().map(IpNet::from)).ok();
        let networks = |text: &str| text.split(',').map(|text| network(text.trim())).collect();
        let trusted =
            settings.read("RATE_LIMIT_TRUSTED_PROXIES", "CIDRs separated by commas, such as 10.0.0.0/8", networks)?;
        let principal_header =
            settings.read("RATE_LIMIT_PRINCIPAL_HEADER", "a header's name", |text| text.parse().ok())?;
        Ok(Self { trusted: trusted.unwrap_or_default(), principal_header, warned: Once::new() })
    }

    fn trusts(&self, address: IpAddr) -> bool {
        self.trusted.iter().any(|network| network.contains(&address.to_canonical()))
    }

    /// Each proxy appends its own peer, so the chain is believed from its end back to the first that is not trusted.
    pub fn client(&self, peer: IpAddr, headers: &HeaderMap) -> Client {
        let forwarded = headers.get_all("x-forwarded-for");
        if !self.trusts(peer) && forwarded.iter().next().is_some() {
            self.warned.call_once(|| {
                tracing::warn!(%peer, "ignoring X-Forwarded-For from a peer that is not in RATE_LIMIT_TRUSTED_PROXIES");
            });
        }
        let mut hops = forwarded.iter().flat_map(|value| value.as_bytes().split(|&byte| byte == b',')).rev();
        let mut client = peer;
        while self.trusts(client)
            && let Some(hop) = hops.next().and_then(address)
        {
            client = hop;
        }
        Client { address: client.to_string(), principal_id: String::new() }
    }

    /// The caller that a trusted proxy has authenticated, or nothing.
    pub fn named_principal(&self, peer: IpAddr, headers: &HeaderMap) -> String {
        let name = self.principal_header.as_ref().filter(|_| self.trusts(peer));
        let value = name.and_then(|name| headers.get_all(name).iter().next_back());
        value.and_then(|value| str::from_utf8(value.as_bytes()).ok()).unwrap_or_default().to_owned()
    }
}

/// Some proxies add brackets, a port or a zone.
fn address(hop: &[u8]) -> Option<IpAddr> {
    let hop = str::from_utf8(hop).ok()?.trim();
    let host = match hop.strip_prefix('[') {
        Some(rest) => rest.split_once(']')?.0,
        None => hop,
    };
    let host = host.split('%').next()?;
    let without_port = || host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok())?.0.parse().ok();
    host.parse().ok().or_else(without_port)
}
