//! `snug admit` and `snug settle`.

use anyhow::Result;
use clap::{ArgGroup, Args};
use serde::Serialize;
use serde_json::json;

use super::meter::{Dimensions, Events};
use super::{Retry, Session, given};

/// Verify a key, and check its customer, a feature, a plan and a budget, in one call (needs meter:delegate)
#[derive(Args, Serialize)]
#[command(group = ArgGroup::new("whose").required(true).args(["key", "user_id"]))]
#[command(after_help = "\
Example:
  snug admit --user acme/ada --plan llm --cost 4900 --metric spend --event 'llm.tokens 4900 kind=output'")]
pub struct Admit {
    /// The secret of a customer's key, whose sub is the user
    #[arg(long, value_name = "SECRET")]
    key: Option<String>,
    /// The user's id
    #[arg(long = "user", value_name = "USER")]
    user_id: Option<String>,
    /// One that the customer's package must have
    #[arg(long)]
    feature: Option<String>,
    /// A plan to check
    #[arg(long, value_name = "ID")]
    plan: Option<String>,
    /// The check's, which may hold {customer} and {user} [default: {customer}]
    #[arg(long, requires = "plan")]
    subject: Option<String>,
    /// The check's
    #[arg(long, requires = "plan")]
    action: Option<String>,
    /// The check's
    #[arg(long, requires = "plan")]
    cost: Option<i64>,
    /// A metric or a budget to hold the worst case on
    #[arg(long)]
    metric: Option<String>,
    /// The worst case, on a metric that is no budget
    #[arg(long, allow_negative_numbers = true, requires = "metric", conflicts_with = "Events")]
    units: Option<String>,
    #[command(flatten)]
    #[serde(skip)]
    dimensions: Dimensions,
    #[command(flatten)]
    #[serde(skip)]
    events: Events,
    /// When the hold is freed if it is never settled
    #[arg(long, alias = "ttl", value_name = "SECONDS", requires = "metric")]
    ttl_seconds: Option<i64>,
    #[command(flatten)]
    #[serde(skip)]
    retry: Retry,
}

/// Record what an admitted request used, and free its hold and its slots (needs meter:delegate)
#[derive(Args)]
#[command(
    after_help = "Example:\n  snug settle --ticket \"$TICKET\" --cost-used 620 --event 'llm.tokens 620 kind=output'"
)]
pub struct Settle {
    /// From the answer to admit
    #[arg(long)]
    ticket: String,
    /// What was used, as one event with the dimensions that admit had
    #[arg(long, value_name = "UNITS", allow_negative_numbers = true, conflicts_with = "Events")]
    actual_units: Option<String>,
    #[command(flatten)]
    events: Events,
    /// If it is less than the check's cost, the rest is refunded
    #[arg(long, value_name = "COST")]
    cost_used: Option<i64>,
}

impl Admit {
    pub fn run(self, Session { api, output }: &Session) -> Result<()> {
        let mut body = json!(self);
        (body["dimensions"], body["events"]) = (json!(self.dimensions.json()), json!(self.events.json()?));
        output.json_by_default().record(&api.send(self.retry.add_to(api.post("/api/v1/admit").json(&given(body))))?)
    }
}

impl Settle {
    pub fn run(self, Session { api, output }: &Session) -> Result<()> {
        let Self { ticket, actual_units, events, cost_used } = self;
        let body =
            json!({ "ticket": ticket, "actual_units": actual_units, "events": events.json()?, "cost_used": cost_used });
        output.json_by_default().record(&api.send(api.post("/api/v1/settle").json(&given(body)))?)
    }
}
