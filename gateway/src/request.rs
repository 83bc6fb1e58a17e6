//! Reads the parts of a request. What cannot be read gets an envelope that names the cause.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::request::Parts;
use prost_types::FieldMask;
use serde::de::{Deserialize, DeserializeOwned};
use serde_json::value::RawValue;
use snug_api::{Error, MAX_LARGE_MESSAGE_BYTES, MAX_MESSAGE_BYTES, mask};
use snug_proto::bounded::Map;

use crate::permit::RestPermit;
use crate::reply::{Failure, Reply};

fn invalid(message: impl Into<String>) -> Failure {
    Error::invalid(message).into()
}

/// Whether a path is the services', and not the console's or the documentation's.
pub fn is_api(path: &str) -> bool {
    path.starts_with("/api/") || path.starts_with("/admin/")
}

/// The `Idempotency-Key` header, or nothing.
pub struct IdempotencyKey(pub String);

impl<S: Sync> FromRequestParts<S> for IdempotencyKey {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Reply<Self> {
        let key = parts.headers.get("idempotency-key").map_or(&[][..], |value| value.as_bytes());
        String::from_utf8(key.to_vec()).map(Self).map_err(|_| invalid("the Idempotency-Key header is not UTF-8"))
    }
}

pub struct Path<T>(pub T);

/// The names in a path. URL libraries resolve `.` and `..`, even if escaped, so those may follow a `%1F`, which no
/// name can hold.
pub trait Names: DeserializeOwned + Send {
    fn unmarked(self) -> Self;
}

impl Names for String {
    fn unmarked(self) -> Self {
        match self.strip_prefix('\u{1f}') {
            Some(dots @ ("." | "..")) => dots.into(),
            _ => self,
        }
    }
}

impl Names for (String, String) {
    fn unmarked(self) -> Self {
        (self.0.unmarked(), self.1.unmarked())
    }
}

impl<T: Names, S: Send + Sync> FromRequestParts<S> for Path<T> {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Reply<Self> {
        let path = axum::extract::Path::<T>::from_request_parts(parts, state).await;
        path.map(|path| Self(path.0.unmarked())).map_err(|rejection| invalid(rejection.body_text()))
    }
}

pub struct Query<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Query<T> {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Reply<Self> {
        let pairs = form_urlencoded::parse(parts.uri.query().unwrap_or_default().as_bytes());
        let query = serde_path_to_error::deserialize(serde_urlencoded::Deserializer::new(pairs));
        query.map(Self).map_err(|error| invalid(format!("bad query parameter: {error}")))
    }
}

/// Raises the limit on the body that is read after it.
#[derive(Clone)]
pub struct Large;

impl<S: Sync> FromRequestParts<S> for Large {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Reply<Self> {
        parts.extensions.insert(Self);
        Ok(Self)
    }
}

/// A body, read as JSON whatever its `Content-Type`.
pub struct Body<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequest<S> for Body<T> {
    type Rejection = Failure;

    async fn from_request(request: Request, _: &S) -> Reply<Self> {
        parse_object(or_no_fields(&read(request).await?)).map(Self)
    }
}

/// No body is a body with no fields, since some routes need none.
pub fn or_no_fields(body: &[u8]) -> &[u8] {
    if body.is_empty() { b"{}" } else { body }
}

/// A body whose `times` may be dates. A `Timestamp` cannot hold one, so those are returned apart, or else are empty.
pub async fn read_with_dates<T: DeserializeOwned, const N: usize>(
    request: Request,
    times: [&str; N],
) -> Reply<(T, [String; N])> {
    // No time with an offset is this short.
    const DATE_BYTES: usize = "2037-02-01".len();
    let bytes = read(request).await?;
    let Map::<Box<RawValue>>(mut fields) = parse_object(or_no_fields(&bytes))?;
    let dates = times.map(|name| {
        let text = fields.get(name).and_then(|value| serde_json::from_str::<String>(value.get()).ok());
        text.filter(|text| text.len() == DATE_BYTES).inspect(|_| drop(fields.remove(name))).unwrap_or_default()
    });
    let rest = if dates.iter().all(String::is_empty) {
        bytes
    } else {
        serde_json::to_vec(&fields).map_err(Error::internal)?.into()
    };
    Ok((parse_object(or_no_fields(&rest))?, dates))
}

/// A body with some of a resource's fields, and the names of those.
pub struct Patch<T>(pub T, pub FieldMask);

impl<T: DeserializeOwned + prost::Name, S: Sync> FromRequest<S> for Patch<T> {
    type Rejection = Failure;

    async fn from_request(request: Request, _: &S) -> Reply<Self> {
        let bytes = read(request).await?;
        Ok(Self(parse_object(&bytes)?, mask::of_json::<T>(&bytes)))
    }
}

pub async fn read(request: Request) -> Reply<Bytes> {
    let (mut head, body) = request.into_parts();
    let permit =
        head.extensions.remove::<Arc<RestPermit>>().ok_or_else(|| Error::internal("a request has no permit"))?;
    let limit = head.extensions.get().map_or(MAX_MESSAGE_BYTES, |Large| MAX_LARGE_MESSAGE_BYTES);
    drop(head);
    Ok(permit.read(body, limit).await?)
}

pub fn parse_object<T: DeserializeOwned>(bytes: &[u8]) -> Reply<T> {
    // Serde would also fill a struct from an array.
    if !bytes.trim_ascii_start().starts_with(b"{") {
        return Err(invalid("the body must be a JSON object, in UTF-8 without a byte-order mark"));
    }
    parse(bytes)
}

pub fn parse<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Reply<T> {
    serde_json::from_slice(bytes).map_err(|plain| {
        // Tracking the path costs time, so it is done only to explain a failure.
        match serde_path_to_error::deserialize::<_, T>(&mut serde_json::Deserializer::from_slice(bytes)) {
            Err(located) if plain.is_data() => invalid(in_plain_words(&located.to_string())),
            _ => invalid(format!("the body is not valid JSON: {plain}")),
        }
    })
}

/// The path has said where, and Rust's types mean nothing to a caller.
fn in_plain_words(message: &str) -> String {
    let message = message.rsplit_once(" at line ").map_or(message, |(what, _)| what);
    match message.strip_suffix("expected i64") {
        Some(found) => format!("{found}expected a whole number"),
        None => message.to_owned(),
    }
}
