//! `snug meter`, and its verbs that record usage.

mod events;
mod metrics;
mod reads;
mod users;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, Subcommand};
use serde::Serialize;
use serde_json::{Value, json};

use super::{Force, Retry, Session, given, pair};
use crate::api::{EVENTS, METRICS, segment};
use crate::import::{self, FileOptions};

#[derive(Subcommand)]
#[command(after_help = "\
Examples:
  snug meter create-metric --name llm.tokens --window month --hard-limit 2000
  snug meter ingest --metric llm.tokens --units 620 --idempotency-key req-790
  snug meter usage --metric llm.tokens")]
pub enum Verb {
    /// Record an event, or a file of them
    #[command(after_help = "\
Examples:
  snug meter ingest --metric llm.tokens --units 620 --idempotency-key req-790 --dimension model=small
  snug meter ingest --metric llm.tokens --file usage.csv --column units=ContextTokens --backfill
  snug meter ingest --metric llm.tokens --file log.jsonl.gz --column units=usage.total --key-column request_id")]
    Ingest(Ingest),
    /// Take an event out of usage and quota (needs meter:admin)
    #[command(after_help = "Example:\n  snug meter void --metric llm.tokens --idempotency-key req-790 -f")]
    Void {
        #[command(flatten)]
        account: Account,
        /// The event's own key
        #[arg(long, value_name = "KEY")]
        idempotency_key: String,
        #[command(flatten)]
        force: Force,
    },
    /// Ask whether some units would fit the quota
    #[command(after_help = "Example:\n  snug meter check --metric llm.tokens --planned-units 5000")]
    Check {
        #[command(flatten)]
        account: Account,
        /// [default: 0]
        #[arg(long, value_name = "UNITS", allow_negative_numbers = true)]
        planned_units: Option<String>,
    },
    /// Hold units against the quota
    #[command(after_help = "Example:\n  snug meter reserve --metric llm.tokens --units 800")]
    Reserve {
        #[command(flatten)]
        account: Account,
        /// The worst case
        #[arg(long, allow_negative_numbers = true)]
        units: String,
        /// When the units come back if there is no commit
        #[arg(long, alias = "ttl", value_name = "SECONDS")]
        ttl_seconds: Option<i64>,
        #[command(flatten)]
        retry: Retry,
    },
    /// Settle a reservation
    #[command(
        after_help = "Example:\n  snug meter commit --metric llm.tokens --reservation-id \"$ID\" --actual-units 500"
    )]
    Commit {
        #[command(flatten)]
        metric: MetricName,
        /// From the answer to reserve
        #[arg(long, value_name = "ID")]
        reservation_id: String,
        /// What was used; 0 releases it all
        #[arg(long, value_name = "UNITS", allow_negative_numbers = true)]
        actual_units: String,
        /// Also record it as an event, so that it reaches reports
        #[arg(long)]
        record_usage: bool,
        #[command(flatten)]
        details: Details,
        #[command(flatten)]
        retry: Retry,
    },
    Events(events::Events),
    #[command(flatten)]
    Read(reads::Verb),
    #[command(flatten)]
    Configure(metrics::Verb),
    #[command(flatten)]
    User(users::Verb),
}

#[derive(Args)]
pub struct MetricName {
    /// The metric's name
    #[arg(long)]
    metric: String,
}

#[derive(Args)]
pub struct Account {
    #[command(flatten)]
    metric: MetricName,
    /// Act for another user (needs meter:delegate)
    #[arg(long, alias = "user-id")]
    user: Option<String>,
}

#[derive(Args, Serialize)]
pub struct Limits {
    /// Going above it raises an alarm; `none` for no limit
    #[arg(long, value_name = "UNITS")]
    soft_limit: Option<String>,
    /// Going above it is refused; `none` for no limit
    #[arg(long, value_name = "UNITS")]
    hard_limit: Option<String>,
}

#[derive(Args)]
pub struct Details {
    /// A dimension's value (repeatable)
    #[arg(long = "dimension", value_name = "NAME=VALUE", value_parser = pair)]
    dimensions: Vec<(String, String)>,
    /// Record it even past the hard limit
    #[arg(long)]
    allow_overage: bool,
}

#[derive(Args)]
pub struct Ingest {
    /// The metric's name; for a file, that of rows that name none
    #[arg(long, required_unless_present = "file")]
    metric: Option<String>,
    /// How much was used
    #[arg(long, allow_negative_numbers = true, conflicts_with = "file")]
    units: Option<String>,
    /// A repeat with the same key is a duplicate, and adds nothing
    #[arg(long, value_name = "KEY", required_unless_present = "file", conflicts_with = "file")]
    idempotency_key: Option<String>,
    /// When it happened [default: now]
    #[arg(long, value_name = "TIME")]
    timestamp: Option<String>,
    /// Act for another user (needs meter:delegate)
    #[arg(long, alias = "user-id")]
    user: Option<String>,
    #[command(flatten)]
    details: Details,
    /// Accept events of any age (needs meter:admin)
    #[arg(long)]
    backfill: bool,
    /// CSV, JSON Lines or a JSON array, plain or gzip, or - for standard input
    #[arg(long, value_name = "PATH")]
    file: Option<PathBuf>,
    #[command(flatten)]
    reading: FileOptions,
}

fn path(name: &str) -> String {
    format!("{METRICS}/{}", segment(name))
}

impl MetricName {
    fn path(&self, rest: &str) -> String {
        format!("{}/{rest}", path(&self.metric))
    }
}

impl Details {
    fn added_to(self, mut body: Value) -> Value {
        body["dimensions"] = self.dimensions.into_iter().collect();
        body["allow_overage"] = self.allow_overage.into();
        given(body)
    }
}

impl Verb {
    pub fn run(self, session: &Session) -> Result<()> {
        let api = &session.api;
        let post = |account: &Account, verb: &str, mut body: Value| {
            body["user_id"] = json!(account.user);
            api.post(&account.metric.path(verb)).json(&given(body))
        };
        let request = match self {
            Self::Ingest(ingest) => return ingest.run(session),
            Self::Events(events) => return events.run(session),
            Self::User(verb) => return verb.run(session),
            Self::Read(verb) => return verb.run(session),
            Self::Configure(verb) => return verb.run(session),
            Self::Void { account, idempotency_key, force } => {
                force.confirm(&format!("Void the event {idempotency_key:?}?"))?;
                return session.show(post(&account, "void", json!({ "idempotency_key": idempotency_key })));
            }
            Self::Check { account, planned_units } => {
                post(&account, "check", json!({ "planned_units": planned_units }))
            }
            Self::Reserve { account, units, ttl_seconds, retry } => {
                retry.add_to(post(&account, "reserve", json!({ "units": units, "ttl_seconds": ttl_seconds })))
            }
            Self::Commit { metric, reservation_id, actual_units, record_usage, details, retry } => {
                let commit = json!({ "reservation_id": reservation_id, "actual_units": actual_units, "record_usage": record_usage });
                retry.add_to(api.post(&metric.path("commit")).json(&details.added_to(commit)))
            }
        };
        session.output.json_by_default().record(&api.send(request)?)
    }
}

impl Ingest {
    fn run(self, Session { api, output }: &Session) -> Result<()> {
        let event = self.details.added_to(json!({
            "metric": self.metric,
            "units": self.units,
            "idempotency_key": self.idempotency_key,
            "timestamp": self.timestamp.map(|text| self.reading.time(&text)).transpose()?,
            "user_id": self.user,
        }));
        let Some(path) = self.file else {
            let reply = api.send(api.post(EVENTS).json(&json!({ "events": [event], "backfill": self.backfill })))?;
            output.json_by_default().record(&reply)?;
            let fault = reply.items("results").iter().map(|result| result.text("msg")).collect::<String>();
            ensure!(fault.is_empty(), "rejected_invalid: {fault}");
            return Ok(());
        };
        let import::Imported { tally, ended } = import::file(api, &path, &self.reading, &event, self.backfill)?;
        output.record(&serde_json::from_str(&serde_json::to_string(&tally)?)?)?;
        ended?;
        ensure!(
            tally.invalid == 0,
            "rejected_invalid: {} row(s) above; mend them and run this again, which adds only those",
            tally.invalid
        );
        Ok(())
    }
}
