//! The routes under `/api/v1/meter` that record and read usage.

mod billing;
mod cloud_events;
mod csv;
mod events;
mod grant_body;
mod metrics;

use axum::extract::State;
use axum::http::StatusCode;
use axum::routing::options;
use serde::Deserialize;
use snug_proto::meter::meter_service_client::MeterServiceClient;
use snug_proto::meter::*;
use utoipa::IntoParams;
use utoipa_axum::{router::OpenApiRouter, routes};

use self::csv::FormatQuery;
use self::events::Events;
use crate::caller::Caller;
use crate::reply::{Envelope, Reply, enveloped, ok, ok_again_if};
use crate::request::{Body, IdempotencyKey, Path, Query};
use crate::upstream::{Transport, call};

type MeterClient = MeterServiceClient<Transport>;
type Meter = State<MeterClient>;

const TAG: &str = "Meter: usage";

pub fn routes(transport: Transport) -> OpenApiRouter {
    let routes = metrics::routes()
        .merge(billing::routes())
        .routes(routes!(ingest))
        .route("/events", options(cloud_events::handshake))
        .routes(routes!(void))
        .routes(routes!(check_quota))
        .routes(routes!(reserve))
        .routes(routes!(commit))
        .routes(routes!(usage))
        .routes(routes!(top))
        .routes(routes!(list_events))
        .routes(routes!(alarms))
        .routes(routes!(report))
        .routes(routes!(resend_webhooks))
        .with_state(MeterClient::new(transport).max_decoding_message_size(usize::MAX));
    OpenApiRouter::new().nest("/api/v1/meter", routes)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct StrictQuery {
    /// Answers 422 if any event was rejected, for a broker that reads only the status.
    #[serde(default)]
    strict: bool,
}

/// Record events
///
/// It also takes CloudEvents, in structured, batched or binary mode.
#[utoipa::path(post, path = "/events", tag = TAG, params(StrictQuery),
    request_body(content = IngestRequest, example = json!({"events": [{"metric": "llm.tokens", "units": 620, "idempotency_key": "req-1"}]})),
    responses(
        (status = 202, description = "What became of each event; some may be rejected", body = Envelope<IngestResponse>),
        (status = 422, description = "The same, with `strict`, if any was rejected", body = Envelope<IngestResponse>)))]
async fn ingest(mut meter: Meter, caller: Caller, Query(query): Query<StrictQuery>, events: Events) -> Reply {
    let response = events.unreadable.added_to(call(meter.ingest(caller.asks(events.request))).await?);
    let refused = query.strict && response.rejected > 0;
    enveloped(if refused { StatusCode::UNPROCESSABLE_ENTITY } else { StatusCode::ACCEPTED }, response)
}

/// Take an event out of usage and quota (needs `meter:admin`)
#[utoipa::path(post, path = "/metrics/{name}/void", tag = TAG,
    request_body(content = VoidRequest, example = json!({"idempotency_key": "req-1"})),
    responses((status = 200, description = "The event is void", body = Envelope<VoidResponse>)))]
async fn void(mut meter: Meter, caller: Caller, Path(metric): Path<String>, Body(request): Body<VoidRequest>) -> Reply {
    ok(call(meter.void(caller.asks(VoidRequest { metric, ..request }))).await?)
}

/// Ask whether some units would fit
#[utoipa::path(post, path = "/metrics/{name}/check", tag = TAG,
    request_body(content = CheckRequest, example = json!({"planned_units": 500})),
    responses((status = 200, description = "The budget; branch on `allowed`", body = Envelope<CheckResponse>)))]
async fn check_quota(
    mut meter: Meter,
    caller: Caller,
    Path(metric): Path<String>,
    Body(request): Body<CheckRequest>,
) -> Reply {
    ok(call(meter.check(caller.asks(CheckRequest { metric, ..request }))).await?)
}

/// Hold units against the quota
#[utoipa::path(post, path = "/metrics/{name}/reserve", tag = TAG,
    params(("Idempotency-Key" = Option<String>, Header, description = "A retry with the same key gets the same reservation")),
    request_body(content = ReserveRequest, example = json!({"units": 800})),
    responses((status = 200, description = "The reservation", body = Envelope<ReserveResponse>)))]
async fn reserve(
    mut meter: Meter,
    caller: Caller,
    Path(metric): Path<String>,
    IdempotencyKey(idempotency_key): IdempotencyKey,
    Body(request): Body<ReserveRequest>,
) -> Reply {
    let held = call(meter.reserve(caller.asks(ReserveRequest { metric, idempotency_key, ..request }))).await?;
    ok_again_if(held.replayed, held)
}

/// Settle a reservation
#[utoipa::path(post, path = "/metrics/{name}/commit", tag = TAG,
    params(("Idempotency-Key" = Option<String>, Header, description = "A retry with the same key gets the first answer")),
    request_body(content = CommitRequest, example = json!({"reservation_id": "from reserve", "actual_units": 500})),
    responses((status = 200, description = "Committed", body = Envelope<CommitResponse>)))]
async fn commit(
    mut meter: Meter,
    caller: Caller,
    Path(metric): Path<String>,
    IdempotencyKey(idempotency_key): IdempotencyKey,
    Body(request): Body<CommitRequest>,
) -> Reply {
    let settled = call(meter.commit(caller.asks(CommitRequest { metric, idempotency_key, ..request }))).await?;
    ok_again_if(settled.replayed, settled)
}

/// Read usage over time
#[utoipa::path(get, path = "/metrics/{name}/usage", tag = TAG, params(GetUsageRequest),
    responses((status = 200, description = "The usage", body = Envelope<GetUsageResponse>)))]
async fn usage(
    mut meter: Meter,
    caller: Caller,
    Path(metric): Path<String>,
    Query(request): Query<GetUsageRequest>,
) -> Reply {
    ok(call(meter.get_usage(caller.asks(GetUsageRequest { metric, ..request }))).await?)
}

/// Rank users, or a dimension's values
#[utoipa::path(get, path = "/metrics/{name}/top", tag = TAG, params(GetTopRequest),
    responses((status = 200, description = "The ranking", body = Envelope<GetTopResponse>)))]
async fn top(
    mut meter: Meter,
    caller: Caller,
    Path(metric): Path<String>,
    Query(request): Query<GetTopRequest>,
) -> Reply {
    ok(call(meter.get_top(caller.asks(GetTopRequest { metric, ..request }))).await?)
}

/// List events, newest first
#[utoipa::path(get, path = "/metrics/{name}/events", tag = TAG, params(ListEventsRequest),
    responses((status = 200, description = "A page of events", body = Envelope<ListEventsResponse>)))]
async fn list_events(
    mut meter: Meter,
    caller: Caller,
    Path(metric): Path<String>,
    Query(request): Query<ListEventsRequest>,
) -> Reply {
    ok(call(meter.list_events(caller.asks(ListEventsRequest { metric, ..request }))).await?)
}

/// List alarms, newest first
#[utoipa::path(get, path = "/metrics/{name}/alarms", tag = TAG, params(ListAlarmsRequest),
    responses((status = 200, description = "A page of alarms", body = Envelope<ListAlarmsResponse>)))]
async fn alarms(
    mut meter: Meter,
    caller: Caller,
    Path(metric): Path<String>,
    Query(request): Query<ListAlarmsRequest>,
) -> Reply {
    ok(call(meter.list_alarms(caller.asks(ListAlarmsRequest { metric, ..request }))).await?)
}

/// Send the webhook every message that was given up (needs `meter:admin`)
#[utoipa::path(post, path = "/webhooks/resend", tag = TAG,
    responses((status = 200, description = "They are waiting to be delivered", body = Envelope<ResendWebhooksResponse>)))]
async fn resend_webhooks(mut meter: Meter, caller: Caller, Body(request): Body<ResendWebhooksRequest>) -> Reply {
    ok(call(meter.resend_webhooks(caller.asks(request))).await?)
}

/// Read usage and its price, by user and metric
#[utoipa::path(get, path = "/reports", tag = TAG, params(GetReportRequest, FormatQuery),
    responses((status = 200, description = "The report", content((Envelope<GetReportResponse> = "application/json"), (String = "text/csv")))))]
async fn report(
    mut meter: Meter,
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
