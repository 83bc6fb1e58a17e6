//! Certificates: this process's own, and the private CA that its connections trust.

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use tokio_rustls::TlsAcceptor;

use crate::Settings;

/// Picks the process's TLS implementation. Call it before anything connects.
#[allow(deprecated, reason = "ring has no post-quantum key exchange, but aws-lc would add minutes to the build")]
pub fn init() {
    // It fails only if this has been done before.
    let _ = rustls::crypto::ring::default_provider().install_default();
}

/// The PEM file that the setting `name` names.
pub fn certificates(settings: &Settings, name: &str) -> Result<Option<Vec<u8>>> {
    let Some(pem) = settings.file(name)? else { return Ok(None) };
    ensure!(
        CertificateDer::pem_slice_iter(&pem).next().is_some_and(|first| first.is_ok()),
        "{name} holds no PEM certificate"
    );
    Ok(Some(pem))
}

/// The private CA's certificates, in PEM.
pub fn private_ca(settings: &Settings) -> Result<Option<Vec<u8>>> {
    certificates(settings, "SNUG_TLS_CA_FILE")
}

/// The private CA's certificates, for an HTTP client to trust beside the system's.
pub fn http_roots(settings: &Settings) -> Result<Vec<reqwest::Certificate>> {
    Ok(reqwest::Certificate::from_pem_bundle(&private_ca(settings)?.unwrap_or_default())?)
}

/// Of the listeners' URLs.
pub fn scheme(settings: &Settings) -> Result<&'static str> {
    Ok(if settings.text("SNUG_TLS_CERT_FILE")?.is_some() { "https" } else { "http" })
}

/// A certificate chain and its key, in PEM.
pub struct Identity {
    pub chain: Vec<u8>,
    pub key: Vec<u8>,
    certified: Arc<CertifiedKey>,
}

impl Identity {
    /// The listeners' own.
    pub fn load(settings: &Settings) -> Result<Option<Self>> {
        Self::read(settings, "SNUG_TLS_CERT_FILE", "SNUG_TLS_KEY_FILE")
    }

    pub fn read(settings: &Settings, chain_name: &str, key_name: &str) -> Result<Option<Self>> {
        let (chain, key) = match (certificates(settings, chain_name)?, settings.file(key_name)?) {
            (Some(chain), Some(key)) => (chain, key),
            (None, None) => return Ok(None),
            _ => bail!("set both {chain_name} and {key_name}, or neither"),
        };
        let links = CertificateDer::pem_slice_iter(&chain).collect::<Result<_, _>>().context(chain_name.to_owned())?;
        let secret =
            PrivateKeyDer::from_pem_slice(&key).ok().with_context(|| format!("{key_name} holds no PEM key"))?;
        let certified = CertifiedKey::from_der(links, secret, &*provider()?);
        let certified = Arc::new(certified.with_context(|| format!("{key_name} does not fit {chain_name}"))?);
        Ok(Some(Self { chain, key, certified }))
    }

    pub fn acceptor(&self) -> Result<TlsAcceptor> {
        let config = rustls::ServerConfig::builder_with_provider(provider()?).with_safe_default_protocol_versions()?;
        let own = SingleCertAndKey::from(self.certified.clone());
        Ok(Arc::new(config.with_no_client_auth().with_cert_resolver(Arc::new(own))).into())
    }
}

fn provider() -> Result<Arc<CryptoProvider>> {
    CryptoProvider::get_default().cloned().context("TLS is not set up")
}
