//! The body of `POST /events`: Snug's own form, or CloudEvents in structured mode.

use std::collections::BTreeMap;

use axum::extract::{FromRequest, Request};
use axum::http::header::CONTENT_TYPE;
use serde::Deserialize;
use snug_proto::json::{dimensions, null_as_default};
use snug_proto::meter::{Event, IngestRequest};

use crate::reply::{Failure, Reply};
use crate::request::{Body, parse, read};

pub struct Events(pub IngestRequest);

/// Other attributes are extensions, which a consumer must tolerate.
#[derive(Deserialize)]
struct CloudEvent {
    #[serde(rename = "specversion")]
    _version: Version,
    #[serde(default, deserialize_with = "null_as_default")]
    r#type: String,
    #[serde(default, deserialize_with = "null_as_default")]
    source: String,
    #[serde(default, deserialize_with = "null_as_default")]
    id: String,
    subject: Option<String>,
    time: Option<String>,
    #[serde(default, deserialize_with = "dimensions")]
    data: BTreeMap<String, String>,
}

#[derive(Deserialize)]
enum Version {
    #[serde(rename = "1.0")]
    One,
}

impl From<CloudEvent> for Event {
    fn from(mut event: CloudEvent) -> Self {
        // A source then holds no space, so the two parts cannot run into each other.
        let key = format!("{} {}", event.source.replace('%', "%25").replace(' ', "%20"), event.id);
        Self {
            metric: event.r#type,
            units: event.data.remove("units").unwrap_or_default(),
            idempotency_key: if event.source.is_empty() || event.id.is_empty() { String::new() } else { key },
            timestamp: event.time.unwrap_or_default(),
            user_id: event.subject.unwrap_or_default(),
            dimensions: event.data,
            allow_overage: false,
        }
    }
}

impl<S: Sync> FromRequest<S> for Events {
    type Rejection = Failure;

    async fn from_request(request: Request, state: &S) -> Reply<Self> {
        let kind = request.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok()?.split(';').next());
        let events: Vec<CloudEvent> = match kind.unwrap_or_default().trim().to_ascii_lowercase().as_str() {
            "application/cloudevents+json" => vec![parse(&read(request).await?)?],
            "application/cloudevents-batch+json" => parse(&read(request).await?)?,
            _ => return Ok(Self(Body::from_request(request, state).await?.0)),
        };
        Ok(Self(IngestRequest { events: events.into_iter().map(Event::from).collect(), backfill: false }))
    }
}
