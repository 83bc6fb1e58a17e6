//! The verbs that define plans.

use anyhow::{Context, Result};
use clap::builder::PossibleValuesParser;
use clap::{Args, Subcommand};
use reqwest::Method;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::limits::{self, Extra, Kind, Tiers};
use super::path;
use crate::api::{PLANS, if_unchanged, on_latest};
use crate::verbs::{Force, Limits, Search, Session, changes, clearable, given, unless_empty};

#[derive(Subcommand)]
pub enum Verb {
    /// Create a plan
    #[command(
        after_help = "Examples:\n  snug throttle create-plan --id api --max 10 --window 60 --action search:5 --namespace user\n  \
                      snug throttle create-plan --id trial --algorithm fixed_window --max 3 --window 86400 --timezone Europe/Paris"
    )]
    CreatePlan {
        #[command(flatten)]
        id: Id,
        #[command(flatten)]
        limits: Limits,
        #[command(flatten)]
        kind: Kind,
        #[command(flatten)]
        extra: Extra,
        #[command(flatten)]
        tiers: Tiers,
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
    /// Change some of a plan's fields; --tier replaces only the tiers that it names
    #[command(after_help = "Example:\n  snug throttle update-plan --id api --max 20 --window 60 --clear tags")]
    UpdatePlan(Update),
    /// Delete a plan, with its buckets and counters
    #[command(after_help = "Example:\n  snug throttle delete-plan --id api -f")]
    DeletePlan {
        #[command(flatten)]
        id: Id,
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
pub struct Update {
    #[command(flatten)]
    id: Id,
    /// How many the first limit allows; needs --window
    #[arg(long, value_name = "N", requires = "window")]
    max: Option<i64>,
    /// In how many seconds; needs --max
    #[arg(long, value_name = "SECONDS", requires = "max")]
    window: Option<i64>,
    #[command(flatten)]
    kind: Kind,
    #[command(flatten)]
    extra: Extra,
    #[command(flatten)]
    tiers: Tiers,
    /// Remove a tier that no override is on (repeatable)
    #[arg(long, value_name = "TIER")]
    remove_tier: Vec<String>,
    #[command(flatten)]
    fields: Fields,
    /// Return a field to its default (repeatable)
    #[arg(long, value_name = "FIELD", value_parser = fields_to_clear())]
    clear: Vec<String>,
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
    /// Follow subscriptions: a subject less this prefix, which may be '', is a customer (needs meter:delegate)
    #[arg(long, value_name = "PREFIX")]
    customer_prefix: Option<String>,
}

impl Fields {
    fn json(&self, Extra { extra_limits }: &Extra) -> Value {
        let mut body = json!(self);
        body["extra_limits"] = json!(unless_empty(extra_limits.clone()));
        body
    }
}

fn fields_to_clear() -> PossibleValuesParser {
    // Its default is a setting of the server's.
    let own = clearable::<Fields>().into_iter().filter(|field| field != "refund_window_seconds");
    let others = ["extra_limits", "tiers"].into_iter().chain(limits::CLEARABLE);
    PossibleValuesParser::new(own.chain(others.map(Into::into)))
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

impl Verb {
    pub fn run(self, session: &Session) -> Result<()> {
        let api = &session.api;
        match self {
            Self::CreatePlan { id, limits, kind, extra, tiers, fields } => {
                let mut plan = given(fields.json(&extra));
                plan["limits"] = kind.over(json!(limits));
                if tiers.is_given() {
                    plan["tiers"] = tiers.over(Value::Null).into();
                }
                plan["id"] = id.id.into();
                session.show(api.post(PLANS).json(&plan))
            }
            Self::GetPlan(id) => session.show(api.get(&path(&id.id))),
            Self::ListPlans { tag, search } => {
                let columns =
                    ["id", "limits.max_requests", "limits.window_seconds", "enforcement", "tags", "description"];
                session.list(api.get(PLANS).query(&search).query(&[("tag", tag)]), "plans", &columns)
            }
            Self::UpdatePlan(update) => on_latest(|| update.run(session)),
            Self::DeletePlan { id: Id { id }, force } => {
                session.delete(&path(&id), &format!("plan {id:?}, with its buckets and counters"), &force)
            }
        }
    }
}

impl Update {
    fn run(&self, session: &Session) -> Result<()> {
        let api = &session.api;
        let path = path(&self.id.id);
        let (of_limit, of_plan): (Vec<_>, Vec<_>) =
            self.clear.iter().cloned().partition(|field| limits::CLEARABLE.contains(&field.as_str()));
        let changes_limit = self.max.is_some() || self.kind.is_given() || !of_limit.is_empty();
        let changes_tiers = self.tiers.is_given() || !self.remove_tier.is_empty();
        // The API replaces a field whole, so what these options leave alone is read first.
        let mut stored = Value::Null;
        let mut request = api.request(Method::PATCH, &path);
        if changes_limit || changes_tiers {
            stored = api.send(api.get(&path))?.to_exact_value();
            request = if_unchanged(request, stored["etag"].as_str());
        }
        let mut body = self.fields.json(&self.extra);
        if changes_limit {
            let mut limit = stored["limits"].take();
            of_limit.iter().for_each(|field| limit[field] = Value::Null);
            if let (Some(max), Some(window)) = (self.max, self.window) {
                limit["max_requests"] = max.into();
                limit["window_seconds"] = window.into();
            }
            body["limits"] = given(self.kind.over(limit));
        }
        if changes_tiers {
            let mut tiers = self.tiers.over(stored["tiers"].take());
            for name in &self.remove_tier {
                tiers.shift_remove(name).with_context(|| format!("the plan has no tier {name:?}"))?;
            }
            body["tiers"] = tiers.into();
        }
        session.show(request.json(&changes(body, &of_plan)?))
    }
}
