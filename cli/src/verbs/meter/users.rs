//! The verbs of `snug meter` that are about one user.

use anyhow::Result;
use clap::{Args, Subcommand};
use reqwest::Method;
use serde::Serialize;
use serde_json::{Value, json};
use snug_proto::meter::INHERIT;

use super::{Limits, MetricName, User};
use crate::api::{if_unchanged, is_refusal, on_latest, segment};
use crate::output::printable;
use crate::verbs::{Force, Search, Session, changes, given};

const FIELDS: [&str; 4] = ["soft_limit", "hard_limit", "billing_anchor", "tier"];

#[derive(Subcommand)]
pub enum Verb {
    /// Replace a user's own limits; what is left out is inherited (needs meter:customers)
    #[command(after_help = "Example:\n  snug meter set-user --metric llm.tokens --user alice --hard-limit 9000")]
    SetUser {
        #[command(flatten)]
        user: User,
        #[command(flatten)]
        terms: Terms,
    },
    /// Change a user's own limits; what is not given stays (needs meter:customers)
    #[command(
        after_help = "Example:\n  snug meter update-user --metric llm.tokens --user alice --tier pro --clear hard_limit"
    )]
    UpdateUser {
        #[command(flatten)]
        user: User,
        #[command(flatten)]
        terms: Terms,
        /// Inherit a field again (repeatable)
        #[arg(long, value_name = "FIELD", value_parser = FIELDS)]
        clear: Vec<String>,
    },
    /// Show a user's own limits (needs meter:customers)
    #[command(after_help = "Example:\n  snug meter get-user --metric llm.tokens --user alice")]
    GetUser(User),
    /// List the users that have limits of their own (needs meter:customers)
    #[command(after_help = "Example:\n  snug meter list-users --metric llm.tokens")]
    ListUsers {
        #[command(flatten)]
        metric: MetricName,
        /// Only the users on this tier
        #[arg(long)]
        tier: Option<String>,
        /// The next_cursor of the page before, in place of --page
        #[arg(long)]
        cursor: Option<String>,
        #[command(flatten)]
        search: Search,
    },
    /// Return a user to the metric's limits (needs meter:customers)
    #[command(after_help = "Example:\n  snug meter delete-user --metric llm.tokens --user alice -f")]
    DeleteUser {
        #[command(flatten)]
        user: User,
        #[command(flatten)]
        force: Force,
    },
    /// Remove a user from every metric. A team keeps its member's usage, under no name (needs meter:admin)
    #[command(after_help = "Example:\n  snug meter erase --user alice -f")]
    Erase {
        /// The user's id
        #[arg(long, alias = "user-id")]
        user: String,
        #[command(flatten)]
        force: Force,
    },
}

#[derive(Args, Serialize)]
pub struct Terms {
    #[command(flatten)]
    #[serde(flatten)]
    limits: Limits,
    /// The instant from which billing cycles run, in RFC 3339
    #[arg(long, value_name = "TIME")]
    billing_anchor: Option<String>,
    /// One of the quota's tiers
    #[arg(long)]
    tier: Option<String>,
}

impl User {
    fn path(&self) -> String {
        self.metric.path(&format!("users/{}", segment(&self.user)))
    }
}

impl Verb {
    pub fn run(self, session: &Session) -> Result<()> {
        let api = &session.api;
        match self {
            Self::SetUser { user, terms } => on_latest(|| replace(session, &user, &given(json!(terms)))),
            Self::UpdateUser { user, terms, clear } => {
                let mut changes = changes(json!(terms), &clear)?;
                // For a limit, `null` would lift it.
                for limit in clear.iter().filter(|field| field.ends_with("_limit")) {
                    changes[limit] = INHERIT.into();
                }
                session.show(api.request(Method::PATCH, &user.path()).json(&changes))
            }
            Self::GetUser(user) => session.show(api.get(&user.path())),
            Self::ListUsers { metric, tier, cursor, search } => {
                let columns = ["user_id", "tier", "soft_limit", "hard_limit", "billing_anchor"];
                let request =
                    api.get(&metric.path("users")).query(&search).query(&[("tier", tier), ("cursor", cursor)]);
                session.list(request, "users", &columns)
            }
            Self::DeleteUser { user, force } => {
                session.delete(&user.path(), &format!("the limits of {:?}", user.user), &force)
            }
            Self::Erase { user, force } => {
                force.confirm(&format!("Erase the events, limits and grants of {user:?}, under every metric?"))?;
                session.show(api.post("/api/v1/meter/erase").json(&json!({ "user_id": user })))
            }
        }
    }
}

/// Sets the terms, and names those that the user had and now lacks.
fn replace(session: &Session, user: &User, terms: &Value) -> Result<()> {
    let api = &session.api;
    let before = match api.send(api.get(&user.path())) {
        Ok(stored) => stored.to_exact_value(),
        Err(error) if is_refusal(&error, "not_found") => Value::Null,
        Err(error) => return Err(error),
    };
    session.show(if_unchanged(api.request(Method::PUT, &user.path()).json(terms), before["etag"].as_str()))?;
    let dropped =
        FIELDS.into_iter().filter(|field| terms.get(field).is_none()).filter_map(|field| match before.get(field)? {
            Value::String(value) => Some(format!("{field} ({value})")),
            _ => field.ends_with("_limit").then(|| format!("{field} (none)")),
        });
    let dropped: Vec<_> = dropped.collect();
    if !dropped.is_empty() {
        eprintln!("dropped {}; update-user keeps what it is not given", printable(&dropped.join(", ")));
    }
    Ok(())
}
