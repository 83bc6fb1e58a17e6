//! The verbs that define plans and their overrides.

use anyhow::Result;
use clap::{Args, Subcommand};
use reqwest::Method;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::{PlanId, path};
use crate::api::{PLANS, escaped};
use crate::verbs::{Force, Limits, Search, Session, changes, given};

#[derive(Subcommand)]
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

// Named as in the API, since they are the body.
#[derive(Args, Serialize)]
pub struct Fields {
    /// Free text, which list-plans can search
    #[arg(long)]
    description: Option<String>,
    /// An action and its cost (repeatable)
    #[arg(long = "action", value_name = "NAME:COST", value_parser = action)]
    #[serde(skip_serializing_if = "Vec::is_empty", serialize_with = "as_object")]
    actions: Vec<(String, Value)>,
    /// Accept only subjects that start with NAMESPACE: (repeatable)
    #[arg(long = "namespace", value_name = "NAMESPACE")]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    subject_namespaces: Vec<String>,
    /// A label to list plans by (repeatable)
    #[arg(long = "tag", value_name = "TAG")]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tags: Vec<String>,
    /// Whether a denial is a 200 (soft, the default) or a 429 (hard)
    #[arg(long, alias = "enforce", value_parser = ["soft", "hard"])]
    enforcement: Option<String>,
    /// Which rate-limit headers a check returns
    #[arg(long, value_parser = ["both", "standard", "legacy", "structured"])]
    headers_mode: Option<String>,
    /// How long a check can be refunded
    #[arg(long = "refund-window", value_name = "SECONDS")]
    refund_window_seconds: Option<i64>,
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

impl Fields {
    fn json(&self, limits: Value) -> Value {
        let mut body = json!(self);
        body["limits"] = limits;
        body
    }
}

fn as_object<S: Serializer>(entries: &[(String, Value)], to: S) -> Result<S::Ok, S::Error> {
    to.collect_map(entries.iter().cloned())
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

fn overrides(PlanId { plan }: &PlanId) -> String {
    format!("{}/overrides", path(plan))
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
                &format!("{}?subject={}", overrides(&plan), escaped(&subject)),
                &format!("the override for {subject:?}"),
                &force,
            ),
        }
    }
}
