//! `snug meter`, and its verbs that record usage.

mod customers;
mod events;
mod finance;
mod grants;
mod holds;
mod import_prices;
mod invoice;
mod metrics;
mod package_fields;
mod packages;
mod prices;
mod reads;
mod statements;
mod subscriptions;
mod support;
mod users;

use std::path::PathBuf;

pub use self::holds::Events;
use anyhow::{Result, ensure};
use clap::{Args, Subcommand};
use reqwest::blocking::RequestBuilder;
use serde::Serialize;
use serde_json::{Value, json};

use super::{Force, Session, WrongCall, given, pair, unless_empty};
use crate::api::{Api, EVENTS, metric_path};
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
  snug meter ingest --metric llm.tokens --file log.jsonl.gz --column units=usage.total --key-column request_id
  snug meter ingest --metric llm.tokens --file calls.csv --split input:kind=input --split output:kind=output")]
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
    #[command(flatten)]
    Hold(holds::Verb),
    Events(events::Events),
    #[command(flatten)]
    Read(reads::Verb),
    #[command(flatten)]
    Configure(metrics::Verb),
    #[command(flatten)]
    User(users::Verb),
    #[command(flatten)]
    Price(prices::Verb),
    ImportPrices(import_prices::ImportPrices),
    #[command(flatten)]
    Grant(grants::Verb),
    #[command(flatten)]
    Statement(statements::Verb),
    #[command(flatten)]
    Package(packages::Verb),
    #[command(flatten)]
    Subscription(subscriptions::Verb),
    #[command(flatten)]
    Customer(customers::Verb),
    #[command(flatten)]
    Support(support::Verb),
    #[command(flatten)]
    Finance(finance::Verb),
    /// Send the webhook every message that was given up (needs meter:admin)
    #[command(after_help = "Example:\n  snug meter resend-webhooks")]
    ResendWebhooks,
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

#[derive(Args)]
pub struct User {
    #[command(flatten)]
    metric: MetricName,
    /// The user's id
    #[arg(long, alias = "user-id")]
    user: String,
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
pub struct Dimensions {
    /// A dimension's value (repeatable)
    #[arg(long = "dimension", value_name = "NAME=VALUE", value_parser = pair)]
    dimensions: Vec<(String, String)>,
}

#[derive(Args)]
pub struct Details {
    #[command(flatten)]
    dimensions: Dimensions,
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

impl MetricName {
    fn path(&self, rest: &str) -> String {
        format!("{}/{rest}", metric_path(&self.metric))
    }
}

impl Account {
    fn post(&self, api: &Api, verb: &str, mut body: Value) -> RequestBuilder {
        body["user_id"] = json!(self.user);
        api.post(&self.metric.path(verb)).json(&given(body))
    }
}

impl Dimensions {
    pub fn json(self) -> Option<Value> {
        unless_empty(self.dimensions).map(Value::from_iter)
    }
}

impl Details {
    fn added_to(self, mut body: Value) -> Value {
        body["dimensions"] = self.dimensions.json().into();
        body["allow_overage"] = self.allow_overage.into();
        given(body)
    }
}

impl Verb {
    pub fn run(self, session: &Session) -> Result<()> {
        match self {
            Self::Ingest(ingest) => ingest.run(session),
            Self::Void { account, idempotency_key, force } => {
                force.confirm(&format!("Void the event {idempotency_key:?}?"))?;
                session.show(account.post(&session.api, "void", json!({ "idempotency_key": idempotency_key })))
            }
            Self::Hold(verb) => verb.run(session),
            Self::Events(events) => events.run(session),
            Self::Read(verb) => verb.run(session),
            Self::Configure(verb) => verb.run(session),
            Self::User(verb) => verb.run(session),
            Self::Price(verb) => verb.run(session),
            Self::ImportPrices(import) => import.run(session),
            Self::Grant(verb) => verb.run(session),
            Self::Statement(verb) => verb.run(session),
            Self::Package(verb) => verb.run(session),
            Self::Subscription(verb) => verb.run(session),
            Self::Customer(verb) => verb.run(session),
            Self::Support(verb) => verb.run(session),
            Self::Finance(verb) => verb.run(session),
            Self::ResendWebhooks => session.show(session.api.post("/api/v1/meter/webhooks/resend")),
        }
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
        let columns = self.reading.columns().map_err(WrongCall)?;
        let import::Imported { tally, ended } =
            import::file(api, &path, &self.reading, &columns, &event, self.backfill)?;
        // A reader that has left must not hide a failure.
        let shown = output.record(&serde_json::from_str(&serde_json::to_string(&tally)?)?);
        ended?;
        ensure!(
            tally.invalid == 0,
            "rejected_invalid: {} row(s) above; mend them and run this again, which adds only those",
            tally.invalid
        );
        ensure!(
            tally.differing == 0,
            "{} row(s) above were not recorded, as their keys are those of other events; give new usage new keys",
            tally.differing
        );
        shown
    }
}
