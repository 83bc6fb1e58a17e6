//! The routes for prices, credit, statements and charges.

use axum::http::StatusCode;
use axum::response::IntoResponse;
use snug_proto::meter::*;
use utoipa_axum::{router::OpenApiRouter, routes};

use super::csv::{self, FormatQuery};
use super::grant_body::GrantBody;
use super::{Meter, MeterClient};
use crate::caller::Caller;
use crate::edit::{Editor, created_tagged, ok_tagged};
use crate::reply::{Envelope, Reply, enveloped, ok};
use crate::request::{Body, Path, Query};
use crate::upstream::call;

const TAG: &str = "Meter: billing";

pub fn routes() -> OpenApiRouter<MeterClient> {
    OpenApiRouter::new()
        .routes(routes!(create_price, list_prices))
        .routes(routes!(delete_price))
        .routes(routes!(create_grant, list_grants))
        .routes(routes!(void_grant))
        .routes(routes!(close_statements, list_statements))
        .routes(routes!(get_statement))
        .routes(routes!(create_charge, list_charges))
}

/// Add a price for a metric, or for one of its users (needs `meter:admin`)
#[utoipa::path(post, path = "/metrics/{name}/prices", tag = TAG, params(Editor),
    request_body(content = DatedPrice, example = json!({"per_unit": "0.000003", "effective_from": "2027-01-01T00:00:00Z"})),
    responses((status = 201, description = "The price", body = Envelope<DatedPrice>)))]
async fn create_price(
    mut meter: Meter,
    caller: Editor,
    Path(metric): Path<String>,
    Body(price): Body<DatedPrice>,
) -> Reply {
    created_tagged(
        call(meter.create_price(caller.asks(CreatePriceRequest { metric, price: Some(price) }))).await?.price,
    )
}

/// List a metric's prices, or a user's own
#[utoipa::path(get, path = "/metrics/{name}/prices", tag = TAG, params(ListPricesRequest),
    responses((status = 200, description = "The prices, oldest first", body = Envelope<ListPricesResponse>)))]
async fn list_prices(
    mut meter: Meter,
    caller: Caller,
    Path(metric): Path<String>,
    Query(request): Query<ListPricesRequest>,
) -> Reply {
    ok_tagged(Some(call(meter.list_prices(caller.asks(ListPricesRequest { metric, ..request }))).await?))
}

/// Delete a price (needs `meter:admin`)
#[utoipa::path(delete, path = "/metrics/{name}/prices/{id}", tag = TAG, params(Editor),
    responses((status = 200, description = "Deleted", body = Envelope<DeletePriceResponse>)))]
async fn delete_price(mut meter: Meter, caller: Editor, Path((metric, id)): Path<(String, String)>) -> Reply {
    ok_tagged(Some(call(meter.delete_price(caller.asks(DeletePriceRequest { metric, id }))).await?))
}

/// Give a user credit (needs `meter:admin`)
#[utoipa::path(post, path = "/metrics/{name}/grants", tag = TAG,
    request_body(content = CreateGrantRequest, example = json!({"user_id": "alice", "units": 500, "idempotency_key": "order-1"})),
    responses(
        (status = 201, description = "The grant", body = Envelope<CreateGrantResponse>),
        (status = 200, description = "The earlier grant with this key", body = Envelope<CreateGrantResponse>)))]
async fn create_grant(
    mut meter: Meter,
    caller: Caller,
    Path(metric): Path<String>,
    GrantBody(request): GrantBody,
) -> Reply {
    let grant = call(meter.create_grant(caller.asks(CreateGrantRequest { metric, ..request }))).await?;
    enveloped(if grant.duplicate { StatusCode::OK } else { StatusCode::CREATED }, grant)
}

/// List a user's grants, newest first
#[utoipa::path(get, path = "/metrics/{name}/grants", tag = TAG, params(ListGrantsRequest),
    responses((status = 200, description = "A page of grants", body = Envelope<ListGrantsResponse>)))]
async fn list_grants(
    mut meter: Meter,
    caller: Caller,
    Path(metric): Path<String>,
    Query(request): Query<ListGrantsRequest>,
) -> Reply {
    ok(call(meter.list_grants(caller.asks(ListGrantsRequest { metric, ..request }))).await?)
}

/// Take back what is left of a grant (needs `meter:admin`)
#[utoipa::path(post, path = "/metrics/{name}/grants/void", tag = TAG,
    request_body(content = VoidGrantRequest, example = json!({"user_id": "alice", "idempotency_key": "order-1"})),
    responses((status = 200, description = "The grant is void", body = Envelope<VoidGrantResponse>)))]
async fn void_grant(
    mut meter: Meter,
    caller: Caller,
    Path(metric): Path<String>,
    Body(request): Body<VoidGrantRequest>,
) -> Reply {
    ok(call(meter.void_grant(caller.asks(VoidGrantRequest { metric, ..request }))).await?)
}

/// Close a period, and make its statements (needs `meter:admin`)
#[utoipa::path(post, path = "/statements", tag = TAG,
    request_body(content = CloseStatementsRequest,
        example = json!({"from": "2026-08-01", "to": "2026-09-01", "all_users": true, "dry_run": true})),
    responses(
        (status = 201, description = "The period's statements", body = Envelope<CloseStatementsResponse>),
        (status = 200, description = "With `dry_run`, what they would be", body = Envelope<CloseStatementsResponse>)))]
async fn close_statements(mut meter: Meter, caller: Caller, Body(request): Body<CloseStatementsRequest>) -> Reply {
    let status = if request.dry_run { StatusCode::OK } else { StatusCode::CREATED };
    enveloped(status, call(meter.close_statements(caller.asks(request))).await?)
}

/// List statements, newest first
#[utoipa::path(get, path = "/statements", tag = TAG, params(ListStatementsRequest, FormatQuery),
    responses((status = 200, description = "A page of statements. CSV has its `next_cursor` in the header `snug-next-cursor`",
        content((Envelope<ListStatementsResponse> = "application/json"), (String = "text/csv")))))]
async fn list_statements(
    mut meter: Meter,
    caller: Caller,
    Query(request): Query<ListStatementsRequest>,
    Query(format): Query<FormatQuery>,
) -> Reply {
    let page = call(meter.list_statements(caller.asks(request))).await?;
    let Some(cell) = format.csv_cell() else { return ok(page) };
    let cursor = page.next_cursor.map(|cursor| [("snug-next-cursor", cursor)]);
    Ok((cursor, csv::statements(&page.statements, cell)?).into_response())
}

/// Read a statement
#[utoipa::path(get, path = "/statements/{id}", tag = TAG, params(FormatQuery),
    responses((status = 200, description = "The statement", content((Envelope<Statement> = "application/json"), (String = "text/csv")))))]
async fn get_statement(
    mut meter: Meter,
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

/// Put an amount on a user's next statement (needs `meter:admin`)
#[utoipa::path(post, path = "/charges", tag = TAG,
    request_body(content = CreateChargeRequest,
        example = json!({"user_id": "alice", "amount": -2.5, "description": "Outage", "idempotency_key": "ticket-7"})),
    responses(
        (status = 201, description = "The charge", body = Envelope<CreateChargeResponse>),
        (status = 200, description = "The earlier charge with this key", body = Envelope<CreateChargeResponse>)))]
async fn create_charge(mut meter: Meter, caller: Caller, Body(request): Body<CreateChargeRequest>) -> Reply {
    let charge = call(meter.create_charge(caller.asks(request))).await?;
    enveloped(if charge.duplicate { StatusCode::OK } else { StatusCode::CREATED }, charge)
}

/// List a user's charges, newest first
#[utoipa::path(get, path = "/charges", tag = TAG, params(ListChargesRequest),
    responses((status = 200, description = "A page of charges", body = Envelope<ListChargesResponse>)))]
async fn list_charges(mut meter: Meter, caller: Caller, Query(request): Query<ListChargesRequest>) -> Reply {
    ok(call(meter.list_charges(caller.asks(request))).await?)
}
