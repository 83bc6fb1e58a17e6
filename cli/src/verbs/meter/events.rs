//! `snug meter events`: a page of events, or all of them in a form that `ingest --file` reads back.

use std::io::{BufWriter, Write, stdout};

use anyhow::Result;
use clap::{Args, ValueEnum};
use serde::Serialize;

use super::MetricName;
use super::reads::Range;
use crate::api::{Api, metric_path};
use crate::import::EXPORTED;
use crate::json::Json;
use crate::verbs::Session;

const LARGEST_PAGE: i64 = 1000;

/// List events, newest first
#[derive(Args)]
#[command(after_help = "\
Examples:
  snug meter events --metric llm.tokens --user alice
  snug meter events --metric llm.tokens --all-users --from 2026-08-01 --all --format csv > august.csv")]
pub struct Events {
    #[command(flatten)]
    metric: MetricName,
    #[command(flatten)]
    query: Query,
    /// Print every page of the range, as JSON Lines unless --format says otherwise
    #[arg(long)]
    all: bool,
    /// Print a file that `ingest --file` reads, in place of the usual output
    #[arg(long)]
    format: Option<Format>,
}

#[derive(Args, Serialize)]
struct Query {
    #[command(flatten)]
    #[serde(flatten)]
    range: Range,
    /// Only events with this key, of any age
    #[arg(long, value_name = "KEY")]
    idempotency_key: Option<String>,
    /// Events on a page, up to 1,000 [default: 20]
    #[arg(long)]
    page_size: Option<i64>,
    /// The next_cursor of the page before
    #[arg(long)]
    cursor: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Csv,
    Jsonl,
}

impl Events {
    pub fn run(self, Session { api, output }: &Session) -> Result<()> {
        match self.format.or(self.all.then_some(Format::Jsonl)) {
            Some(Format::Csv) => self.print_csv(api),
            Some(Format::Jsonl) => self.print_lines(api),
            None => {
                let columns = ["timestamp", "user_id", "idempotency_key", "units", "dimensions", "voided"];
                output.list(&self.page(api)?, "events", &columns)
            }
        }
    }

    fn page(&self, api: &Api) -> Result<Json> {
        api.send_patiently(|| api.get(&self.metric.path("events")).query(&self.query))
    }

    fn each(mut self, api: &Api, mut visit: impl FnMut(&Json) -> Result<()>) -> Result<()> {
        if self.all {
            self.query.page_size.get_or_insert(LARGEST_PAGE);
        }
        loop {
            let page = self.page(api)?;
            page.items("events").iter().try_for_each(&mut visit)?;
            let cursor = page.text("next_cursor");
            if cursor.is_empty() {
                return Ok(());
            }
            if !self.all {
                eprintln!("there are more events, which --all prints too");
                return Ok(());
            }
            self.query.cursor = Some(cursor);
        }
    }

    fn print_lines(self, api: &Api) -> Result<()> {
        let mut file = BufWriter::new(stdout());
        self.each(api, |event| Ok(writeln!(file, "{}", serde_json::to_string(event)?)?))?;
        Ok(file.flush()?)
    }

    fn print_csv(self, api: &Api) -> Result<()> {
        let metric = api.send_patiently(|| api.get(&metric_path(&self.metric.metric)))?;
        let dimensions: Vec<_> = metric.items("dimensions").iter().map(Json::to_string).collect();
        let mut file = csv::Writer::from_writer(stdout());
        let header =
            EXPORTED.map(String::from).into_iter().chain(dimensions.iter().map(|name| format!("dimensions.{name}")));
        file.write_record(header).map_err(unwrapped)?;
        self.each(api, |event| {
            // A dimension's name can hold a dot, so it is no path.
            let value = |name: &String| match event.get("dimensions") {
                Some(Json::Object(values)) => values.get(name).map(Json::to_string).unwrap_or_default(),
                _ => String::new(),
            };
            let cells = EXPORTED.iter().map(|field| event.text(field)).chain(dimensions.iter().map(value));
            file.write_record(cells.map(escape_formula)).map_err(unwrapped)
        })?;
        Ok(file.flush()?)
    }
}

/// Keeps a spreadsheet from running text as a formula. Text that starts with the mark gets one too, so that reading
/// the file back can always take one off.
fn escape_formula(text: String) -> String {
    if text.starts_with('\'') || text.trim_start().starts_with(['=', '+', '-', '@']) {
        format!("'{text}")
    } else {
        text
    }
}

/// So that a reader that has seen enough is recognised.
fn unwrapped(error: csv::Error) -> anyhow::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error.into(),
        other => anyhow::anyhow!("cannot write CSV: {other:?}"),
    }
}
