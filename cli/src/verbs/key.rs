//! `snug key`.

use anyhow::Result;
use clap::{Args, Subcommand};
use jiff::Timestamp;
use reqwest::Method;
use serde::Serialize;
use serde_json::json;

use super::{Force, Search, Session, given, instant};
use crate::api::{KEYS, segment};
use crate::output::print;

#[derive(Subcommand)]
pub enum Verb {
    /// Make a key, and show its secret this once
    #[command(after_help = "\
Examples:
  snug key create --name backend --access use --scope meter:delegate
  snug key create --name checkout --scope meter:customers --scope keys:admin
  snug key create --name ci --sub acme/ada --access none
  export SNUG_API_TOKEN=$(snug key create --name laptop --scope admin --secret-only)")]
    Create {
        #[command(flatten)]
        key: NewKey,
        /// Print nothing but the secret
        #[arg(long)]
        secret_only: bool,
    },
    /// List your keys, or with admin everyone's
    #[command(after_help = "Example:\n  snug key list --sort-by last_used_at")]
    List {
        /// Only those that act as this one
        #[arg(long)]
        sub: Option<String>,
        #[command(flatten)]
        search: Search,
    },
    /// Say whose a customer's key is (needs meter:delegate)
    #[command(after_help = "Example:\n  snug key verify --secret \"$SECRET\"")]
    Verify {
        /// That of a key with no access
        #[arg(long)]
        secret: String,
    },
    /// Show a key
    #[command(after_help = "Example:\n  snug key get --id 7c9e6679-7425-40de-944b-e07fc1f90ae7")]
    Get(Id),
    /// End a key, and those that were made with it, but for customers' keys
    #[command(after_help = "Example:\n  snug key revoke --id 7c9e6679-7425-40de-944b-e07fc1f90ae7 -f")]
    Revoke {
        #[command(flatten)]
        key: Id,
        /// End its customers' keys too: those for another sub, with no scope, and read or no access
        #[arg(long)]
        all: bool,
        #[command(flatten)]
        force: Force,
    },
}

#[derive(Args, Serialize)]
pub struct NewKey {
    /// What it is for
    #[arg(long)]
    name: String,
    /// Whom it acts as. Another's needs admin, or meter:customers with no access, and has no plans [default: you]
    #[arg(long)]
    sub: Option<String>,
    /// Add a scope that you have (repeatable)
    #[arg(long = "scope", value_name = "SCOPE")]
    scopes: Vec<String>,
    /// `none` is for your own API; `read` changes nothing; `use` adds checks, events and reservations [default: full]
    #[arg(long, value_parser = ["none", "read", "use", "full"])]
    access: Option<String>,
    /// Spend no platform budget. Needs rate-limit:admin [default: with that scope, for your own `use` key]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, default_missing_value = "true")]
    bypass: Option<bool>,
    /// When it lapses [default: never]
    #[arg(long, value_name = "TIME", value_parser = instant)]
    expires_at: Option<Timestamp>,
}

#[derive(Args)]
pub struct Id {
    /// The key's id, from `snug key list`
    #[arg(long, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    id: String,
}

impl Id {
    fn path(&self) -> String {
        format!("{KEYS}/{}", segment(&self.id))
    }
}

impl Verb {
    pub fn run(self, session: &Session) -> Result<()> {
        let api = &session.api;
        match self {
            Self::Create { key, secret_only } => {
                let made = api.send(api.post(KEYS).json(&given(json!(key))))?;
                if secret_only { print(made.text("secret")) } else { session.output.record(&made) }
            }
            Self::List { sub, search } => {
                let columns = [
                    "id",
                    "name",
                    "hint",
                    "sub",
                    "scopes",
                    "access",
                    "bypass",
                    "last_used_at",
                    "expires_at",
                    "revoked_at",
                ];
                session.list(api.get(KEYS).query(&search).query(&[("sub", sub)]), "keys", &columns)
            }
            Self::Verify { secret } => {
                session.show(api.post(&format!("{KEYS}/verify")).json(&json!({ "secret": secret })))
            }
            Self::Get(key) => session.show(api.get(&key.path())),
            Self::Revoke { key, all, force } => {
                let spared = if all { "" } else { " but for customers' keys" };
                force.confirm(&format!("Revoke the key {:?}, and every key that was made with it{spared}?", key.id))?;
                session.show(api.request(Method::DELETE, &key.path()).query(&[("all", all)]))
            }
        }
    }
}
