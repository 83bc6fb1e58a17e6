//! The envelope, and the one place where errors become HTTP replies.

use axum::Json;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, IntoResponseParts, Response};
use serde::Serialize;
use snug_api::{Code, Error};
use snug_proto::meter::BlockedBy;
use utoipa::ToSchema;

pub type Reply<T = Response> = Result<T, Failure>;

/// A success.
#[derive(Serialize, ToSchema)]
pub struct Envelope<T> {
    /// The HTTP status.
    status: u16,
    msg: &'static str,
    data: T,
}

pub fn ok(data: impl Serialize) -> Reply {
    enveloped(StatusCode::OK, data)
}

pub fn enveloped(status: StatusCode, data: impl Serialize) -> Reply {
    let msg = status.canonical_reason().unwrap_or_default();
    Ok((status, Json(Envelope { status: status.as_u16(), msg, data })).into_response())
}

pub fn etag_header(etag: &str) -> impl IntoResponseParts + use<> {
    [(header::ETAG, format!("\"{etag}\""))]
}

/// Marks a reply that is the repeat of an earlier one.
pub fn replay_header(replayed: bool) -> impl IntoResponseParts {
    replayed.then_some([("idempotent-replayed", "true")])
}

/// A failure.
#[derive(Serialize, ToSchema)]
pub struct FailureBody {
    /// The HTTP status.
    #[schema(example = 404)]
    status: u16,
    /// What is wrong, for a person.
    msg: String,
    /// What is wrong, for a program.
    #[schema(example = "plan_not_found")]
    error: &'static str,
    /// A finer cause, where one code has several.
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    #[serde(flatten)]
    headroom: Option<HeadroomBody>,
}

/// Beside `quota_exceeded`.
#[derive(Serialize, ToSchema)]
struct HeadroomBody {
    /// What the quota would still take.
    #[serde(serialize_with = "snug_proto::json::amount")]
    #[schema(value_type = Option<f64>)]
    remaining: String,
    /// Null for a prepaid quota.
    #[schema(format = DateTime)]
    window_end: Option<String>,
    /// Under budgets or teams, whose limit it was.
    #[serde(skip_serializing_if = "Option::is_none")]
    blocked_by: Option<BlockedBy>,
}

pub struct Failure(pub Error);

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let Error { code, message, reason, headroom } = self.0;
        let headroom = headroom.map(|room| HeadroomBody {
            remaining: room.remaining,
            window_end: room.window_end,
            blocked_by: room.blocked_by,
        });
        let body = FailureBody { status: code.http_status(), msg: message, error: code.name(), reason, headroom };
        let status = StatusCode::from_u16(body.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        let mut response = (status, Json(body)).into_response();
        if code == Code::Unauthorized {
            response.headers_mut().insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}
