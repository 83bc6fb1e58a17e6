//! The verbs of `snug meter` that ask for room, hold it and settle it.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, Subcommand};
use serde_json::{Value, json};

use super::{Account, Details, Dimensions, MetricName};
use crate::verbs::{Retry, Session, given, pair, unless_empty};
use crate::yaml::Document;

#[derive(Subcommand)]
pub enum Verb {
    /// Ask whether some units would fit every limit
    #[command(after_help = "Example:\n  snug meter check --metric llm.tokens --planned-units 5000")]
    Check {
        #[command(flatten)]
        account: Account,
        /// [default: 0]
        #[arg(long, value_name = "UNITS", allow_negative_numbers = true)]
        planned_units: Option<String>,
        #[command(flatten)]
        dimensions: Dimensions,
    },
    /// Hold units against every limit
    #[command(after_help = "\
Examples:
  snug meter reserve --metric llm.tokens --units 800
  snug meter reserve --metric spend --event 'llm.tokens 900 kind=input' --event 'llm.tokens 4000 kind=output'")]
    Reserve {
        #[command(flatten)]
        account: Account,
        /// The worst case
        #[arg(long, allow_negative_numbers = true, required_unless_present = "Events", conflicts_with = "Events")]
        units: Option<String>,
        #[command(flatten)]
        dimensions: Dimensions,
        #[command(flatten)]
        events: Events,
        /// When the units come back if there is no commit
        #[arg(long, alias = "ttl", value_name = "SECONDS")]
        ttl_seconds: Option<i64>,
        #[command(flatten)]
        retry: Retry,
    },
    /// Settle a reservation
    #[command(after_help = "\
Examples:
  snug meter commit --metric llm.tokens --reservation-id \"$ID\" --actual-units 500
  snug meter commit --metric spend --reservation-id \"$ID\" --events-file used.yaml")]
    Commit {
        #[command(flatten)]
        metric: MetricName,
        /// From the answer to reserve
        #[arg(long, value_name = "ID")]
        reservation_id: String,
        /// What was used; 0 releases it all
        #[arg(long, value_name = "UNITS", allow_negative_numbers = true)]
        #[arg(required_unless_present = "Events", conflicts_with = "Events")]
        actual_units: Option<String>,
        /// Also record it as an event, so that it reaches reports
        #[arg(long)]
        record_usage: bool,
        #[command(flatten)]
        details: Details,
        #[command(flatten)]
        events: Events,
        #[command(flatten)]
        retry: Retry,
    },
}

#[derive(Args)]
#[group(multiple = false)]
pub struct Events {
    /// In place of units: an event on the metric or one of its sources (repeatable)
    #[arg(long = "event", value_name = "METRIC [UNITS] [NAME=VALUE]...", value_parser = event)]
    events: Vec<Value>,
    /// The same, as a YAML or JSON list of {metric, units, dimensions}; - is standard input
    #[arg(long, value_name = "PATH")]
    events_file: Option<PathBuf>,
}

impl Verb {
    pub fn run(self, Session { api, output }: &Session) -> Result<()> {
        let request = match self {
            Self::Check { account, planned_units, dimensions } => {
                account.post(api, "check", json!({ "planned_units": planned_units, "dimensions": dimensions.json() }))
            }
            Self::Reserve { account, units, dimensions, events, ttl_seconds, retry } => {
                let hold = json!({
                    "units": units,
                    "dimensions": dimensions.json(),
                    "events": events.json()?,
                    "ttl_seconds": ttl_seconds,
                });
                retry.add_to(account.post(api, "reserve", hold))
            }
            Self::Commit { metric, reservation_id, actual_units, record_usage, details, events, retry } => {
                let commit = json!({
                    "reservation_id": reservation_id,
                    "actual_units": actual_units,
                    "record_usage": record_usage,
                    "events": events.json()?,
                });
                retry.add_to(api.post(&metric.path("commit")).json(&details.added_to(commit)))
            }
        };
        output.json_by_default().record(&api.send(request)?)
    }
}

impl Events {
    pub fn json(self) -> Result<Option<Value>> {
        let Some(path) = self.events_file else { return Ok(unless_empty(self.events).map(Value::from)) };
        let file = Document::read(&path)?;
        let has_events = file.value.as_array().is_some_and(|events| !events.is_empty());
        ensure!(has_events, file.error(&[], "the file must be a list of events, each with a metric and units"));
        Ok(Some(file.value))
    }
}

fn event(text: &str) -> Result<Value, &'static str> {
    let words = shlex::split(text).ok_or("a quote is not closed")?;
    let mut words = words.iter().peekable();
    let mut next_plain = || words.next_if(|word| !word.contains('='));
    let metric = next_plain().ok_or("write the metric first, as in 'llm.tokens 900 model=large'")?;
    let units = next_plain();
    let dimensions = words.map(|word| pair(word)).collect::<Result<Value, _>>()?;
    Ok(given(json!({ "metric": metric, "units": units, "dimensions": dimensions })))
}
