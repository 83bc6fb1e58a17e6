//! The verbs of `snug meter` for revenue, closes and the sender of statements.

use anyhow::Result;
use clap::{Args, Subcommand};
use reqwest::Method;
use serde::Serialize;
use serde_json::json;

use crate::api::SENDER;
use crate::verbs::{Session, changes, clearable};

#[derive(Subcommand)]
pub enum Verb {
    /// Sum statements by month, currency and package (needs meter:delegate)
    #[command(after_help = "Example:\n  snug meter revenue --first-month 2026-01 --last-month 2026-06")]
    Revenue(Months),
    /// List the last closes for all users, and whether each has finished (needs meter:delegate)
    #[command(after_help = "Example:\n  snug meter list-closes")]
    ListCloses,
    /// Show whom statements are from
    #[command(after_help = "Example:\n  snug meter get-sender")]
    GetSender,
    /// Change whom statements are from; what is not given stays (needs meter:admin)
    #[command(after_help = "Example:\n  snug meter update-sender --name 'Example Ltd' --email billing@example.com")]
    UpdateSender {
        #[command(flatten)]
        fields: Sender,
        /// Remove a field (repeatable)
        #[arg(long, value_name = "FIELD", value_parser = clearable::<Sender>())]
        clear: Vec<String>,
    },
}

#[derive(Args, Serialize)]
pub struct Months {
    /// Such as 2026-01 [default: the eleventh before the last]
    #[arg(long, value_name = "MONTH")]
    first_month: Option<String>,
    /// [default: this month]
    #[arg(long, value_name = "MONTH")]
    last_month: Option<String>,
}

#[derive(Args, Serialize)]
pub struct Sender {
    /// Your company's
    #[arg(long)]
    name: Option<String>,
    /// Lines such as a postal address and a tax id
    #[arg(long, value_name = "TEXT")]
    address: Option<String>,
    /// Where questions go
    #[arg(long)]
    email: Option<String>,
    /// Lines at the foot of a statement, such as how to pay
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,
}

impl Verb {
    pub fn run(self, session: &Session) -> Result<()> {
        let api = &session.api;
        match self {
            Self::Revenue(months) => {
                let by_kind = ["month", "package", "currency", "fees", "usage", "credit", "waivers", "other"];
                let columns = [&by_kind[..], &["total", "open", "failed"]].concat();
                session.list(api.get("/api/v1/meter/revenue").query(&months), "rows", &columns)
            }
            Self::ListCloses => {
                session.list(api.get("/api/v1/meter/closes"), "closes", &["from", "to", "timezone", "finished"])
            }
            Self::GetSender => session.show(api.get(SENDER)),
            Self::UpdateSender { fields, clear } => {
                session.show(api.request(Method::PATCH, SENDER).json(&changes(json!(fields), &clear)?))
            }
        }
    }
}
