//! The verbs of `snug meter` for credit.

use anyhow::Result;
use clap::{Args, Subcommand};
use jiff::Timestamp;
use jiff::civil::Date;
use serde::Serialize;
use serde_json::json;

use super::{Account, User};
use crate::verbs::{Force, Session, given};

#[derive(Subcommand)]
pub enum Verb {
    /// Give a user credit (needs meter:customers)
    #[command(
        after_help = "Example:\n  snug meter grant --metric spend --user acme --units 5 --idempotency-key sign-up --expires-at 2030-01-01"
    )]
    Grant {
        #[command(flatten)]
        user: User,
        #[command(flatten)]
        grant: Credit,
    },
    /// List a user's grants, newest first
    #[command(after_help = "Example:\n  snug meter list-grants --metric spend --user acme")]
    ListGrants {
        #[command(flatten)]
        account: Account,
        /// The page to show, of 1,000 grants each
        #[arg(long)]
        page: Option<i64>,
    },
    /// Take back what is left of a grant (needs meter:customers)
    #[command(after_help = "Example:\n  snug meter void-grant --metric spend --user acme --idempotency-key sign-up -f")]
    VoidGrant {
        #[command(flatten)]
        user: User,
        /// The grant's own key
        #[arg(long, value_name = "KEY")]
        idempotency_key: String,
        #[command(flatten)]
        force: Force,
    },
}

#[derive(Args, Serialize)]
pub struct Credit {
    /// How many to add; in a wallet, how much money
    #[arg(long)]
    units: String,
    /// A repeat with the same key adds nothing
    #[arg(long, value_name = "KEY")]
    idempotency_key: String,
    /// When it begins to pay; a date is its midnight in the quota's zone [default: now]
    #[arg(long, value_name = "TIME", value_parser = time_or_date)]
    effective_at: Option<String>,
    /// When what is left of it lapses; a time or a date too [default: never]
    #[arg(long, value_name = "TIME", value_parser = time_or_date)]
    expires_at: Option<String>,
    /// 0 to 100, and lower pays first [default: 50]
    #[arg(long)]
    priority: Option<i64>,
    /// Free text
    #[arg(long)]
    description: Option<String>,
}

/// A date is left for the server, which knows the quota's zone.
fn time_or_date(text: &str) -> Result<String, &'static str> {
    let time = text.parse::<Timestamp>().map(|time| time.to_string());
    let date = |_| Date::strptime("%F", text).map(|date| date.to_string());
    time.or_else(date).map_err(|_| "write an RFC 3339 time, or a date for its midnight in the quota's zone")
}

impl Verb {
    pub fn run(self, session: &Session) -> Result<()> {
        let api = &session.api;
        match self {
            Self::Grant { user, grant } => {
                let mut grant = given(json!(grant));
                grant["user_id"] = json!(user.user);
                session.show(api.post(&user.metric.path("grants")).json(&grant))
            }
            Self::ListGrants { account, page } => {
                let query = given(json!({ "user_id": account.user, "page": page }));
                let columns =
                    ["idempotency_key", "status", "units", "remaining", "priority", "expires_at", "description"];
                session.list(api.get(&account.metric.path("grants")).query(&query), "grants", &columns)
            }
            Self::VoidGrant { user, idempotency_key, force } => {
                force.confirm(&format!("Take back what is left of the grant {idempotency_key:?}?"))?;
                let grant = json!({ "user_id": user.user, "idempotency_key": idempotency_key });
                session.show(api.post(&user.metric.path("grants/void")).json(&grant))
            }
        }
    }
}
