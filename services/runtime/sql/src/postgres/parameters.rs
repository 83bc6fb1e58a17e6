//! A URL's parameters. sqlx would ignore one that it does not know, and log its value, so it is given none of those.

use anyhow::{Result, ensure};
use reqwest::Url;
use snug_base::Settings;

/// sqlx honours these, and `options[name]`.
const DRIVERS: &[&str] = &[
    "host",
    "hostaddr",
    "port",
    "dbname",
    "user",
    "password",
    "application_name",
    "options",
    "sslcert",
    "sslkey",
    "statement-cache-capacity",
];

/// Snug reads the first two. It always looks for the primary, and waits no longer for one than libpq's least timeout.
const OWN: &[&str] = &["sslmode", "sslrootcert", "target_session_attrs", "connect_timeout"];

/// Those that can ask for a protection which sqlx lacks, each with its variable and the values that ask for none.
const PROTECTIONS: &[(&str, &str, &[&str])] = &[
    ("channel_binding", "PGCHANNELBINDING", &["disable", "prefer"]),
    ("gssencmode", "PGGSSENCMODE", &["disable", "prefer"]),
    ("require_auth", "PGREQUIREAUTH", &[]),
    ("requirepeer", "PGREQUIREPEER", &[]),
    ("requiressl", "PGREQUIRESSL", &["0"]),
    ("sslcertmode", "PGSSLCERTMODE", &["allow"]),
    ("sslcrl", "PGSSLCRL", &[]),
    ("sslcrldir", "PGSSLCRLDIR", &[]),
    ("ssl_min_protocol_version", "PGSSLMINPROTOCOLVERSION", &["TLSv1", "TLSv1.1", "TLSv1.2"]),
];

/// By libpq's names, in the URL's order.
pub struct Parameters<'a> {
    pairs: Vec<(String, String)>,
    settings: &'a Settings,
}

impl<'a> Parameters<'a> {
    /// Refuses what would not be honoured, and quotes no value.
    pub fn read(url: &Url, settings: &'a Settings) -> Result<Self> {
        let pairs = url.query_pairs().map(|(name, value)| (libpqs_name(&name).to_owned(), value.into_owned()));
        let parameters = Self { pairs: pairs.collect(), settings };
        for (name, _) in &parameters.pairs {
            // It may be the rest of a password that has a `?` or an `&` in it.
            let is_name = name.bytes().all(|byte| byte.is_ascii_lowercase() || b"_-".contains(&byte));
            let shown = if is_name { name.as_str() } else { "after its `?`" };
            let is_known = is_drivers(name) || OWN.contains(&&**name) || PROTECTIONS.iter().any(|it| it.0 == name);
            ensure!(is_known, "the parameter {shown} is not supported; docs/postgresql.md lists those that are");
        }
        for (name, variable, harmless) in PROTECTIONS {
            ensure!(
                parameters.get(name, variable)?.is_none_or(|value| harmless.contains(&value)),
                "what {name} or {variable} asks for is not supported; remove it, and use sslmode=verify-full"
            );
        }
        Ok(parameters)
    }

    /// The URL's last value, or else the variable's.
    pub fn get(&self, name: &str, variable: &str) -> Result<Option<&str>> {
        match self.pairs.iter().rfind(|(given, value)| given == name && !value.is_empty()) {
            Some((_, value)) => Ok(Some(value)),
            None => self.settings.text(variable),
        }
    }

    pub fn for_driver(&self) -> impl Iterator<Item = &(String, String)> {
        self.pairs.iter().filter(|(name, _)| is_drivers(name))
    }
}

fn is_drivers(name: &str) -> bool {
    DRIVERS.contains(&name) || name.starts_with("options[") && name.ends_with(']')
}

/// sqlx has other spellings for some.
fn libpqs_name(name: &str) -> &str {
    match name {
        "ssl-mode" => "sslmode",
        "ssl-root-cert" | "ssl-ca" => "sslrootcert",
        "ssl-cert" => "sslcert",
        "ssl-key" => "sslkey",
        _ => name,
    }
}
