//! Usage, reports and statements as CSV.

use std::borrow::Cow;

use axum::body::Body;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use snug_api::Error;
use snug_proto::meter::{GetUsageResponse, Row, Statement, StatementLine};
use utoipa::{IntoParams, ToSchema};

use crate::reply::Reply;

/// Gives what is written for users' text.
pub type Cell = fn(&str) -> Cow<'_, str>;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct FormatQuery {
    /// Defaults to `json`. CSV has a header row and no envelope.
    #[param(inline)]
    format: Option<Format>,
    /// Defaults to true, which keeps a spreadsheet from running an id in CSV as a formula. False is for programs.
    escape: Option<bool>,
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum Format {
    Json,
    Csv,
}

impl FormatQuery {
    /// `None` unless CSV is wanted.
    pub fn csv_cell(&self) -> Option<Cell> {
        let cell: Cell = if self.escape.unwrap_or(true) { inert } else { |text| text.into() };
        matches!(self.format, Some(Format::Csv)).then_some(cell)
    }
}

pub fn report(rows: &[Row], cell: Cell) -> Reply {
    let record = |row: &Row| {
        let [user, metric, currency] = [&row.user_id, &row.metric, row.currency()].map(|text| cell(text).into_owned());
        [user, metric, row.units.clone(), row.amount.clone(), currency]
    };
    let header = ["user_id", "metric", "units", "amount", "currency"].map(str::to_owned);
    Ok(file("report", write([header].into_iter().chain(rows.iter().map(record)))?))
}

/// A row for each bucket, or if there are groups for each of theirs.
pub fn usage(usage: &GetUsageResponse, cell: Cell) -> Reply {
    let whole = usage.groups.is_empty().then_some((String::new(), &usage.buckets));
    let groups = usage.groups.iter().map(|group| (cell(&group.key).into_owned(), &group.buckets));
    let rest = usage.rest.iter().map(|rest| ("(the rest)".to_owned(), &rest.buckets));
    let records = whole.into_iter().chain(groups).chain(rest).flat_map(|(group, buckets)| {
        buckets.iter().map(move |bucket| [or_empty(bucket.start), group.clone(), bucket.value.clone()])
    });
    Ok(file("usage", write([["start", "group", "value"].map(str::to_owned)].into_iter().chain(records))?))
}

/// Whether some rows begin their file, and so have its header.
#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    First,
    Later,
}

/// A row for each line, so that a statement's total is the sum of its rows.
pub fn statements(statements: &[Statement], cell: Cell, part: Part) -> Reply<Vec<u8>> {
    let text = |text: &str| cell(text).into_owned();
    let record = |statement: &Statement, line: &StatementLine| {
        let when: Vec<_> = line.when.iter().map(|(name, value)| format!("{name}={value}")).collect();
        let [from, to] = [statement.from, statement.to].map(|time| time.unwrap_or_default().to_string());
        let [line_from, line_to] = [line.from, line.to].map(or_empty);
        let payment = statement.payment.as_ref().map(|payment| word(payment.status().as_str_name(), "PAYMENT_STATUS_"));
        [
            statement.id().to_owned(),
            text(&statement.user_id),
            from,
            to,
            word(line.kind().as_str_name(), "LINE_KIND_"),
            text(line.metric()),
            text(&when.join(", ")),
            text(&line.description),
            line.statement_id().to_owned(),
            line.units.clone(),
            line.amount.clone(),
            text(&statement.currency),
            or_empty(statement.number),
            text(&line.package),
            or_empty(line.seats),
            line_from,
            line_to,
            payment.unwrap_or_default(),
        ]
    };
    let header = [
        "statement_id",
        "user_id",
        "from",
        "to",
        "kind",
        "metric",
        "when",
        "description",
        "adjusts",
        "units",
        "amount",
        "currency",
        "number",
        "package",
        "seats",
        "line_from",
        "line_to",
        "payment",
    ];
    let records =
        statements.iter().flat_map(|statement| statement.lines.iter().map(move |line| record(statement, line)));
    write((part == Part::First).then(|| header.map(str::to_owned)).into_iter().chain(records))
}

fn or_empty(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

/// An enum's value, as JSON has it.
fn word(name: &str, prefix: &str) -> String {
    name.trim_start_matches(prefix).to_lowercase()
}

fn write<const N: usize>(mut records: impl Iterator<Item = [String; N]>) -> Reply<Vec<u8>> {
    let mut rows = csv::Writer::from_writer(Vec::new());
    records.try_for_each(|record| rows.write_record(record)).map_err(Error::internal)?;
    Ok(rows.into_inner().map_err(Error::internal)?)
}

pub fn file(name: &str, rows: impl Into<Body>) -> Response {
    let headers = [
        (CONTENT_TYPE, "text/csv; charset=utf-8".to_owned()),
        (CONTENT_DISPOSITION, format!("attachment; filename=\"{name}.csv\"")),
    ];
    (headers, rows.into()).into_response()
}

/// Keeps a spreadsheet from running users' text as a formula.
fn inert(text: &str) -> Cow<'_, str> {
    if text.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{text}").into() } else { text.into() }
}
