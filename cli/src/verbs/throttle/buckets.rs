//! The verbs that spend from buckets, and read them.

use anyhow::{Result, bail};
use clap::{Args, Subcommand};
use reqwest::StatusCode;
use serde_json::{Value, json};

use super::{PlanId, path};
use crate::output::{Format, print};
use crate::verbs::{Force, Retry, Session, given};

#[derive(Subcommand)]
pub enum Verb {
    /// Spend from a subject's bucket
    #[command(after_help = "Example:\n  snug throttle check --plan api --subject user:42 --cost 4 --enforce hard")]
    Check(Check),
    /// Read a bucket without spending
    #[command(after_help = "Example:\n  snug throttle peek --plan api --subject user:42")]
    Peek(Bucket),
    /// Give back what a check spent
    #[command(after_help = "Example:\n  snug throttle refund --plan api --subject user:42 --consume-token \"$TOKEN\"")]
    Refund {
        #[command(flatten)]
        bucket: Bucket,
        /// From the check's answer
        #[arg(long, value_name = "TOKEN")]
        consume_token: String,
        /// Give back only this much
        #[arg(long, allow_negative_numbers = true)]
        cost: Option<i64>,
    },
    /// Fill a subject's bucket (needs the throttle:admin scope)
    #[command(after_help = "Example:\n  snug throttle reset --plan api --subject user:42 --all-actions -f")]
    Reset {
        #[command(flatten)]
        bucket: Bucket,
        /// The default bucket and each catalog action's
        #[arg(long, conflicts_with = "action")]
        all_actions: bool,
        #[command(flatten)]
        force: Force,
    },
    /// Show a plan's counters
    #[command(after_help = "Example:\n  snug throttle stats --plan api")]
    Stats(PlanId),
    /// Make several checks in one call
    #[command(
        after_help = "Example:\n  snug throttle batch-check --all-or-nothing 'plan=rpm subject=org:1' 'plan=tpm subject=org:1 cost=800'"
    )]
    BatchCheck {
        /// Each has plan= and subject=, and may have action=, cost= and key=, with spaces between
        #[arg(required = true, value_name = "CHECK", value_parser = batch_item)]
        checks: Vec<Value>,
        /// Charge every check or none
        #[arg(long)]
        all_or_nothing: bool,
        #[command(flatten)]
        retry: Retry,
    },
}

#[derive(Args)]
pub struct Bucket {
    #[command(flatten)]
    plan: PlanId,
    /// Who is limited, such as user:42
    #[arg(long)]
    subject: String,
    /// Each action has a bucket of its own
    #[arg(long)]
    action: Option<String>,
}

#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    bucket: Bucket,
    /// Tokens to spend, in place of the action's cost
    #[arg(long, allow_negative_numbers = true)]
    cost: Option<i64>,
    /// Replace the plan's enforcement; a hard denial exits with 1
    #[arg(long, value_parser = ["soft", "hard"])]
    enforce: Option<String>,
    #[command(flatten)]
    retry: Retry,
    /// Send this many checks, and print a line for each
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    repeat: Option<u32>,
}

fn batch_item(text: &str) -> Result<Value, &'static str> {
    let field = |word: &str| match word.split_once('=') {
        Some(("plan", id)) => Ok(("plan_id".to_owned(), json!(id))),
        Some(("key", key)) => Ok(("idempotency_key".to_owned(), json!(key))),
        Some(("cost", cost)) => {
            cost.parse::<i64>().map(|cost| ("cost".to_owned(), json!(cost))).map_err(|_| "cost must be a whole number")
        }
        Some((name @ ("subject" | "action"), value)) => Ok((name.to_owned(), json!(value))),
        _ => Err("write it as 'plan=ID subject=SUBJECT', with action=, cost= or key= if need be"),
    };
    text.split_whitespace().map(field).collect::<Result<_, _>>().map(Value::Object)
}

impl Verb {
    pub fn run(self, session: &Session) -> Result<()> {
        let api = &session.api;
        match self {
            Self::BatchCheck { checks, all_or_nothing, retry } => {
                let request = api
                    .post("/api/v1/throttle/check")
                    .json(&json!({ "checks": checks, "all_or_nothing": all_or_nothing }));
                session.list(
                    retry.add_to(request),
                    "results",
                    &["allowed", "remaining", "reset_after_seconds", "consume_token", "msg"],
                )
            }
            Self::Check(check) => check.run(session),
            Self::Peek(bucket) => session.show(api.get(&bucket.path("peek")).query(&bucket.with(json!({})))),
            Self::Refund { bucket, consume_token, cost } => session.show(
                api.post(&bucket.path("refund"))
                    .json(&bucket.with(json!({ "consume_token": consume_token, "cost": cost }))),
            ),
            Self::Reset { bucket, all_actions, force } => {
                force.confirm(&format!("Give {:?} its full quota again?", bucket.subject))?;
                session.show(api.post(&bucket.path("reset")).json(&bucket.with(json!({ "all_actions": all_actions }))))
            }
            Self::Stats(PlanId { plan }) => session.show(api.get(&format!("{}/stats", path(&plan)))),
        }
    }
}

impl Bucket {
    fn path(&self, verb: &str) -> String {
        format!("{}/{verb}", path(&self.plan.plan))
    }

    fn with(&self, mut body: Value) -> Value {
        body["subject"] = json!(self.subject);
        body["action"] = json!(self.action);
        given(body)
    }
}

impl Check {
    fn run(self, Session { api, output }: &Session) -> Result<()> {
        let body = self.bucket.with(json!({ "cost": self.cost }));
        let mut hard_denial = None;
        for number in 1..=self.repeat.unwrap_or(1) {
            let request = api.post(&self.bucket.path("check")).query(&[("enforce", &self.enforce)]).json(&body);
            let (status, decision) = api.exchange(self.retry.add_to(request))?;
            let field = |name| decision.text(name);
            match (self.repeat, output.format) {
                (None, _) => output.record(&decision)?,
                (Some(_), Format::Json) => print(serde_json::to_string(&decision)?)?,
                (Some(_), Format::Table) => {
                    let (verdict, wait) =
                        if field("allowed") == "true" { ("allowed", "full") } else { ("denied ", "retry") };
                    let remaining = field("remaining");
                    let limit = field("limit");
                    let seconds = field("reset_after_seconds");
                    print(format!("{number:>4}  {verdict}  {remaining} of {limit} left, {wait} in {seconds} s"))?;
                }
            }
            if status == StatusCode::TOO_MANY_REQUESTS {
                hard_denial = Some(match decision.get("exceeds_capacity") {
                    Some(_) => format!("the cost is above the capacity of {}", field("limit")),
                    None => format!("retry in {} s", field("reset_after_seconds")),
                });
            }
        }
        match hard_denial {
            Some(advice) => bail!("429 denied by plan {:?}: {advice}", self.bucket.plan.plan),
            None => Ok(()),
        }
    }
}
