//! `snug meter ingest --file`: streams a file to the meter in batches.
//!
//! Bytes (`source`) become rows (`layout`), rows become events (`loader`), and those are sent (`batch`).

mod batch;
mod columns;
mod csv_rows;
mod events;
mod found_columns;
mod head;
mod header;
mod ids;
mod json_rows;
mod keys;
mod layout;
mod loader;
mod metrics;
mod numbers;
mod place;
mod replay;
mod report;
mod row;
mod source;
mod times;
mod totals;

use std::ops::ControlFlow;
use std::path::Path;

use anyhow::Result;
use encoding_rs::{Encoding, UTF_8};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use jiff::tz::TimeZone;
use serde_json::Value;

use self::batch::Batch;
use self::columns::{Columns, Split};
use self::events::{Mapper, Notation};
use self::found_columns::FoundColumns;
use self::layout::Format;
use self::loader::Loader;
use self::metrics::Metrics;
use self::report::{Report, Tally};
pub use self::row::EXPORTED;
use self::source::Source;
use crate::api::Api;
use crate::pair::pair;

#[derive(clap::Args)]
#[command(next_help_heading = "Reading a file")]
pub struct FileOptions {
    /// Take a field or dimension from a column with another name, or a nested key such as usage.total (repeatable)
    #[arg(long = "column", value_name = "FIELD=HEADER", value_parser = pair, requires = "file")]
    columns: Vec<(String, String)>,
    /// Make an event of this column's units, with this value of a dimension (repeatable)
    #[arg(long = "split", value_name = "COLUMN:DIMENSION=VALUE", requires = "file")]
    splits: Vec<Split>,
    /// Make the keys of rows that have none from these columns [default: all]
    #[arg(long = "key-column", value_name = "NAME", num_args = 1.., requires = "file")]
    key_columns: Vec<String>,
    /// The IANA zone of times that have no offset
    #[arg(long, default_value = "UTC", value_parser = TimeZone::get)]
    timezone: TimeZone,
    /// How times are written, such as '%d/%m/%Y %H:%M'
    #[arg(long, value_name = "FORMAT")]
    time_format: Option<String>,
    /// Which mark starts a number's fraction; the other may group its thousands
    #[arg(long, value_name = "MARK", requires = "file")]
    decimal_mark: Option<numbers::DecimalMark>,
    /// Lines above the header to pass over
    #[arg(long, value_name = "N", default_value_t = 0)]
    skip_lines: u64,
    /// The encoding of a file with no byte-order mark, such as windows-1252 [default: UTF-8]
    #[arg(long, value_name = "NAME", value_parser = encoding, requires = "file")]
    encoding: Option<&'static Encoding>,
}

fn encoding(name: &str) -> Result<&'static Encoding, &'static str> {
    Encoding::for_label_no_replacement(name.as_bytes()).ok_or("name one such as windows-1252, shift_jis or utf-16le")
}

impl FileOptions {
    /// The error says which options contradict each other.
    pub fn columns(&self) -> Result<Columns, String> {
        Columns::new(&self.columns, &self.splits, &self.key_columns)
    }

    pub fn time(&self, text: &str) -> Result<String> {
        Ok(times::time(text, &self.timezone, self.time_format.as_deref())?.to_string())
    }

    fn notation(&self, format: &Format) -> Notation<'_> {
        Notation {
            decimal_mark: self.decimal_mark,
            semicolons: matches!(format, Format::Csv { delimiter: b';', .. }),
            timezone: &self.timezone,
            time_format: self.time_format.as_deref(),
        }
    }
}

pub struct Imported {
    pub tally: Tally,
    /// The error that cut it short, if one did.
    pub ended: Result<()>,
}

/// `defaults` is the event that the command line describes. After an error, nothing has been sent.
pub fn file(
    api: &Api,
    path: &Path,
    options: &FileOptions,
    columns: &Columns,
    defaults: &Value,
    backfill: bool,
) -> Result<Imported> {
    let style = ProgressStyle::with_template("{wide_bar} {bytes} of {total_bytes}, {eta} left")?;
    let progress = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
    let mut source = Source::open(path, options.encoding.filter(|&encoding| encoding != UTF_8), &progress)?;
    let mut metrics = Metrics::new(api);
    let shape = defaults["metric"].as_str().map(|name| metrics.get(name)?.cloned()).transpose()?;

    let mut found = FoundColumns::new(columns);
    let units = shape.as_ref().is_some_and(|shape| shape.needs_units).then_some("units");
    let user = defaults["user_id"].is_null().then_some("user_id");
    let fields: Vec<_> = units.into_iter().chain(user).collect();
    found.look_for(&fields, &mut source, options.skip_lines, shape.as_ref())?;
    if let Some(shape) = shape.as_ref().filter(|_| !found.has("metric")) {
        columns.check_fields(shape)?;
    }

    let judge = |names: &[String]| columns.check_header(names, shape.as_ref());
    let layout = layout::find(source.whole(&progress)?, options.skip_lines, &judge)?;
    let mut report = Report::new(progress.clone());
    let notation = options.notation(&layout.format);
    let mappers: Vec<_> = columns.of_each_event().map(|columns| Mapper::new(columns, notation, defaults)).collect();
    let mut loader = Loader::new(&mappers, found, Batch::new(api, backfill), &mut report);
    let read = layout.read(&mut |line, entry| loader.take(line, entry, &mut metrics).map(ControlFlow::Continue));
    let ended = loader.finish().and(read);
    progress.finish_and_clear();
    Ok(Imported { tally: report.tally, ended })
}
