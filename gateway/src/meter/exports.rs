//! The routes that answer in JSON or in CSV.

use axum::body::Body;
use axum::extract::State;
use axum::response::IntoResponse;
use futures_util::{StreamExt, stream};
use serde::Deserialize;
use snug_api::Error;
use snug_proto::meter::*;
use utoipa::IntoParams;

use super::csv::{self, Cell, FormatQuery, Part};
use crate::caller::Caller;
use crate::reply::{Envelope, Failure, Reply, ok};
use crate::request::{Path, Query};
use crate::routes::meter::{Client, GET_REPORT, GET_STATEMENT, GET_USAGE, LIST_STATEMENTS};
use crate::upstream::call;

/// Reads usage over time
#[utoipa::path(get, path = GET_USAGE, tag = "Meter: usage", params(GetUsageRequest, FormatQuery),
    responses((status = 200, description = "The usage", content((Envelope<GetUsageResponse> = "application/json"), (String = "text/csv")))))]
pub async fn usage(
    mut meter: State<Client>,
    caller: Caller,
    Path(metric): Path<String>,
    Query(request): Query<GetUsageRequest>,
    Query(format): Query<FormatQuery>,
) -> Reply {
    let usage = call(meter.get_usage(caller.asks(GetUsageRequest { metric, ..request }))).await?;
    match format.csv_cell() {
        Some(cell) => csv::usage(&usage, cell),
        None => ok(usage),
    }
}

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

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct PagesQuery {
    /// With CSV: every page, in one reply. If one cannot be read, the connection is broken.
    all_pages: Option<bool>,
}

/// Lists statements, newest first
#[utoipa::path(get, path = LIST_STATEMENTS, tag = "Meter: billing", params(ListStatementsRequest, FormatQuery, PagesQuery),
    responses((status = 200, description = "A page of statements. CSV has its `next_cursor` in the header `snug-next-cursor`",
        content((Envelope<ListStatementsResponse> = "application/json"), (String = "text/csv")))))]
pub async fn list_statements(
    mut meter: State<Client>,
    caller: Caller,
    Query(request): Query<ListStatementsRequest>,
    Query(format): Query<FormatQuery>,
    Query(PagesQuery { all_pages }): Query<PagesQuery>,
) -> Reply {
    if all_pages == Some(true) {
        let cell = format.csv_cell().ok_or_else(|| Error::invalid("all_pages needs format=csv"))?;
        let request = ListStatementsRequest { page_size: Some(i64::MAX), ..request };
        return Pages { meter: meter.0, caller, request, cell }.stream().await;
    }
    let page = call(meter.list_statements(caller.asks(request))).await?;
    let Some(cell) = format.csv_cell() else { return ok(page) };
    let cursor = page.next_cursor.map(|cursor| [("snug-next-cursor", cursor)]);
    Ok((cursor, csv::file("statements", csv::statements(&page.statements, cell, Part::First)?)).into_response())
}

/// The pages of statements that are still to be sent.
struct Pages {
    meter: Client,
    caller: Caller,
    request: ListStatementsRequest,
    cell: Cell,
}

impl Pages {
    /// Each is read when the one before it has been taken, so a reply of any size holds only one.
    async fn stream(self) -> Reply {
        let (first, rest) = self.next(Part::First).await?;
        let later = stream::try_unfold(rest, async |rest| match rest {
            Some(pages) => pages.next(Part::Later).await.map(Some).map_err(|Failure(error)| error.message),
            None => Ok(None),
        });
        Ok(csv::file("statements", Body::from_stream(stream::iter([Ok(first)]).chain(later))))
    }

    async fn next(mut self, part: Part) -> Reply<(Vec<u8>, Option<Self>)> {
        let page = call(self.meter.list_statements(self.caller.clone().asks(self.request.clone()))).await?;
        let rows = csv::statements(&page.statements, self.cell, part)?;
        let rest = |cursor| Self { request: ListStatementsRequest { cursor, ..self.request }, ..self };
        Ok((rows, page.next_cursor.map(rest)))
    }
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
        Some(cell) => Ok(csv::file("statements", csv::statements(statement.as_slice(), cell, Part::First)?)),
        None => ok(statement),
    }
}
