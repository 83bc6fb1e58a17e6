//! The caller's credentials, which are passed on unread.

use axum::extract::FromRequestParts;
use axum::http::header::AUTHORIZATION;
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderValue};
use snug_api::Code;
use tonic::metadata::MetadataMap;

use crate::reply::{Failure, Reply};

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
