//! Reads a PostgreSQL URL as libpq would, where sqlx alone would not.

use anyhow::{Context, Result, bail};
use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::Url;
use sea_orm::sqlx::ConnectOptions;
use sea_orm::sqlx::postgres::{PgConnectOptions, PgSslMode};

use crate::{Settings, tls};

/// The URL's hosts, in its order. No error quotes it, since it may hold a password.
pub fn servers(url: &str, settings: &Settings) -> Result<Vec<PgConnectOptions>> {
    let (scheme, rest) = url.split_once("://").context("not a PostgreSQL URL")?;
    let (authority, rest) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
    let (user, hosts) = authority.split_at(authority.rfind('@').map_or(0, |at| at + 1));
    let server =
        |host| server(format!("{scheme}://{user}{host}{rest}").parse().context("not a PostgreSQL URL")?, settings);
    hosts.split(',').map(server).collect()
}

fn server(mut url: Url, settings: &Settings) -> Result<PgConnectOptions> {
    let mut root_file = None;
    let mut kept = Vec::new();
    for (name, value) in url.query_pairs().into_owned() {
        match name.as_str() {
            "sslrootcert" | "ssl-root-cert" | "ssl-ca" => root_file = Some(value),
            // Snug writes, so it always looks for the primary.
            "target_session_attrs" => {}
            _ => kept.push((name, value)),
        }
    }
    url.query_pairs_mut().clear().extend_pairs(kept);
    // PgBouncer refuses `extra_float_digits`, and Snug stores no float.
    let options = PgConnectOptions::from_url(&url).context("not a PostgreSQL URL")?.extra_float_digits(None);
    let root_file = root_file.or(settings.text("PGSSLROOTCERT")?.map(str::to_owned));
    with_tls(options.disable_statement_logging(), root_file, settings)
}

enum Roots {
    /// The system's, since no others were named.
    Unnamed,
    System,
    Pem(Vec<u8>),
}

fn with_tls(options: PgConnectOptions, root_file: Option<String>, settings: &Settings) -> Result<PgConnectOptions> {
    use PgSslMode::{Allow, Disable, Prefer, Require, VerifyCa, VerifyFull};
    let asked = options.get_ssl_mode();
    let roots = match root_file.as_deref() {
        _ if matches!(asked, Disable) => return Ok(options),
        Some("system") => Roots::System,
        Some(path) => Roots::Pem(std::fs::read(path).with_context(|| format!("cannot read sslrootcert {path}"))?),
        None => tls::private_ca(settings)?.map_or(Roots::Unnamed, Roots::Pem),
    };
    let mode = match (asked, &roots) {
        (Prefer | VerifyFull, Roots::System) => VerifyFull,
        (_, Roots::System) => bail!("sslrootcert=system needs sslmode=verify-full"),
        (Require, Roots::Pem(_)) => VerifyCa,
        (Allow | Prefer, Roots::Pem(_)) => {
            tracing::warn!(
                "a CA is set, but PostgreSQL's certificate is not checked; add sslmode=verify-full to its URL"
            );
            Prefer
        }
        // sqlx would never use TLS under `allow`.
        (Allow, _) => Prefer,
        _ => asked,
    };
    Ok(match roots {
        _ if !matches!(mode, VerifyCa | VerifyFull) => options.ssl_mode(mode),
        Roots::Pem(pem) => options.ssl_mode(mode).ssl_root_cert_from_pem(pem),
        Roots::System | Roots::Unnamed => options.ssl_mode(mode).ssl_root_cert_from_pem(system_roots()),
    })
}

/// sqlx knows only its own list of public roots.
fn system_roots() -> Vec<u8> {
    let mut usable = rustls::RootCertStore::empty();
    let certificates = rustls_native_certs::load_native_certs().certs.into_iter();
    let certificates = certificates.filter(|der| usable.add(der.clone()).is_ok());
    let pem =
        |der| format!("-----BEGIN CERTIFICATE-----\n{}\n-----END CERTIFICATE-----\n", BASE64_STANDARD.encode(der));
    certificates.map(pem).collect::<String>().into_bytes()
}

#[test]
fn a_url_can_name_several_hosts() {
    let url = "postgres://a:p,w@one:5433,[::1],two/db?target_session_attrs=read-write&application_name=x,y";
    let servers = servers(url, &Settings::default()).unwrap();
    let places: Vec<_> = servers.iter().map(|server| format!("{}:{}", server.get_host(), server.get_port())).collect();
    assert_eq!(places, ["one:5433", "[::1]:5432", "two:5432"]);
    assert!(servers.iter().all(|server| server.get_database() == Some("db")));
    assert!(servers.iter().all(|server| server.get_application_name() == Some("x,y")));
}
