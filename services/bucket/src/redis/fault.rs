//! Tells a fault that waiting may cure from one that needs a person, and says what that person should do.

use std::fmt;

use redis::{ErrorKind, RedisError};

pub(super) enum Fault {
    Permanent(String),
    Transient(String),
}

const LOGIN: &str = "it refuses the user or password";
const ACL: &str = "its ACL must allow the commands and keys in docs/redis.md";
const VERSION: &str = "Snug needs Redis 7 or later, or Valkey";
const CLIENT_CERTIFICATE: &str =
    "it wants a client certificate that it trusts, in SNUG_REDIS_CERT_FILE and SNUG_REDIS_KEY_FILE";
const COMMANDS: &str = "it must have the commands in docs/redis.md, under their own names";

/// How a refusal starts if waiting may cure it, in lower case. Any other refusal is taken as permanent.
const TRANSIENT: &[&str] = &[
    "ask ",
    "busy ",
    "clusterdown ",
    "loading ",
    "masterdown ",
    "misconf ",
    "moved ",
    "noreplicas ",
    "oom ",
    "readonly ",
    "tryagain ",
    "max number of clients",
    // A slot that moves, or a cluster that fails, under a script.
    "script attempted to access a non local key",
    "script attempted to execute a command while the cluster is down",
    "script attempted to execute a write command while the cluster is down",
    // A proxy whose servers are down: Envoy, and then those that pass on the system's error.
    "no upstream host",
    "upstream failure",
    "connection ",
    "broken pipe",
    "no route to host",
];

/// Words of permanent errors, in lower case, and the advice for each.
const ADVICE: &[(&str, &str)] = &[
    ("noauth", LOGIN),
    ("wrongpass", LOGIN),
    ("without any password configured", LOGIN),
    ("protected mode", "it is in protected mode"),
    ("no permissions", ACL),
    ("can't run this command", ACL),
    ("can't access at least one of the keys", ACL),
    ("switch database", "it refuses the URL's database number"),
    ("cluster support disabled", "SNUG_REDIS_CLUSTER is true, but the server is not part of a cluster"),
    ("unknown command 'cluster'", "SNUG_REDIS_CLUSTER is true, but the server has no cluster commands"),
    ("unknown command 'sentinel'", "SNUG_REDIS_SENTINEL_URL must lead to Sentinels"),
    ("command called from script", COMMANDS),
    ("unknown command", "it lacks a command in docs/redis.md; a Sentinel belongs in SNUG_REDIS_SENTINEL_URL"),
    ("syntax error", VERSION),
    ("wrong number of arguments", VERSION),
    ("global variable", "its Lua lacks the struct library"),
    ("invalid peer certificate", "its certificate must name the URL's host, under SNUG_TLS_CA_FILE or a public CA"),
    ("alert: certificate", CLIENT_CERTIFICATE),
    ("alert: badcertificate", CLIENT_CERTIFICATE),
    ("alert: unsupportedcertificate", CLIENT_CERTIFICATE),
    ("alert: unknownca", CLIENT_CERTIFICATE),
    ("alert: decrypterror", CLIENT_CERTIFICATE),
    ("alert: handshakefailure", "it shares no cipher with Snug, or wants a client certificate in SNUG_REDIS_CERT_FILE"),
    ("corrupt message", "it does not speak TLS: use redis://"),
];

/// An error that says itself what is wrong.
pub(super) fn permanent(cause: String) -> RedisError {
    (ErrorKind::InvalidClientConfig, "unusable", cause).into()
}

pub(super) fn is_permanent(error: &RedisError) -> bool {
    matches!(Fault::from(error.clone()), Fault::Permanent(_))
}

/// Some proxies put the code after `ERR`.
pub(super) fn is_cross_slot(error: &RedisError) -> bool {
    error.code() == Some("CROSSSLOT") || error.detail().is_some_and(|detail| detail.starts_with("CROSSSLOT"))
}

/// Whether the server replied with an error that is not known to be transient. Some proxies put the code after `ERR`.
fn is_permanent_refusal(error: &RedisError) -> bool {
    let Some(code) = error.code() else { return false };
    let reply = format!("{code} {}", error.detail().unwrap_or_default()).to_lowercase();
    !TRANSIENT.iter().any(|start| reply.trim_start_matches("err ").starts_with(start))
}

impl Fault {
    /// Says what was being tried.
    pub fn during(self, step: impl fmt::Display) -> Self {
        match self {
            Self::Permanent(cause) => Self::Permanent(format!("{step} failed: {cause}")),
            Self::Transient(cause) => Self::Transient(format!("{step} failed: {cause}")),
        }
    }
}

impl From<RedisError> for Fault {
    fn from(error: RedisError) -> Self {
        let text = error.to_string();
        let words = text.to_lowercase().replace('`', "'");
        let advice = ADVICE.iter().find(|(sign, _)| words.contains(sign)).map(|(_, advice)| *advice);
        let advice = advice.or(match error.kind() {
            ErrorKind::InvalidClientConfig => return Self::Permanent(error.detail().unwrap_or(&text).to_owned()),
            ErrorKind::Parse => Some("it does not speak Redis's protocol"),
            // A server that is full says so in reply to `AUTH`.
            ErrorKind::AuthenticationFailed if !words.contains("max number of clients") => Some(LOGIN),
            _ if error.code() == Some("NOPERM") => Some(ACL),
            _ => None,
        });
        match advice {
            Some(advice) => Self::Permanent(format!("{advice} ({text})")),
            None if is_permanent_refusal(&error) => Self::Permanent(format!("it refuses ({text})")),
            None => Self::Transient(text),
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Permanent(cause) | Self::Transient(cause)) = self;
        cause.fmt(formatter)
    }
}
