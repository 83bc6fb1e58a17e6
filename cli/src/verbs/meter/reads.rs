//! The verbs of `snug meter` that read usage.

use std::io::Write;

use anyhow::Result;
use clap::{Args, Subcommand};
use jiff::{Timestamp, tz::TimeZone};
use serde::Serialize;

use super::MetricName;
use crate::json::Json;
use crate::output::{Format, print, table};
use crate::verbs::{Paging, Session};

#[derive(Subcommand)]
pub enum Verb {
    /// Show usage over time
    #[command(
        after_help = "Example:\n  snug meter usage --metric llm.tokens --from 2026-08-01 --to 2026-09-01 --group-by model"
    )]
    Usage {
        #[command(flatten)]
        metric: MetricName,
        #[command(flatten)]
        range: Range,
        /// The size of a bucket
        #[arg(long, default_value = "day", value_parser = ["hour", "day", "month"])]
        granularity: String,
        /// A dimension, or user
        #[arg(long, value_name = "NAME")]
        group_by: Option<String>,
        /// Only this many groups, with the others summed
        #[arg(long, requires = "group_by")]
        limit: Option<i64>,
    },
    /// Rank users, or a dimension's values, by usage
    #[command(after_help = "Example:\n  snug meter top --metric llm.tokens --by model --all-users")]
    Top {
        #[command(flatten)]
        metric: MetricName,
        #[command(flatten)]
        range: Range,
        /// A dimension, or user, which implies --all-users
        #[arg(long, value_name = "NAME", default_value = "user")]
        by: String,
        /// How many to show
        #[arg(long, default_value = "10")]
        limit: String,
    },
    /// Show usage and its price, by user and metric
    #[command(
        alias = "reports",
        after_help = "Example:\n  snug meter report --all-users --from 2026-08-01 --to 2026-09-01 --format csv"
    )]
    Report {
        #[command(flatten)]
        range: Range,
        /// Only this metric
        #[arg(long)]
        metric: Option<String>,
        /// Print CSV in place of the usual output
        #[arg(long, value_parser = ["json", "csv"])]
        format: Option<String>,
        /// Whether CSV puts a ' before an id that a spreadsheet would run [default: true]
        #[arg(long, value_name = "BOOL")]
        escape: Option<bool>,
    },
    /// List alarms, newest first
    #[command(after_help = "Example:\n  snug meter alarms --metric llm.tokens --all-users")]
    Alarms {
        #[command(flatten)]
        metric: MetricName,
        #[command(flatten)]
        whose: Whose,
        #[command(flatten)]
        paging: Paging,
        /// The next_cursor of the page before, in place of --page
        #[arg(long, conflicts_with = "page")]
        cursor: Option<String>,
    },
}

#[derive(Args, Serialize)]
pub struct Whose {
    /// Another user (needs meter:delegate)
    #[arg(long = "user", alias = "user-id")]
    user_id: Option<String>,
    /// Everyone (needs meter:delegate)
    #[arg(long, conflicts_with = "user_id")]
    all_users: bool,
}

#[derive(Args, Serialize)]
pub struct Range {
    /// A date or an RFC 3339 time, included [default: 30 days ago]
    #[arg(long)]
    from: Option<String>,
    /// A date or an RFC 3339 time, excluded [default: no end]
    #[arg(long)]
    to: Option<String>,
    /// The IANA zone of dates and buckets
    #[arg(long, default_value = "UTC")]
    timezone: String,
    #[command(flatten)]
    #[serde(flatten)]
    whose: Whose,
}

impl Whose {
    pub fn is_one_user(&self) -> bool {
        !self.all_users
    }
}

impl Verb {
    pub fn run(self, session: &Session) -> Result<()> {
        let Session { api, output } = session;
        match self {
            Self::Usage { metric, range, granularity, group_by, limit } => {
                let request = api
                    .get(&metric.path("usage"))
                    .query(&range)
                    .query(&[("granularity", Some(&granularity)), ("group_by", group_by.as_ref())])
                    .query(&[("limit", limit)]);
                let usage = api.send(request)?;
                if output.format == Format::Json {
                    return output.record(&usage);
                }
                let zone = TimeZone::get(&range.timezone)?;
                let format = [("hour", "%F %H:%M"), ("month", "%Y-%m")]
                    .into_iter()
                    .find(|(name, _)| *name == granularity)
                    .map_or("%F", |pair| pair.1);
                let label = |bucket: &Json| match bucket.text("start").parse::<Timestamp>() {
                    Ok(start) => start.to_zoned_datetime(zone.clone()).strftime(format).to_string(),
                    Err(_) => bucket.text("start"),
                };
                bars(usage.items("buckets"), label, "value")?;
                if !usage.items("groups").is_empty() {
                    print("")?;
                    bars(usage.items("groups"), key, "total")?;
                }
                print(format!("\nTotal: {}", figure(&usage, "total")))
            }
            Self::Top { metric, range, by, limit } => {
                let top =
                    api.send(api.get(&metric.path("top")).query(&range).query(&[("by", by), ("limit", limit)]))?;
                if output.format == Format::Json {
                    output.record(&top)
                } else {
                    bars(top.items("entries"), key, "value")
                }
            }
            Self::Report { range, metric, format, escape } => {
                let request =
                    api.get("/api/v1/meter/reports").query(&range).query(&[("metric", &metric), ("format", &format)]);
                let request = request.query(&[("escape", escape)]);
                match format.as_deref() {
                    Some("csv") => Ok(std::io::stdout().write_all(&api.download(request)?.bytes)?),
                    Some(_) => output.json_by_default().record(&api.send(request)?),
                    None => session.list(request, "rows", &["user_id", "metric", "units", "amount", "currency"]),
                }
            }
            Self::Alarms { metric, whose, paging, cursor } => {
                let alarms = api
                    .send(api.get(&metric.path("alarms")).query(&whose).query(&paging).query(&[("cursor", cursor)]))?;
                output.json_by_default().list(
                    &alarms,
                    "alarms",
                    &["triggered_at", "scope", "threshold", "usage", "limit"],
                )
            }
        }
    }
}

fn key(item: &Json) -> String {
    Some(item.text("key")).filter(|key| !key.is_empty()).unwrap_or_else(|| "(none)".into())
}

fn figure(item: &Json, field: &str) -> String {
    let text = item.text(field);
    text.strip_suffix(".0").unwrap_or(&text).to_owned()
}

/// Each item's label and exact figure, and a bar in proportion to the largest.
fn bars(items: &[Json], label: impl Fn(&Json) -> String, field: &str) -> Result<()> {
    if items.is_empty() {
        return print("No usage in this range.");
    }
    let size = |item: &Json| item.text(field).parse::<f64>().unwrap_or_default();
    let largest = items.iter().map(size).fold(f64::MIN_POSITIVE, f64::max);
    let width = items.iter().map(|item| figure(item, field).len()).max().unwrap_or_default();
    let row = |item: &Json| {
        let eighths = (size(item) / largest * 320.0).ceil() as usize;
        let bar = "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8];
        vec![label(item), format!("{:>width$}", figure(item, field)), bar]
    };
    print(table(None, items.iter().map(row)))
}
