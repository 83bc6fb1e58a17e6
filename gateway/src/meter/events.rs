//! The body of `POST /events`: Snug's own form, or CloudEvents in any mode of their HTTP binding.

use axum::extract::{FromRequest, Request};
use axum::http::header::CONTENT_TYPE;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use snug_proto::bounded::List;
use snug_proto::meter::{Event, EventResult, EventStatus, IngestRequest, IngestResponse};

use super::cloud_events::{self, CloudEvent};
use crate::reply::{Failure, Reply};
use crate::request::{or_no_fields, parse, parse_object, read};

pub struct Events {
    pub request: IngestRequest,
    pub unreadable: Unreadable,
}

/// The results of the events in a batch that could not be sent on, each with its place.
#[derive(Default)]
pub struct Unreadable(Vec<(usize, EventResult)>);

impl Unreadable {
    pub fn added_to(self, mut response: IngestResponse) -> IngestResponse {
        for (place, result) in self.0 {
            response.rejected += 1;
            response.results.insert(place.min(response.results.len()), result);
        }
        response
    }
}

/// Fits any CloudEvent, and nothing of Snug's.
#[derive(Deserialize)]
struct Versioned {
    #[serde(rename = "specversion")]
    _version: IgnoredAny,
}

impl<S: Sync> FromRequest<S> for Events {
    type Rejection = Failure;

    async fn from_request(mut request: Request, _: &S) -> Reply<Self> {
        let headers = std::mem::take(request.headers_mut());
        let body = read(request).await?;
        let kind = headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok()?.split(';').next());
        match kind.unwrap_or_default().trim().to_ascii_lowercase().as_str() {
            "application/cloudevents+json" => Self::structured(&body),
            "application/cloudevents-batch+json" => Self::batch(parse(&body)?),
            _ if headers.contains_key("ce-specversion") => {
                Ok(Self::from_cloud(vec![cloud_events::from_binary(&headers, &body)?], Unreadable::default()))
            }
            _ => Self::unlabelled(&body),
        }
    }
}

impl Events {
    /// Snug's own form is tried first, so that it is parsed once.
    fn unlabelled(body: &[u8]) -> Reply<Self> {
        let is_cloud_event = |json: &[u8]| parse_object::<Versioned>(json).is_ok();
        match parse_object(or_no_fields(body)) {
            Ok(request) => Ok(Self { request, unreadable: Unreadable::default() }),
            Err(_) if is_cloud_event(body) => Self::structured(body),
            Err(failure) if body.trim_ascii_start().starts_with(b"[") => {
                let items: List<&RawValue> = parse(body)?;
                let is_batch = items.0.iter().any(|item| is_cloud_event(item.get().as_bytes()));
                if is_batch { Self::batch(items) } else { Err(failure) }
            }
            Err(failure) => Err(failure),
        }
    }

    fn structured(body: &[u8]) -> Reply<Self> {
        Ok(Self::from_cloud(vec![parse_object::<CloudEvent>(body)?.into_event()?], Unreadable::default()))
    }

    fn batch(List(items): List<&RawValue>) -> Reply<Self> {
        let mut events = Vec::new();
        let mut unreadable = Vec::new();
        for (place, item) in items.iter().enumerate() {
            let parsed = parse_object::<CloudEvent>(item.get().as_bytes());
            let idempotency_key = parsed.as_ref().map(CloudEvent::key).unwrap_or_default();
            match parsed.and_then(CloudEvent::into_event) {
                Ok(event) => events.push(event),
                Err(Failure(error)) => {
                    let status = EventStatus::RejectedInvalid.into();
                    let result = EventResult { idempotency_key, status, msg: error.message, ..EventResult::default() };
                    unreadable.push((place, result));
                }
            }
        }
        Ok(Self::from_cloud(events, Unreadable(unreadable)))
    }

    fn from_cloud(events: Vec<Event>, unreadable: Unreadable) -> Self {
        Self {
            request: IngestRequest { events, backfill: false, ignore_unknown: true, require_subject: true },
            unreadable,
        }
    }
}
