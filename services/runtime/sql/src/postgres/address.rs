//! Reads a PostgreSQL URL as libpq would, where sqlx alone would not.

use anyhow::{Context, Result};
use reqwest::Url;
use sea_orm::sqlx::ConnectOptions;
use sea_orm::sqlx::postgres::PgConnectOptions;
use snug_base::Settings;

use super::parameters::Parameters;
use super::tls;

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
    let parameters = Parameters::read(&url, settings)?;
    url.query_pairs_mut().clear().extend_pairs(parameters.for_driver());
    // PgBouncer refuses `extra_float_digits`, and Snug stores no float.
    let options = PgConnectOptions::from_url(&url).context("not a PostgreSQL URL")?.extra_float_digits(None);
    tls::secure(options.disable_statement_logging(), &parameters, settings)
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

#[test]
fn a_unix_socket_has_no_tls_whatever_ca_is_set() {
    use sea_orm::sqlx::postgres::PgSslMode::{Disable, VerifyFull};
    let mode =
        |url: &str| servers(&format!("{url}&sslrootcert=/dev/null"), &Settings::default()).unwrap()[0].get_ssl_mode();
    assert!(matches!(mode("postgres:///db?host=/run/postgresql"), Disable));
    assert!(matches!(mode("postgres://%2Frun%2Fpostgresql/db?user=a"), Disable));
    assert!(matches!(mode("postgres:///db?host=127.0.0.1"), VerifyFull));
}
