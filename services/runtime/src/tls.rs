//! Certificates: the listeners' own, and the private CA that this process's connections trust.

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::TlsAcceptor;

use crate::Settings;

/// Picks the process's TLS implementation. Call it before anything connects.
#[allow(deprecated, reason = "ring has no post-quantum key exchange, but aws-lc would add minutes to the build")]
pub fn init() {
    // It fails only if this has been done before.
    let _ = rustls::crypto::ring::default_provider().install_default();
}

/// The PEM file that the setting `name` names.
pub(crate) fn certificates(settings: &Settings, name: &str) -> Result<Option<Vec<u8>>> {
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

/// A listener's certificate chain and key, in PEM.
pub struct Identity {
    pub(crate) chain: Vec<u8>,
    pub(crate) key: Vec<u8>,
}

impl Identity {
    pub fn load(settings: &Settings) -> Result<Option<Self>> {
        match (certificates(settings, "SNUG_TLS_CERT_FILE")?, settings.file("SNUG_TLS_KEY_FILE")?) {
            (Some(chain), Some(key)) => Ok(Some(Self { chain, key })),
            (None, None) => Ok(None),
            _ => bail!("set both SNUG_TLS_CERT_FILE and SNUG_TLS_KEY_FILE, or neither"),
        }
    }

    pub fn acceptor(&self) -> Result<TlsAcceptor> {
        let chain =
            CertificateDer::pem_slice_iter(&self.chain).collect::<Result<_, _>>().context("SNUG_TLS_CERT_FILE")?;
        let key = PrivateKeyDer::from_pem_slice(&self.key).ok().context("SNUG_TLS_KEY_FILE holds no PEM key")?;
        let provider = rustls::crypto::CryptoProvider::get_default().context("TLS is not set up")?.clone();
        let config = rustls::ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions()?;
        let config = config.with_no_client_auth().with_single_cert(chain, key);
        Ok(Arc::new(config.context("SNUG_TLS_KEY_FILE does not fit SNUG_TLS_CERT_FILE")?).into())
    }
}
