//! The verbs of `snug meter` that configure metrics.

use anyhow::{Result, ensure};
use clap::builder::PossibleValuesParser;
use clap::{Args, Subcommand};
use reqwest::Method;
use serde::Serialize;
use serde_json::{Value, json};

use super::Limits;
use super::prices::{Price, PriceOptions};
use crate::api::{METRICS, if_unchanged, metric_path, on_latest};
use crate::output::printable;
use crate::tiers;
use crate::verbs::{Force, Search, Session, changes, clearable, given, over, pair};

#[derive(Subcommand)]
pub enum Verb {
    /// Create a metric (needs meter:admin)
    #[command(after_help = "\
Examples:
  snug meter create-metric --name llm.tokens --window month --hard-limit 2000 --dimension model --price-file prices.yaml
  snug meter create-metric --name spend --source llm.tokens --measure cost --wallet --hard-limit 50")]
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
        #[command(flatten)]
        price: Price,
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
        #[command(flatten)]
        price: Price,
        /// Remove a field (repeatable)
        #[arg(long, value_name = "FIELD", value_parser = fields_to_clear())]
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
}

#[derive(Args)]
pub struct Name {
    /// The metric's name: a-z, 0-9, '.', '_' and '-'
    #[arg(long, alias = "metric")]
    name: String,
}

// These four are named as in the API, since they are the body. What serde skips, `json` adds.
#[derive(Args, Serialize)]
pub struct Fields {
    #[command(flatten)]
    #[serde(flatten)]
    clearable: Clearable,
    #[command(flatten)]
    #[serde(skip)]
    quota: Quota,
    /// Let only tokens with meter:delegate ingest, reserve and commit
    #[arg(long, value_name = "BOOL", num_args = 0..=1, default_missing_value = "true")]
    delegates_only: Option<bool>,
    #[command(flatten)]
    #[serde(skip)]
    sources: Sources,
    /// For a budget of cost: its grants are money, which pays first
    #[arg(long, value_name = "BOOL", num_args = 0..=1, default_missing_value = "true")]
    wallet: Option<bool>,
    /// Read / in a user id as a team: acme/ada also counts for acme
    #[arg(long, value_name = "BOOL", num_args = 0..=1, default_missing_value = "true")]
    nested: Option<bool>,
    /// The limits of each who is below a team's root; `none` for no limit
    #[arg(long, value_name = "[SOFT/]HARD")]
    #[serde(skip)]
    member: Option<String>,
}

#[derive(Args, Serialize)]
struct Clearable {
    /// Free text
    #[arg(long)]
    description: Option<String>,
    /// What one unit is, such as tokens
    #[arg(long)]
    unit: Option<String>,
    /// A name by which events can be told apart (repeatable)
    #[arg(long = "dimension", value_name = "NAME")]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    dimensions: Vec<String>,
    /// Drop its events at this age, and keep their sums
    #[arg(long, value_name = "DAYS")]
    retain_days: Option<i64>,
}

#[derive(Args, Serialize)]
struct Quota {
    /// When the quota's counter starts again
    #[arg(long, value_parser = ["day", "week", "month", "billing_cycle", "prepaid"])]
    window: Option<String>,
    #[command(flatten)]
    #[serde(flatten)]
    limits: Limits,
    /// The IANA zone of the window's calendar
    #[arg(long)]
    timezone: Option<String>,
    /// Whether the quota refuses and raises alarms, or only counts
    #[arg(long, value_name = "BOOL")]
    enabled: Option<bool>,
    /// A tier's limits; the other tiers stay (repeatable)
    #[arg(long = "tier", value_name = "NAME=[SOFT/]HARD", value_parser = pair)]
    #[serde(skip)]
    tiers: Vec<(String, String)>,
    /// On a tier, the limits of each who is below a team's root (repeatable)
    #[arg(long = "tier-member", value_name = "NAME=[SOFT/]HARD", value_parser = pair)]
    #[serde(skip)]
    tier_members: Vec<(String, String)>,
    /// A share of the hard limit that raises an alarm (repeatable)
    #[arg(long = "alert-percent", value_name = "PERCENT", value_delimiter = ',')]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    alert_percents: Vec<i64>,
    /// Remove a tier (repeatable)
    #[arg(long = "remove-tier", value_name = "NAME")]
    #[serde(skip)]
    removed_tiers: Vec<String>,
    /// Let a threshold fire again once a grant, a tier or a limit has raised its level
    #[arg(long, value_name = "BOOL", num_args = 0..=1, default_missing_value = "true")]
    rearm_alerts: Option<bool>,
    /// Raise the hard_limit alarm for a refused reservation too
    #[arg(long, value_name = "BOOL", num_args = 0..=1, default_missing_value = "true")]
    alert_on_reserve: Option<bool>,
    /// For a wallet: raise the credit_spent alarm at a window's first event that credit does not wholly pay
    #[arg(long, value_name = "BOOL", num_args = 0..=1, default_missing_value = "true")]
    alert_on_credit_spent: Option<bool>,
}

#[derive(Args, Serialize)]
struct Sources {
    /// Make it a budget, which counts this metric's events (repeatable)
    #[arg(long = "source", value_name = "METRIC")]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    metrics: Vec<String>,
    /// What a budget counts of each event
    #[arg(long, value_parser = ["cost", "units"])]
    measure: Option<String>,
}

impl Fields {
    /// The API replaces tiers, a price or the sources whole, so the options go on top of those in `stored`.
    fn json(&self, mut price: PriceOptions, stored: &Value) -> Result<Value> {
        let mut quota = self.quota.json(&stored["quota"])?;
        quota["member"] = json!(self.member.as_deref().map(limits));
        let is_budget = !self.sources.metrics.is_empty() || stored["sources"].is_object();
        let mut sources = json!(self.sources);
        sources["currency"] = json!(price.currency.take_if(|_| is_budget));
        let mut metric = json!(self);
        metric["quota"] = over(&Value::Null, quota);
        metric["price"] = json!(price.over(&stored["price"]));
        metric["sources"] = over(&stored["sources"], sources);
        Ok(metric)
    }
}

impl Quota {
    fn json(&self, stored: &Value) -> Result<Value> {
        let mut quota = json!(self);
        if !self.tiers.is_empty() || !self.tier_members.is_empty() || !self.removed_tiers.is_empty() {
            let mut tiers = stored["tiers"].as_object().cloned().unwrap_or_default();
            for name in &self.removed_tiers {
                ensure!(tiers.shift_remove(name).is_some(), "the metric's quota has no tier {name:?}");
            }
            for (name, text) in &self.tiers {
                let member = tiers.get(name).and_then(|tier| tier.get("member"));
                let tier = over(&given(json!({ "member": member })), limits(text));
                tiers.insert(name.clone(), tier);
            }
            for (name, text) in &self.tier_members {
                tiers.entry(name).or_insert(Value::Null)["member"] = limits(text);
            }
            quota["tiers"] = tiers.into();
        }
        Ok(quota)
    }
}

/// Reads `[SOFT/]HARD`.
fn limits(text: &str) -> Value {
    let (soft, hard) = text.split_once('/').map_or((None, text), |(soft, hard)| (Some(soft), hard));
    given(json!({ "soft_limit": soft, "hard_limit": hard }))
}

fn fields_to_clear() -> PossibleValuesParser {
    PossibleValuesParser::new(clearable::<Clearable>().into_iter().chain(["quota", "price", "sources"].map(Into::into)))
}

impl Verb {
    pub fn run(self, session: &Session) -> Result<()> {
        let api = &session.api;
        match self {
            Self::CreateMetric { name, aggregation, unique_by, fields, price } => {
                let mut metric = fields.json(price.read()?, &Value::Null)?;
                metric["name"] = json!(name.name);
                metric["aggregation"] = json!(aggregation);
                metric["unique_by"] = json!(unique_by);
                session.show(api.post(METRICS).json(&given(metric)))
            }
            Self::GetMetric(Name { name }) => session.show(api.get(&metric_path(&name))),
            Self::ListMetrics(search) => {
                let columns =
                    ["name", "aggregation", "quota.window", "quota.soft_limit", "quota.hard_limit", "description"];
                session.list(api.get(METRICS).query(&search), "metrics", &columns)
            }
            Self::UpdateMetric { name: Name { name }, fields, price, clear } => {
                let price = price.read()?;
                let warnings = on_latest(|| {
                    let stored = api.send(api.get(&metric_path(&name)))?.to_exact_value();
                    let changes = changes(fields.json(price.clone(), &stored)?, &clear)?;
                    let new_tiers =
                        changes.get("quota").and_then(|quota| quota.get("tiers").or(quota.is_null().then_some(quota)));
                    let warnings = new_tiers.map_or(Ok(Vec::new()), |tiers| tiers::removed(api, &stored, tiers))?;
                    let request = api.request(Method::PATCH, &metric_path(&name)).json(&changes);
                    session.show(if_unchanged(request, stored["etag"].as_str())).map(|()| warnings)
                })?;
                warnings.iter().for_each(|warning| eprintln!("{}", printable(&warning.to_string())));
                Ok(())
            }
            Self::DeleteMetric { name: Name { name }, with_usage, force } => {
                force.confirm(&format!(
                    "Delete the metric {name:?}{}?",
                    if with_usage { " and all of its usage" } else { "" }
                ))?;
                session.show(api.request(Method::DELETE, &metric_path(&name)).query(&[("force", with_usage)]))
            }
        }
    }
}
