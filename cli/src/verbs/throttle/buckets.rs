//! The verbs that spend from limits, and read them.

use std::time::Duration;

use anyhow::{Result, bail};
use clap::{Args, Subcommand};
use reqwest::StatusCode;
use serde_json::{Value, json};

use super::activity::Activity;
use super::{PlanId, path};
use crate::output::{Format, print};
use crate::verbs::{Force, Retry, Session, given};

#[derive(Subcommand)]
pub enum Verb {
    /// Spend from a subject's limits
    #[command(after_help = "Example:\n  snug throttle check --plan api --subject user:42 --cost 4 --enforce hard")]
    Check(Check),
    /// Read a subject's limits without spending
    #[command(after_help = "Example:\n  snug throttle peek --plan api --subject user:42")]
    Peek(Bucket),
    /// Give back what a check spent
    #[command(after_help = "Example:\n  snug throttle refund --plan api --subject user:42 --consume-token \"$TOKEN\"")]
    Refund {
        #[command(flatten)]
        charge: Charge,
        /// Give back only this much
        #[arg(long, allow_negative_numbers = true)]
        cost: Option<i64>,
    },
    /// Free the slots that a check holds
    #[command(
        after_help = "Example:\n  snug throttle release --plan llm --subject user:42 --consume-token \"$TOKEN\" --cost 500"
    )]
    Release {
        #[command(flatten)]
        charge: Charge,
        /// Also give back this much
        #[arg(long, allow_negative_numbers = true)]
        cost: Option<i64>,
    },
    /// Start the time of a check's slots again
    #[command(after_help = "Example:\n  snug throttle renew --plan llm --subject user:42 --consume-token \"$TOKEN\"")]
    Renew(Charge),
    /// Clear what a subject has spent (needs the throttle:admin scope)
    #[command(after_help = "Example:\n  snug throttle reset --plan api --subject user:42 --all-actions -f")]
    Reset {
        #[command(flatten)]
        bucket: Bucket,
        /// The default action and each of the catalog's
        #[arg(long, conflicts_with = "action")]
        all_actions: bool,
        #[command(flatten)]
        force: Force,
    },
    /// Show a plan's counters
    #[command(after_help = "Example:\n  snug throttle stats --plan api")]
    Stats(PlanId),
    /// Show who was limited, when, and by what
    #[command(after_help = "Example:\n  snug throttle activity --plan api --minutes 120 --subject user:42")]
    Activity(Activity),
    /// Make several checks in one call
    #[command(
        after_help = "Example:\n  snug throttle batch-check --all-or-nothing 'plan=rpm subject=org:1' 'plan=tpm subject=org:1 cost=800'"
    )]
    BatchCheck {
        /// Each has plan= and subject=, and may have action=, cost=, key=, max_wait_ms= and force=true, with spaces between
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
    /// Each action has the limits to itself
    #[arg(long)]
    action: Option<String>,
}

#[derive(Args)]
pub struct Charge {
    #[command(flatten)]
    bucket: Bucket,
    /// From the check's answer
    #[arg(long, value_name = "TOKEN")]
    consume_token: String,
}

#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    bucket: Bucket,
    /// Tokens to spend, in place of the action's cost
    #[arg(long, allow_negative_numbers = true)]
    cost: Option<i64>,
    /// For work that is already done: pass, and spend the whole cost even into debt
    #[arg(long)]
    force: bool,
    /// Wait in line for up to this long (60000 at most), and return when the check's turn has come
    #[arg(long, value_name = "MS", allow_negative_numbers = true)]
    max_wait_ms: Option<i64>,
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
        Some(("force", force @ ("true" | "false"))) => Ok(("force".to_owned(), json!(force == "true"))),
        Some((name @ ("cost" | "max_wait_ms"), number)) => match number.parse::<i64>() {
            Ok(number) => Ok((name.to_owned(), json!(number))),
            Err(_) => Err("cost and max_wait_ms must each be a whole number"),
        },
        Some((name @ ("subject" | "action"), value)) => Ok((name.to_owned(), json!(value))),
        _ => Err(
            "write it as 'plan=ID subject=SUBJECT', with action=, cost=, key=, max_wait_ms= or force=true if need be",
        ),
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
                    &["allowed", "wait_ms", "remaining", "reset_after_seconds", "consume_token", "msg"],
                )
            }
            Self::Check(check) => check.run(session),
            Self::Peek(bucket) => session.show(api.get(&bucket.path("peek")).query(&bucket.with(json!({})))),
            Self::Refund { charge, cost } => charge.send(session, "refund", cost),
            Self::Release { charge, cost } => charge.send(session, "release", cost),
            Self::Renew(charge) => charge.send(session, "renew", None),
            Self::Activity(activity) => activity.run(session),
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

impl Charge {
    fn send(self, session: &Session, verb: &str, cost: Option<i64>) -> Result<()> {
        let body = self.bucket.with(json!({ "consume_token": self.consume_token, "cost": cost }));
        session.show(session.api.post(&self.bucket.path(verb)).json(&body))
    }
}

impl Check {
    fn run(self, Session { api, output }: &Session) -> Result<()> {
        let force = self.force.then_some(true);
        let body = self.bucket.with(json!({ "cost": self.cost, "force": force, "max_wait_ms": self.max_wait_ms }));
        let mut hard_denial = None;
        for number in 1..=self.repeat.unwrap_or(1) {
            let request = api.post(&self.bucket.path("check")).query(&[("enforce", &self.enforce)]).json(&body);
            let (status, decision) = api.exchange(self.retry.add_to(request))?;
            let field = |name| decision.text(name);
            std::thread::sleep(Duration::from_millis(field("wait_ms").parse().unwrap_or(0)));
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
