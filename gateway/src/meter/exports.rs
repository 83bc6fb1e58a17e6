//! The routes that answer in JSON or in CSV.

use axum::extract::State;
use axum::response::IntoResponse;
use snug_proto::meter::*;

use super::csv::{self, FormatQuery};
use crate::caller::Caller;
use crate::reply::{Envelope, Reply, ok};
use crate::request::{Path, Query};
use crate::routes::meter::{Client, GET_REPORT, GET_STATEMENT, LIST_STATEMENTS};
use crate::upstream::call;

/// Reads usage and its price, by user and metric
#[utoipa::path(get, path = GET_REPORT, tag = "Meter: usage", params(GetReportRequest, FormatQuery),
    responses((status = 200, description = "The report", content((Envelope<GetReportResponse> = "application/json"), (String = "text/csv")))))]
pub async fn report(
    mut meter: State<Client>,
    caller: Caller,
    Query(request): Query<GetReportRequest>,
    Query(format): Query<FormatQuery>,
) -> Reply {
    let report = call(meter.get_report(caller.asks(request))).await?;
    match format.csv_cell() {
        Some(cell) => csv::report(&report.rows, cell),
        None => ok(report),
    }
}

/// Lists statements, newest first
#[utoipa::path(get, path = LIST_STATEMENTS, tag = "Meter: billing", params(ListStatementsRequest, FormatQuery),
    responses((status = 200, description = "A page of statements. CSV has its `next_cursor` in the header `snug-next-cursor`",
        content((Envelope<ListStatementsResponse> = "application/json"), (String = "text/csv")))))]
pub async fn list_statements(
    mut meter: State<Client>,
    caller: Caller,
    Query(request): Query<ListStatementsRequest>,
    Query(format): Query<FormatQuery>,
) -> Reply {
    let page = call(meter.list_statements(caller.asks(request))).await?;
    let Some(cell) = format.csv_cell() else { return ok(page) };
    let cursor = page.next_cursor.map(|cursor| [("snug-next-cursor", cursor)]);
    Ok((cursor, csv::statements(&page.statements, cell)?).into_response())
}

/// Reads a statement
#[utoipa::path(get, path = GET_STATEMENT, tag = "Meter: billing", params(FormatQuery),
    responses((status = 200, description = "The statement", content((Envelope<Statement> = "application/json"), (String = "text/csv")))))]
pub async fn get_statement(
    mut meter: State<Client>,
    caller: Caller,
    Path(id): Path<String>,
    Query(format): Query<FormatQuery>,
) -> Reply {
    let statement = call(meter.get_statement(caller.asks(GetStatementRequest { id }))).await?.statement;
    match format.csv_cell() {
        Some(cell) => csv::statements(statement.as_slice(), cell),
        None => ok(statement),
    }
}
