//! `snug throttle`

use anyhow::{Result, bail};
use clap::{Args, Subcommand};
use reqwest::{Method, StatusCode};
use serde_json::{Map, Value, json};

use super::{Force, Limits, Retry, Search, Session, changes, given, unless_empty};
use crate::api::segment;
use crate::output::{Format, print};

const PLANS: &str = "/api/v1/throttle/plans";

#[derive(Subcommand)]
#[command(after_help = "\
Examples:
  snug throttle create-plan --id api --max 10 --window 60
  snug throttle check --plan api --subject user:42
  snug throttle stats --plan api")]
pub enum Verb {
    /// Create a plan
    #[command(
        after_help = "Example:\n  snug throttle create-plan --id api --max 10 --window 60 --action search:5 --namespace user"
    )]
    CreatePlan {
        #[command(flatten)]
        id: Id,
        #[command(flatten)]
        limits: Limits,
        #[command(flatten)]
        fields: Fields,
    },
    /// Show a plan
    #[command(after_help = "Example:\n  snug throttle get-plan --id api")]
    GetPlan(Id),
    /// List your plans
    #[command(after_help = "Example:\n  snug throttle list-plans --tag ai -q agent --sort-by id")]
    ListPlans {
        /// Only plans with this tag
        #[arg(long)]
        tag: Option<String>,
        #[command(flatten)]
        search: Search,
    },
    /// Replace some of a plan's fields
    #[command(after_help = "Example:\n  snug throttle update-plan --id api --max 20 --window 60 --clear tags")]
    UpdatePlan {
        #[command(flatten)]
        id: Id,
        /// The bucket's capacity; needs --window
        #[arg(long, value_name = "N", requires = "window")]
        max: Option<i64>,
        /// The seconds in which an empty bucket fills; needs --max
        #[arg(long, value_name = "SECONDS", requires = "max")]
        window: Option<i64>,
        #[command(flatten)]
        fields: Fields,
        /// Return a field to its default (repeatable)
        #[arg(long, value_name = "FIELD", value_parser = ["description", "actions", "subject_namespaces", "tags", "max_cost"])]
        clear: Vec<String>,
    },
    /// Delete a plan, with its buckets and counters
    #[command(after_help = "Example:\n  snug throttle delete-plan --id api -f")]
    DeletePlan {
        #[command(flatten)]
        id: Id,
        #[command(flatten)]
        force: Force,
    },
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
    /// Give a subject, or a prefix that ends in *, limits of its own
    #[command(
        after_help = "Example:\n  snug throttle set-override --plan api --subject 'org:big*' --max 500 --window 60"
    )]
    SetOverride {
        #[command(flatten)]
        pattern: Pattern,
        #[command(flatten)]
        limits: Limits,
    },
    /// List a plan's overrides
    #[command(after_help = "Example:\n  snug throttle list-overrides --plan api")]
    ListOverrides {
        #[command(flatten)]
        plan: PlanId,
        #[command(flatten)]
        search: Search,
    },
    /// Delete an override
    #[command(after_help = "Example:\n  snug throttle delete-override --plan api --subject 'org:big*' -f")]
    DeleteOverride {
        #[command(flatten)]
        pattern: Pattern,
        #[command(flatten)]
        force: Force,
    },
}

#[derive(Args)]
pub struct Id {
    /// The plan's id: lowercase letters, digits and hyphens
    #[arg(long, alias = "plan")]
    id: String,
}

#[derive(Args)]
pub struct PlanId {
    /// The plan's id
    #[arg(long, alias = "id")]
    plan: String,
}

#[derive(Args)]
pub struct Fields {
    /// Free text, which list-plans can search
    #[arg(long)]
    description: Option<String>,
    /// An action and its cost (repeatable)
    #[arg(long = "action", value_name = "NAME:COST", value_parser = action)]
    actions: Vec<(String, Value)>,
    /// Accept only subjects that start with NAMESPACE: (repeatable)
    #[arg(long = "namespace", value_name = "NAMESPACE")]
    namespaces: Vec<String>,
    /// A label to list plans by (repeatable)
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// Whether a denial is a 200 (soft, the default) or a 429 (hard)
    #[arg(long, alias = "enforce", value_parser = ["soft", "hard"])]
    enforcement: Option<String>,
    /// Which rate-limit headers a check returns
    #[arg(long, value_parser = ["both", "standard", "legacy", "structured"])]
    headers_mode: Option<String>,
    /// How long a check can be refunded
    #[arg(long, value_name = "SECONDS")]
    refund_window: Option<i64>,
    /// The highest cost of a check
    #[arg(long, value_name = "N")]
    max_cost: Option<i64>,
    /// Refuse an action that is not in the catalog
    #[arg(long, value_name = "BOOL", num_args = 0..=1, default_missing_value = "true")]
    strict_actions: Option<bool>,
    /// Count as usual, but deny nothing
    #[arg(long, value_name = "BOOL", num_args = 0..=1, default_missing_value = "true")]
    shadow: Option<bool>,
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

fn action(text: &str) -> Result<(String, Value), &'static str> {
    let (name, cost) = text
        .rsplit_once(':')
        .and_then(|(name, cost)| Some((name, cost.parse::<i64>().ok()?)))
        .ok_or("write it as NAME:COST, such as search:5")?;
    Ok((name.to_owned(), json!({ "cost": cost })))
}

#[derive(Args)]
pub struct Pattern {
    #[command(flatten)]
    plan: PlanId,
    /// A subject, or a prefix that ends in *
    #[arg(long)]
    subject: String,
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

fn overrides(PlanId { plan }: &PlanId) -> String {
    format!("{}/overrides", path(plan))
}

fn path(id: &str) -> String {
    format!("{PLANS}/{}", segment(id))
}

impl Verb {
    pub fn run(self, session: &Session) -> Result<()> {
        let api = &session.api;
        match self {
            Self::CreatePlan { id, limits, fields } => {
                let mut plan = given(fields.json(json!(limits)));
                plan["id"] = id.id.into();
                session.show(api.post(PLANS).json(&plan))
            }
            Self::GetPlan(id) => session.show(api.get(&path(&id.id))),
            Self::ListPlans { tag, search } => {
                let columns =
                    ["id", "limits.max_requests", "limits.window_seconds", "enforcement", "tags", "description"];
                session.list(api.get(PLANS).query(&search).query(&[("tag", tag)]), "plans", &columns)
            }
            Self::UpdatePlan { id, max, window, fields, clear } => {
                let limits = max.map(|max| json!({ "max_requests": max, "window_seconds": window }));
                session
                    .show(api.request(Method::PATCH, &path(&id.id)).json(&changes(fields.json(limits.into()), &clear)?))
            }
            Self::DeletePlan { id: Id { id }, force } => {
                session.delete(&path(&id), &format!("plan {id:?}, with its buckets and counters"), &force)
            }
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
            Self::SetOverride { pattern, limits } => session.show(
                api.request(Method::PUT, &overrides(&pattern.plan))
                    .json(&json!({ "subject": pattern.subject, "limits": limits })),
            ),
            Self::ListOverrides { plan, search } => session.list(
                api.get(&overrides(&plan)).query(&search),
                "overrides",
                &["subject", "limits.max_requests", "limits.window_seconds"],
            ),
            Self::DeleteOverride { pattern: Pattern { plan, subject }, force } => session.delete(
                &format!("{}?subject={}", overrides(&plan), segment(&subject)),
                &format!("the override for {subject:?}"),
                &force,
            ),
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

impl Fields {
    fn json(self, limits: Value) -> Value {
        json!({
            "description": self.description,
            "limits": limits,
            "actions": unless_empty(self.actions).map(Map::from_iter),
            "subject_namespaces": unless_empty(self.namespaces),
            "tags": unless_empty(self.tags),
            "enforcement": self.enforcement,
            "headers_mode": self.headers_mode,
            "refund_window_seconds": self.refund_window,
            "max_cost": self.max_cost,
            "strict_actions": self.strict_actions,
            "shadow": self.shadow,
        })
    }
}

impl Bucket {
    fn path(&self, verb: &str) -> String {
        format!("{}/{verb}", path(&self.plan.plan))
    }

    fn with(&self, mut body: Value) -> Value {
        (body["subject"], body["action"]) = (json!(self.subject), json!(self.action));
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
                    let (remaining, limit, seconds) =
                        (field("remaining"), field("limit"), field("reset_after_seconds"));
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
