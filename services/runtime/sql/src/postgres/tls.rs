//! Whether a connection is encrypted, and whom it trusts. A CA that is named is the only one.

use anyhow::{Context, Result, bail};
use base64::prelude::{BASE64_STANDARD, Engine};
use sea_orm::sqlx::postgres::PgConnectOptions;
use sea_orm::sqlx::postgres::PgSslMode::{self, Allow, Disable, Prefer, Require, VerifyCa, VerifyFull};
use snug_base::{Settings, tls};

use super::parameters::Parameters;

enum Roots {
    /// The system's, since no others were named.
    Unnamed,
    System,
    Pem(Vec<u8>),
}

pub fn secure(options: PgConnectOptions, parameters: &Parameters, settings: &Settings) -> Result<PgConnectOptions> {
    let asked = parameters.get("sslmode", "PGSSLMODE")?.map(str::parse::<PgSslMode>).transpose().ok();
    let asked =
        asked.context("sslmode or PGSSLMODE must be disable, allow, prefer, require, verify-ca or verify-full")?;
    let is_socket = options.get_socket().is_some() || options.get_host().starts_with('/');
    if is_socket || matches!(asked, Some(Disable)) {
        return Ok(options.ssl_mode(Disable));
    }
    let roots = match parameters.get("sslrootcert", "PGSSLROOTCERT")? {
        Some("system") => Roots::System,
        Some(path) => Roots::Pem(std::fs::read(path).with_context(|| format!("cannot read sslrootcert {path}"))?),
        None => tls::private_ca(settings)?.map_or(Roots::Unnamed, Roots::Pem),
    };
    let mode = match mode(asked, &roots)? {
        // A published package lacks the workspace's patch, so sqlx trusts the public CAs too, and only the name proves anything.
        VerifyCa if !webpki_roots::TLS_SERVER_ROOTS.is_empty() => VerifyFull,
        mode => mode,
    };
    Ok(match roots {
        _ if !matches!(mode, VerifyCa | VerifyFull) => options.ssl_mode(mode),
        Roots::Pem(pem) => options.ssl_mode(mode).ssl_root_cert_from_pem(pem),
        Roots::System | Roots::Unnamed => options.ssl_mode(mode).ssl_root_cert_from_pem(system_roots()),
    })
}

fn mode(asked: Option<PgSslMode>, roots: &Roots) -> Result<PgSslMode> {
    Ok(match (asked, roots) {
        (None, Roots::Pem(_) | Roots::System) | (Some(Prefer | VerifyFull), Roots::System) => VerifyFull,
        (_, Roots::System) => bail!("sslrootcert=system needs sslmode=verify-full"),
        // Anyone can get a certificate from a public CA, so only its name proves anything.
        (Some(VerifyCa), Roots::Unnamed) => VerifyFull,
        (Some(Require), Roots::Pem(_)) => VerifyCa,
        (Some(Allow | Prefer), Roots::Pem(_)) => {
            tracing::warn!("a CA is set, but under this sslmode PostgreSQL's certificate is not checked");
            Prefer
        }
        // sqlx would never use TLS under `allow`.
        (None | Some(Allow), _) => Prefer,
        (Some(asked), _) => asked,
    })
}

/// sqlx does not read them itself.
fn system_roots() -> Vec<u8> {
    let mut usable = rustls::RootCertStore::empty();
    let certificates = rustls_native_certs::load_native_certs().certs.into_iter();
    let certificates = certificates.filter(|der| usable.add(der.clone()).is_ok());
    let pem =
        |der| format!("-----BEGIN CERTIFICATE-----\n{}\n-----END CERTIFICATE-----\n", BASE64_STANDARD.encode(der));
    certificates.map(pem).collect::<String>().into_bytes()
}
