//! The verbs of `snug meter` that configure metrics and their users.

use anyhow::Result;
use clap::{Args, Subcommand};
use reqwest::Method;
use serde_json::{Map, Value, json};

use super::{MetricName, path};
use crate::api::{METRICS, segment};
use crate::verbs::{Force, Search, Session, changes, given, pair, unless_empty};

#[derive(Subcommand)]
pub enum Verb {
    /// Create a metric (needs meter:admin)
    #[command(
        after_help = "Example:\n  snug meter create-metric --name llm.tokens --window month --hard-limit 2000 --dimension model"
    )]
    CreateMetric {
        #[command(flatten)]
        name: Name,
        /// How events combine; it never changes
        #[arg(long, value_parser = ["sum", "count", "max", "latest", "unique_count"])]
        aggregation: Option<String>,
        /// For unique_count, the dimension whose values are counted
        #[arg(long, value_name = "DIMENSION")]
        unique_by: Option<String>,
        #[command(flatten)]
        fields: Fields,
    },
    /// Show a metric
    #[command(after_help = "Example:\n  snug meter get-metric --name llm.tokens")]
    GetMetric(Name),
    /// List the metrics
    #[command(after_help = "Example:\n  snug meter list-metrics -q llm")]
    ListMetrics(Search),
    /// Change a metric; what is not given stays (needs meter:admin)
    #[command(
        after_help = "Example:\n  snug meter update-metric --name llm.tokens --hard-limit 5000 --soft-limit none"
    )]
    UpdateMetric {
        #[command(flatten)]
        name: Name,
        #[command(flatten)]
        fields: Fields,
        /// Remove a field (repeatable)
        #[arg(long, value_name = "FIELD", value_parser = ["description", "unit", "dimensions", "quota", "price"])]
        clear: Vec<String>,
    },
    /// Delete a metric (needs meter:admin)
    #[command(after_help = "Example:\n  snug meter delete-metric --name llm.tokens --with-usage -f")]
    DeleteMetric {
        #[command(flatten)]
        name: Name,
        /// Even if it has usage, which is then lost
        #[arg(long)]
        with_usage: bool,
        #[command(flatten)]
        force: Force,
    },
    /// Replace a user's own limits; what is left out is inherited (needs meter:admin)
    #[command(after_help = "Example:\n  snug meter set-user --metric llm.tokens --user alice --hard-limit 9000")]
    SetUser {
        #[command(flatten)]
        user: User,
        #[command(flatten)]
        limits: Limits,
        /// The instant from which billing cycles run, in RFC 3339
        #[arg(long, value_name = "TIME")]
        billing_anchor: Option<String>,
        /// One of the quota's tiers
        #[arg(long)]
        tier: Option<String>,
    },
    /// Show a user's own limits (needs meter:admin)
    #[command(after_help = "Example:\n  snug meter get-user --metric llm.tokens --user alice")]
    GetUser(User),
    /// List the users that have limits of their own (needs meter:admin)
    #[command(after_help = "Example:\n  snug meter list-users --metric llm.tokens")]
    ListUsers {
        #[command(flatten)]
        metric: MetricName,
        #[command(flatten)]
        search: Search,
    },
    /// Return a user to the metric's limits (needs meter:admin)
    #[command(after_help = "Example:\n  snug meter delete-user --metric llm.tokens --user alice -f")]
    DeleteUser {
        #[command(flatten)]
        user: User,
        #[command(flatten)]
        force: Force,
    },
    /// Add to a user's prepaid limit (needs meter:admin)
    #[command(
        after_help = "Example:\n  snug meter grant --metric credits --user alice --units 500 --idempotency-key order-1"
    )]
    Grant {
        #[command(flatten)]
        user: User,
        /// How many to add
        #[arg(long)]
        units: String,
        /// A repeat with the same key adds nothing
        #[arg(long, value_name = "KEY")]
        idempotency_key: String,
    },
}

#[derive(Args)]
pub struct Name {
    /// The metric's name: a-z, 0-9, '.', '_' and '-'
    #[arg(long, alias = "metric")]
    name: String,
}

#[derive(Args)]
pub struct User {
    #[command(flatten)]
    metric: MetricName,
    /// The user's id
    #[arg(long, alias = "user-id")]
    user: String,
}

#[derive(Args)]
pub struct Limits {
    /// Going above it raises an alarm; `none` for no limit
    #[arg(long, value_name = "UNITS")]
    soft_limit: Option<String>,
    /// Going above it is refused; `none` for no limit
    #[arg(long, value_name = "UNITS")]
    hard_limit: Option<String>,
}

#[derive(Args)]
pub struct Fields {
    /// Free text
    #[arg(long)]
    description: Option<String>,
    /// What one unit is, such as tokens
    #[arg(long)]
    unit: Option<String>,
    /// A name by which events can be told apart (repeatable)
    #[arg(long = "dimension", value_name = "NAME")]
    dimensions: Vec<String>,
    /// When the quota's counter starts again
    #[arg(long, value_parser = ["day", "month", "billing_cycle", "prepaid"])]
    window: Option<String>,
    #[command(flatten)]
    limits: Limits,
    /// The IANA zone of the window's calendar
    #[arg(long)]
    timezone: Option<String>,
    /// Whether the quota refuses and raises alarms, or only counts
    #[arg(long, value_name = "BOOL")]
    enabled: Option<bool>,
    /// A tier's limits; the other tiers stay (repeatable)
    #[arg(long = "tier", value_name = "NAME=[SOFT/]HARD", value_parser = pair)]
    tiers: Vec<(String, String)>,
    /// A share of the hard limit that raises an alarm (repeatable)
    #[arg(long = "alert-percent", value_name = "PERCENT", value_delimiter = ',')]
    alert_percents: Vec<i64>,
    /// What one unit costs
    #[arg(long, value_name = "AMOUNT")]
    price: Option<String>,
    /// The price's currency [default: USD]
    #[arg(long)]
    currency: Option<String>,
}

impl Fields {
    /// The API replaces a quota or a price whole, so the options go on top of those in `stored`.
    fn json(self, stored: &Value) -> Value {
        let tier = |(name, limits): (String, String)| {
            let (soft, hard) = limits.split_once('/').map_or((None, &*limits), |(soft, hard)| (Some(soft), hard));
            (name, given(json!({ "soft_limit": soft, "hard_limit": hard })))
        };
        let over = |field: &str, options: Value| {
            let Value::Object(options) = given(options) else { return None };
            let kept = stored[field].as_object().cloned().unwrap_or_default();
            (!options.is_empty()).then(|| Value::Object(kept.into_iter().chain(options).collect()))
        };
        let other_tiers = stored["quota"]["tiers"].as_object().cloned().into_iter().flatten();
        let quota = json!({
            "enabled": self.enabled,
            "window": self.window,
            "soft_limit": self.limits.soft_limit,
            "hard_limit": self.limits.hard_limit,
            "timezone": self.timezone,
            "tiers": unless_empty(self.tiers).map(|tiers| Map::from_iter(other_tiers.chain(tiers.into_iter().map(tier)))),
            "alert_percents": unless_empty(self.alert_percents),
        });
        json!({
            "description": self.description,
            "unit": self.unit,
            "dimensions": unless_empty(self.dimensions),
            "quota": over("quota", quota),
            "price": over("price", json!({ "per_unit": self.price, "currency": self.currency })),
        })
    }
}

impl User {
    fn path(&self) -> String {
        self.metric.path(&format!("users/{}", segment(&self.user)))
    }
}

impl Verb {
    pub fn run(self, session: &Session) -> Result<()> {
        let api = &session.api;
        match self {
            Self::CreateMetric { name, aggregation, unique_by, fields } => {
                let mut metric = fields.json(&Value::Null);
                (metric["name"], metric["aggregation"], metric["unique_by"]) =
                    (json!(name.name), json!(aggregation), json!(unique_by));
                session.show(api.post(METRICS).json(&given(metric)))
            }
            Self::GetMetric(Name { name }) => session.show(api.get(&path(&name))),
            Self::ListMetrics(search) => {
                let columns =
                    ["name", "aggregation", "quota.window", "quota.soft_limit", "quota.hard_limit", "description"];
                session.list(api.get(METRICS).query(&search), "metrics", &columns)
            }
            Self::UpdateMetric { name: Name { name }, fields, clear } => {
                let stored = api.send(api.get(&path(&name)))?.to_exact_value();
                session.show(api.request(Method::PATCH, &path(&name)).json(&changes(fields.json(&stored), &clear)?))
            }
            Self::DeleteMetric { name: Name { name }, with_usage, force } => {
                force.confirm(&format!(
                    "Delete the metric {name:?}{}?",
                    if with_usage { " and all of its usage" } else { "" }
                ))?;
                session.show(api.request(Method::DELETE, &path(&name)).query(&[("force", with_usage)]))
            }
            Self::SetUser { user, limits: Limits { soft_limit, hard_limit }, billing_anchor, tier } => {
                let terms = json!({ "soft_limit": soft_limit, "hard_limit": hard_limit, "billing_anchor": billing_anchor, "tier": tier });
                session.show(api.request(Method::PUT, &user.path()).json(&given(terms)))
            }
            Self::GetUser(user) => session.show(api.get(&user.path())),
            Self::ListUsers { metric, search } => {
                let columns = ["user_id", "tier", "soft_limit", "hard_limit", "billing_anchor"];
                session.list(api.get(&metric.path("users")).query(&search), "users", &columns)
            }
            Self::DeleteUser { user, force } => {
                session.delete(&user.path(), &format!("the limits of {:?}", user.user), &force)
            }
            Self::Grant { user, units, idempotency_key } => {
                let grant = json!({ "user_id": user.user, "units": units, "idempotency_key": idempotency_key });
                session.show(api.post(&user.metric.path("grants")).json(&grant))
            }
        }
    }
}
