//! The verbs that call the REST API, and what they share.

pub mod admission;
pub mod audit;
pub mod key;
pub mod meter;
pub mod rate_limit;
pub mod throttle;

use std::io::{IsTerminal, stdin};

use anyhow::{Result, ensure};
use clap::builder::Str;
use jiff::Timestamp;
use reqwest::Method;
use reqwest::blocking::RequestBuilder;
use serde::Serialize;
use serde_json::Value;

use crate::api::Api;
use crate::output::Output;
use crate::pair::pair;

pub struct Session {
    pub api: Api,
    pub output: Output,
}

impl Session {
    /// Sends a request, and prints its answer.
    pub fn show(&self, request: RequestBuilder) -> Result<()> {
        self.output.record(&self.api.send(request)?)
    }

    fn list(&self, request: RequestBuilder, things: &str, columns: &[&str]) -> Result<()> {
        self.output.list(&self.api.send(request)?, things, columns)
    }

    fn delete(&self, path: &str, what: &str, force: &Force) -> Result<()> {
        force.confirm(&format!("Delete {what}?"))?;
        self.show(self.api.request(Method::DELETE, path))
    }
}

/// A mistake in the command line that the parser cannot see. The exit status is 2.
#[derive(Debug)]
pub struct WrongCall(pub String);

impl std::fmt::Display for WrongCall {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for WrongCall {}

#[derive(clap::Args)]
pub struct Force {
    /// Do not ask first
    #[arg(long, short)]
    force: bool,
}

impl Force {
    fn confirm(&self, question: &str) -> Result<()> {
        if self.force {
            return Ok(());
        }
        ensure!(
            stdin().is_terminal(),
            WrongCall(format!("{question} There is no terminal to ask on, so pass -f to confirm"))
        );
        ask(question)
    }
}

/// Fails unless the user at the terminal says yes.
pub fn ask(question: &str) -> Result<()> {
    eprint!("{question} [y/N] ");
    let mut answer = String::new();
    stdin().read_line(&mut answer)?;
    ensure!(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"), "cancelled; nothing was changed");
    Ok(())
}

#[derive(clap::Args, Serialize)]
pub struct Paging {
    /// The page to show, from 1
    #[arg(long)]
    page: Option<i64>,
    /// Entries on a page, up to 100 [default: 20]
    #[arg(long)]
    page_size: Option<i64>,
}

#[derive(clap::Args, Serialize)]
pub struct Cursor {
    /// Entries on a page
    #[arg(long)]
    page_size: Option<i64>,
    /// The next_cursor of the page before
    #[arg(long)]
    cursor: Option<String>,
}

#[derive(clap::Args, Serialize)]
pub struct TimeRange {
    /// A date or an RFC 3339 time, included
    #[arg(long)]
    from: Option<String>,
    /// A date or an RFC 3339 time, excluded
    #[arg(long)]
    to: Option<String>,
    /// The IANA zone of those dates [default: UTC]
    #[arg(long)]
    timezone: Option<String>,
}

#[derive(clap::Args, Serialize)]
pub struct Search {
    /// Words that must all occur
    #[arg(short, long = "query", value_name = "WORDS")]
    q: Option<String>,
    /// The field to sort by
    #[arg(long, value_name = "FIELD")]
    sort_by: Option<String>,
    /// The direction to sort in
    #[arg(long, value_parser = ["asc", "desc"])]
    sort_order: Option<String>,
    #[command(flatten)]
    #[serde(flatten)]
    paging: Paging,
}

#[derive(clap::Args, Serialize)]
pub struct Limits {
    /// How many the limit allows
    #[arg(long = "max", value_name = "N")]
    max_requests: i64,
    /// In how many seconds
    #[arg(long = "window", value_name = "SECONDS")]
    window_seconds: i64,
}

#[derive(clap::Args)]
pub struct Retry {
    /// A repeat with the same key gets the first answer, and spends nothing
    #[arg(long, value_name = "KEY")]
    idempotency_key: Option<String>,
}

impl Retry {
    fn add_to(&self, request: RequestBuilder) -> RequestBuilder {
        match &self.idempotency_key {
            Some(key) => request.header("idempotency-key", key),
            None => request,
        }
    }
}

/// Reads an option's time.
fn instant(text: &str) -> Result<Timestamp, &'static str> {
    let midnight = |_| format!("{text}T00:00:00Z").parse();
    text.parse().or_else(midnight).map_err(|_| "write an RFC 3339 time, or a date for its midnight in UTC")
}

/// Leaves out the options that were not given.
fn given(mut body: Value) -> Value {
    if let Some(fields) = body.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    body
}

/// `kept` with the options that were given on top, or null if none was.
fn over(kept: &Value, options: Value) -> Value {
    match given(options) {
        Value::Object(options) if !options.is_empty() => {
            kept.as_object().cloned().into_iter().flatten().chain(options).collect()
        }
        _ => Value::Null,
    }
}

/// A map with some of its entries removed and others set, or null if none is. `noun` is what an entry is.
fn edited(stored: &Value, noun: &str, removed: &[String], set: Vec<(String, Value)>) -> Result<Value> {
    if removed.is_empty() && set.is_empty() {
        return Ok(Value::Null);
    }
    let mut entries = stored.as_object().cloned().unwrap_or_default();
    for name in removed {
        ensure!(entries.shift_remove(name).is_some(), "there is no {noun} {name:?} to remove");
    }
    entries.extend(set);
    Ok(entries.into())
}

/// The body of an update: the options that were given, and `null` for each field to clear.
fn changes(body: Value, cleared: &[String]) -> Result<Value> {
    let mut body = given(body);
    for field in cleared {
        ensure!(body.get(field).is_none(), WrongCall(format!("{field} cannot be both set and cleared")));
        body[field] = Value::Null;
    }
    ensure!(body != serde_json::json!({}), WrongCall("nothing to change; --help lists the options".into()));
    Ok(body)
}

/// The fields of `A` that `--clear` can name: all but flags and choices, whose options can name their defaults.
fn clearable<A: clap::Args>() -> Vec<Str> {
    let options = A::augment_args(clap::Command::default());
    let open_ended = options.get_arguments().filter(|option| option.get_possible_values().is_empty());
    open_ended.map(|option| option.get_id().clone().into()).collect()
}

fn unless_empty<T>(items: Vec<T>) -> Option<Vec<T>> {
    Some(items).filter(|items| !items.is_empty())
}
