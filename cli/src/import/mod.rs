//! `snug meter ingest --file`: streams a file to the meter in batches.

mod events;
mod rows;
mod values;

use std::collections::HashMap;
use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use indicatif::{ProgressBar, ProgressStyle};
use jiff::tz::TimeZone;
use serde_json::{Value, json};

use self::events::{Mapper, Shape};
use self::rows::{Cells, Sink};
use crate::api::{Api, EVENTS, METRICS, is_refusal, segment};
use crate::output::printable;
use crate::pair::pair;

const BATCH_EVENTS: usize = 1000;
/// With one more row of the largest size, a batch still fits in a request.
const BATCH_BYTES: usize = 1 << 20;

#[derive(clap::Args)]
#[command(next_help_heading = "Reading a file")]
pub struct FileOptions {
    /// Take a field or dimension from a column with another name (repeatable)
    #[arg(long = "column", value_name = "FIELD=HEADER", value_parser = pair, requires = "file")]
    columns: Vec<(String, String)>,
    /// The IANA zone of times that have no offset
    #[arg(long, default_value = "UTC", value_parser = TimeZone::get)]
    timezone: TimeZone,
    /// How times are written, such as '%d/%m/%Y %H:%M'
    #[arg(long, value_name = "FORMAT")]
    time_format: Option<String>,
    /// Which mark starts a number's fraction; the other may group its thousands
    #[arg(long, value_name = "MARK", requires = "file")]
    decimal_mark: Option<values::DecimalMark>,
    /// Lines above the header to pass over
    #[arg(long, value_name = "N", default_value_t = 0)]
    skip_lines: u64,
}

impl FileOptions {
    pub fn time(&self, text: &str) -> Result<String> {
        Ok(values::time(text, &self.timezone, self.time_format.as_deref())?.to_string())
    }
}

#[derive(Default, serde::Serialize)]
pub struct Tally {
    accepted: u64,
    duplicates: u64,
    rejected: u64,
    /// Those of the rejected that were not merely over budget.
    #[serde(skip)]
    pub invalid: u64,
}

struct Import<'a> {
    api: &'a Api,
    mapper: Mapper<'a>,
    defaults: &'a Value,
    backfill: bool,
    shapes: HashMap<String, Shape>,
    /// Metrics that do not exist, with the server's word on that, so that each is asked for once.
    unknown: HashMap<String, String>,
    batch: Vec<(u64, Value)>,
    batch_bytes: usize,
    progress: ProgressBar,
    tally: Tally,
}

/// Returns what was done, and the error that cut it short, if one did.
pub fn file(
    api: &Api,
    path: &Path,
    options: &FileOptions,
    defaults: &Value,
    backfill: bool,
) -> Result<(Tally, Result<()>)> {
    let path = if path == "-" { Path::new("/dev/stdin") } else { path };
    let file = File::open(path).with_context(|| format!("cannot open {}", path.display()))?;
    let style = ProgressStyle::with_template("{wide_bar} {bytes} of {total_bytes}, {eta} left")?;
    let progress = ProgressBar::new(file.metadata()?.len()).with_style(style);
    let (mapper, shapes, batch) = (Mapper::new(options, defaults), HashMap::new(), Vec::new());
    let mut import = Import {
        api,
        mapper,
        defaults,
        backfill,
        shapes,
        unknown: HashMap::new(),
        batch,
        batch_bytes: 0,
        progress: progress.clone(),
        tally: Tally::default(),
    };
    if let Some(metric) = defaults["metric"].as_str() {
        import.learn(metric)?;
    }
    let read = rows::read(progress.wrap_read(file), options.skip_lines, &mut import);
    let ended = import.send().and(read);
    progress.finish_and_clear();
    Ok((import.tally, ended))
}

impl Import<'_> {
    fn learn(&mut self, name: &str) -> Result<()> {
        if !self.shapes.contains_key(name) {
            let metric = self.api.send_patiently(|| self.api.get(&format!("{METRICS}/{}", segment(name))))?;
            let dimensions = metric.items("dimensions").iter().map(ToString::to_string).collect();
            self.shapes.insert(
                name.to_owned(),
                Shape { dimensions, needs_units: !metric.text("aggregation").ends_with("count") },
            );
        }
        Ok(())
    }

    fn reject(&mut self, line: u64, why: &str, invalid: bool) {
        self.tally.rejected += 1;
        self.tally.invalid += u64::from(invalid);
        self.progress.suspend(|| eprintln!("line {line}: {}", printable(why)));
    }

    fn send(&mut self) -> Result<()> {
        let (lines, events): (Vec<_>, Vec<_>) = self.batch.drain(..).unzip();
        let Some(first) = lines.first() else { return Ok(()) };
        self.batch_bytes = 0;
        let body = json!({ "events": events, "backfill": self.backfill });
        let reply = self.api.send_patiently(|| self.api.post(EVENTS).json(&body));
        let reply = reply.with_context(|| format!("stopped at line {first}; running this again is safe"))?;
        for (&line, result) in lines.iter().zip(reply.items("results")) {
            match result.text("status").as_str() {
                "accepted" => self.tally.accepted += 1,
                "duplicate" => self.tally.duplicates += 1,
                "rejected_quota" => self.reject(line, "rejected_quota: it would pass the hard limit", false),
                status => self.reject(line, &format!("{status}: {}", result.text("msg")), true),
            }
        }
        Ok(())
    }
}

impl Sink for Import<'_> {
    fn header(&mut self, line: u64, names: &[String], delimiter: u8) -> Result<()> {
        self.mapper.semicolons = delimiter == b';';
        let shape = self.defaults["metric"].as_str().map(|name| &self.shapes[name]);
        self.mapper.check_header(names, shape).map_err(|error| anyhow!("line {line}: {error}"))
    }

    fn row(&mut self, line: u64, cells: Result<Cells>) -> Result<()> {
        let event = match cells.and_then(|cells| Ok((self.mapper.metric(&cells)?, cells))) {
            Ok((metric, _)) if self.unknown.contains_key(&metric) => Err(anyhow!("{}", self.unknown[&metric])),
            Ok((metric, cells)) => match self.learn(&metric) {
                Ok(()) => self.mapper.event(&cells, &metric, &self.shapes[&metric]),
                Err(error) if is_refusal(&error, "metric_not_found") => {
                    self.unknown.insert(metric, error.to_string());
                    Err(error)
                }
                Err(error) => return Err(error),
            },
            Err(error) => Err(error),
        };
        match event {
            Ok(event) => {
                self.batch_bytes += event.to_string().len();
                self.batch.push((line, event));
            }
            Err(why) => self.reject(line, &format!("rejected_invalid: {why}"), true),
        }
        if self.batch.len() >= BATCH_EVENTS || self.batch_bytes >= BATCH_BYTES { self.send() } else { Ok(()) }
    }
}
