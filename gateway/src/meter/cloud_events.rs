//! One CloudEvent, from JSON or from `ce-*` headers, as an event of Snug's; and the handshake of its senders.

use axum::http::header::ALLOW;
use axum::http::{HeaderMap, HeaderValue};
use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode;
use serde::Deserialize;
use serde_json::value::RawValue;
use sha2::{Digest, Sha256};
use snug_api::Error;
use snug_api::text::MAX_KEY_BYTES;
use snug_proto::bounded::Map;
use snug_proto::json::{null_as_default, text_or_number};
use snug_proto::meter::Event;

use crate::reply::Reply;
use crate::request::parse_object;

/// Other attributes are extensions, which a consumer must tolerate.
#[derive(Deserialize)]
pub struct CloudEvent {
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
    data: Option<Box<RawValue>>,
    data_base64: Option<String>,
}

#[derive(Deserialize)]
enum Version {
    #[serde(rename = "1.0")]
    One,
}

/// No more fields than an event may have dimensions, which they become.
type Data<'a> = Map<&'a RawValue, 100>;

/// Agrees to a sender's webhook validation request. That grants nothing: each delivery still needs a token.
pub async fn handshake(request: HeaderMap) -> HeaderMap {
    let mut reply = HeaderMap::from_iter([(ALLOW, HeaderValue::from_static("OPTIONS, POST"))]);
    if let Some(origin) = request.get("webhook-request-origin") {
        reply.insert("webhook-allowed-origin", origin.clone());
        reply.insert("webhook-allowed-rate", HeaderValue::from_static("*"));
    }
    reply
}

/// Binary mode: the attributes are headers, and the body is the data.
pub fn from_binary(headers: &HeaderMap, body: &[u8]) -> Reply<Event> {
    let mut attributes = serde_json::Map::new();
    for name in ["specversion", "type", "source", "id", "subject", "time"] {
        let Some(value) = headers.get(format!("ce-{name}")) else { continue };
        let text = percent_decode(&unquoted(value.as_bytes())).decode_utf8().map(String::from);
        let text = text.map_err(|_| Error::invalid(format!("the header ce-{name} is not percent-encoded UTF-8")))?;
        attributes.insert(name.into(), text.into());
    }
    let event: CloudEvent = parse_object(serde_json::Value::Object(attributes).to_string().as_bytes())?;
    event.with_data(body)
}

/// The binding has a receiver undo HTTP's quoting first.
fn unquoted(value: &[u8]) -> Vec<u8> {
    let [b'"', inside @ .., b'"'] = value else { return value.to_vec() };
    let mut bytes = inside.iter().copied();
    std::iter::from_fn(|| bytes.next().and_then(|byte| if byte == b'\\' { bytes.next() } else { Some(byte) })).collect()
}

impl CloudEvent {
    /// Empty if either part is missing, which the meter refuses.
    pub fn key(&self) -> String {
        if self.source.is_empty() || self.id.is_empty() {
            return String::new();
        }
        // A source then holds no space, so the two parts cannot run into each other.
        let key = format!("{} {}", self.source.replace('%', "%25").replace(' ', "%20"), self.id);
        // The digest has no space, so it is no other event's key.
        if key.len() > MAX_KEY_BYTES { format!("sha256:{}", hex::encode(Sha256::digest(key))) } else { key }
    }

    pub fn into_event(mut self) -> Reply<Event> {
        match (self.data.take(), self.data_base64.take()) {
            (None, None) => self.with_data(b""),
            (Some(data), None) => self.with_data(data.get().as_bytes()),
            (None, Some(encoded)) => {
                let data = BASE64_STANDARD.decode(encoded).map_err(|_| Error::invalid("data_base64 is not Base64"))?;
                self.with_data(&data)
            }
            (Some(_), Some(_)) => Err(Error::invalid("an event has data or data_base64, not both").into()),
        }
    }

    fn with_data(self, json: &[u8]) -> Reply<Event> {
        let not_an_object =
            |cause| Error::invalid(format!("an event's data must be a JSON object, such as {{\"units\": 1}}: {cause}"));
        let data: Option<Data> =
            if json.is_empty() { None } else { serde_json::from_slice(json).map_err(not_an_object)? };
        let mut event = Event {
            idempotency_key: self.key(),
            metric: self.r#type,
            timestamp: self.time.unwrap_or_default(),
            user_id: self.subject.unwrap_or_default(),
            ..Event::default()
        };
        for (name, value) in data.into_iter().flat_map(|data| data.0) {
            let text = || text_or_number(value).map_err(Error::internal);
            match (name.as_str(), value.get()) {
                ("allow_overage", "true") => event.allow_overage = true,
                ("allow_overage", "false" | "null") => {}
                ("allow_overage", _) => return Err(Error::invalid("allow_overage must be true or false").into()),
                ("units", "\"\"") => {}
                ("units", _) => event.units = text()?,
                (_, json) if json.starts_with(['{', '[']) => event.nested.push(name),
                (_, "\"\"") => _ = event.dimensions.insert(name, String::new()),
                _ => _ = event.dimensions.insert(name, text()?),
            }
        }
        Ok(event)
    }
}
