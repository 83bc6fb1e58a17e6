//! The caller's credentials and preconditions, which are passed on unread.

use axum::extract::FromRequestParts;
use axum::http::header::{AUTHORIZATION, IF_MATCH, IF_NONE_MATCH};
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderValue};
use snug_api::{Code, Error};
use tonic::metadata::MetadataMap;
use utoipa::openapi::path::{Parameter, ParameterBuilder, ParameterIn};
use utoipa::{IntoParams, PartialSchema};

use crate::reply::{Failure, Reply};

const MAX_PRECONDITION_BYTES: usize = 4 << 10;
/// About what HTTP/2 counts for a header, besides its value.
const LINE_BYTES: usize = 48;

#[derive(Clone)]
pub struct Caller(pub HeaderValue);

impl Caller {
    pub fn of(headers: &HeaderMap) -> Option<Self> {
        headers.get(AUTHORIZATION).cloned().map(Self)
    }

    pub fn asks<T>(self, message: T) -> tonic::Request<T> {
        let metadata = MetadataMap::from_headers(HeaderMap::from_iter([(AUTHORIZATION, self.0)]));
        tonic::Request::from_parts(metadata, Default::default(), message)
    }
}

impl<S: Sync> FromRequestParts<S> for Caller {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Reply<Self> {
        let missing = || Code::Unauthorized.because("send a token as `Authorization: Bearer <token>`").into();
        Self::of(&parts.headers).ok_or_else(missing)
    }
}

/// A caller with its preconditions, which the service compares in the transaction that writes.
pub struct Editor(HeaderMap);

impl Editor {
    pub fn asks<T>(self, message: T) -> tonic::Request<T> {
        tonic::Request::from_parts(MetadataMap::from_headers(self.0), Default::default(), message)
    }
}

impl<S: Sync> FromRequestParts<S> for Editor {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Reply<Self> {
        let Caller(token) = Caller::from_request_parts(parts, state).await?;
        let mut headers = HeaderMap::from_iter([(AUTHORIZATION, token)]);
        for name in [IF_MATCH, IF_NONE_MATCH] {
            for line in parts.headers.get_all(&name) {
                headers.append(&name, line.clone());
            }
        }
        // Larger ones could end the connection to the service, which all callers share.
        let bytes: usize =
            headers.iter().filter(|(name, _)| **name != AUTHORIZATION).map(|(_, line)| LINE_BYTES + line.len()).sum();
        if bytes > MAX_PRECONDITION_BYTES {
            return Err(Error::invalid("If-Match and If-None-Match are over the limit of 4 KiB").into());
        }
        Ok(Self(headers))
    }
}

impl IntoParams for Editor {
    fn into_params(_: impl Fn() -> Option<ParameterIn>) -> Vec<Parameter> {
        let header = |(name, description)| {
            let header = ParameterBuilder::new().name(name).parameter_in(ParameterIn::Header);
            header.description(Some(description)).schema(Some(String::schema())).build()
        };
        let described = [
            ("If-Match", "The `etag` that was read. If it has changed since, the answer is a 412"),
            ("If-None-Match", "With `*`, the answer is a 412 if the thing exists"),
        ];
        described.map(header).into()
    }
}
