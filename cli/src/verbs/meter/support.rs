//! The verbs of `snug meter` that answer a customer's questions.

use anyhow::Result;
use clap::Subcommand;
use serde_json::json;

use super::customers::Customer;
use crate::verbs::{Cursor, Session, TimeRange, given};

#[derive(Subcommand)]
pub enum Verb {
    /// Show a customer's or a user's package, budgets, credit, bill so far and statements
    #[command(after_help = "Example:\n  snug meter overview --user acme")]
    Overview {
        /// Another user (needs meter:delegate)
        #[arg(long, alias = "user-id")]
        user: Option<String>,
    },
    /// List the minutes in which a user, or anyone below it, was refused (needs meter:delegate)
    #[command(after_help = "Example:\n  snug meter refusals --user acme --from 2026-08-03")]
    Refusals {
        /// The user's id
        #[arg(long, alias = "user-id")]
        user: String,
        #[command(flatten)]
        range: TimeRange,
        #[command(flatten)]
        cursor: Cursor,
    },
    /// Make a link to a customer's own page (needs meter:customers)
    #[command(after_help = "Example:\n  snug meter portal acme --ttl 86400")]
    Portal {
        #[command(flatten)]
        customer: Customer,
        /// How long it works, up to a week [default: 3600]
        #[arg(long, alias = "ttl-seconds", value_name = "SECONDS")]
        ttl: Option<i64>,
    },
}

impl Verb {
    pub fn run(self, session: &Session) -> Result<()> {
        let Session { api, output } = session;
        match self {
            Self::Overview { user } => output
                .json_by_default()
                .record(&api.send(api.get("/api/v1/meter/overview").query(&[("user_id", user)]))?),
            Self::Refusals { user, range, cursor } => {
                let request =
                    api.get("/api/v1/meter/refusals").query(&[("user_id", user)]).query(&range).query(&cursor);
                let columns = ["start", "user_id", "metric", "reason", "blocked_by", "count", "largest"];
                session.list(request, "refusals", &columns)
            }
            Self::Portal { customer, ttl } => session
                .show(api.post(&format!("{}/portal", customer.path())).json(&given(json!({ "ttl_seconds": ttl })))),
        }
    }
}
