//! A check over REST: its status and its headers.

use std::sync::Arc;

use axum::Json;
use axum::extract::{FromRequest, FromRequestParts, Request, State};
use axum::http::{HeaderValue, Method, StatusCode, header::RETRY_AFTER};
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use snug_proto::json;
use snug_proto::throttle::throttle_service_server::ThrottleService;
use snug_proto::throttle::{CheckRequest, CheckResponse, Enforcement};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::caller::Caller;
use crate::limiter::PlanHeaders;
use crate::reply::{Envelope, Reply, ok};
use crate::request::{Body, IdempotencyKey, Path, Query};
use crate::routes::throttle::CHECK;
use crate::upstream::{DEADLINE, FastPath, Upstream};

pub struct Checker(FastPath<dyn ThrottleService>);

pub fn routes<S: Clone + Send + Sync + 'static>(checker: Arc<Checker>) -> OpenApiRouter<S> {
    OpenApiRouter::new().routes(routes!(check)).with_state(checker)
}

/// What to spend, and from whose limits.
#[derive(Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
struct CheckBody {
    /// Who is limited, such as `user:42`. Required.
    #[schema(required = true, value_type = String)]
    subject: Option<String>,
    /// Each action has the limits to itself, and so has a check without one.
    action: Option<String>,
    /// Replaces the action's cost.
    #[serde(deserialize_with = "json::cost")]
    cost: Option<i64>,
    /// For work that is already done: passes and spends its whole cost, into debt if need be.
    force: Option<bool>,
    /// Up to 60,000. If only token buckets lack room, and will have it within this time, the check is charged now and
    /// allowed, with a `wait_ms`.
    max_wait_ms: Option<i64>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct CheckQuery {
    /// Replaces the plan's enforcement for this call.
    #[param(inline)]
    enforce: Option<Enforcement>,
}

/// Spends from a subject's limits
#[utoipa::path(post, path = CHECK, tag = "Throttle",
    params(CheckQuery, ("Idempotency-Key" = Option<String>, Header, description = "A retry with the same key gets the same decision")),
    request_body(content = CheckBody, example = json!({"subject": "user:42"})),
    responses(
        (status = 200, description = "Allowed, or denied softly", body = Envelope<CheckResponse>),
        (status = 429, description = "Denied under hard enforcement: the decision, with no envelope", body = CheckResponse)))]
async fn check(
    State(checker): State<Arc<Checker>>,
    // So that a missing token is reported before a bad path or query.
    _: Caller,
    Path(plan_id): Path<String>,
    Query(query): Query<CheckQuery>,
    request: Request,
) -> Response {
    checker.check(plan_id, query.enforce, request).await
}

impl Checker {
    pub fn new(upstream: &Upstream<dyn ThrottleService>) -> Arc<Self> {
        Arc::new(Self(upstream.fast_path("/snug.throttle.v1.ThrottleService/Check", DEADLINE)))
    }

    /// If the request is a check, with no query and no escape in its path.
    pub fn plain_plan_id(request: &Request) -> Option<String> {
        let (before, after) = CHECK.split_once("{id}")?;
        let id = request.uri().path().strip_prefix(before)?.strip_suffix(after)?;
        let is_plain = !id.is_empty() && !id.contains(['/', '%']) && request.uri().query().is_none();
        (is_plain && request.method() == Method::POST).then(|| id.to_owned())
    }

    pub async fn check(&self, plan_id: String, enforce: Option<Enforcement>, request: Request) -> Response {
        let decision = self.decide(plan_id, request).await;
        decision.and_then(|decision| reply(&decision, enforce)).into_response()
    }

    async fn decide(&self, plan_id: String, request: Request) -> Reply<CheckResponse> {
        let (mut head, body) = request.into_parts();
        let caller = Caller::from_request_parts(&mut head, &()).await?;
        let IdempotencyKey(idempotency_key) = IdempotencyKey::from_request_parts(&mut head, &()).await?;
        let Body::<CheckBody>(body) = Body::from_request(Request::from_parts(head, body), &()).await?;
        let request = caller.asks(CheckRequest {
            plan_id,
            subject: body.subject.unwrap_or_default(),
            action: body.action.unwrap_or_default(),
            cost: body.cost,
            idempotency_key,
            force: body.force.unwrap_or_default(),
            with_headers: false,
            max_wait_ms: body.max_wait_ms.unwrap_or_default(),
        });
        self.0.call(request, |service, request| service.check(request)).await
    }
}

fn reply(decision: &CheckResponse, enforce: Option<Enforcement>) -> Reply {
    let mut response = if !decision.allowed && enforce.unwrap_or(decision.enforcement()) == Enforcement::Hard {
        let wait = [(RETRY_AFTER, HeaderValue::from(decision.reset_after_seconds))];
        (StatusCode::TOO_MANY_REQUESTS, wait, Json(decision)).into_response()
    } else {
        ok(decision)?
    };
    let replayed = decision.replayed.then(|| ("idempotent-replayed", "true".to_owned()));
    response.headers_mut().reserve(8);
    for (name, value) in decision.http_headers().into_iter().chain(replayed) {
        if let Ok(value) = value.try_into() {
            response.headers_mut().insert(name, value);
        }
    }
    response.extensions_mut().insert(PlanHeaders);
    Ok(response)
}
