//! Etags as HTTP carries them. The services compare them, in the transaction that writes.

use axum::extract::FromRequestParts;
use axum::http::header::{AUTHORIZATION, ETAG, IF_MATCH, IF_NONE_MATCH};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode};
use axum::response::IntoResponse;
use serde::Serialize;
use snug_api::Error;
use snug_proto::{meter, platform_limiter, throttle};
use tonic::metadata::MetadataMap;
use utoipa::openapi::path::{Parameter, ParameterBuilder, ParameterIn};
use utoipa::{IntoParams, PartialSchema};

use crate::caller::Caller;
use crate::reply::{Failure, Reply, enveloped};

const MAX_PRECONDITION_BYTES: usize = 4 << 10;
/// About what HTTP/2 counts for a header, besides its value.
const LINE_BYTES: usize = 48;

/// A caller's credentials and preconditions.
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

/// A message with an `etag`.
pub trait Tagged: Serialize + Default {
    fn etag(&self) -> &str;
}

macro_rules! tagged {
    ($($package:ident::{$($message:ident),*}),*) => {
        $($(impl Tagged for $package::$message {
            fn etag(&self) -> &str {
                &self.etag
            }
        })*)*
    };
}

tagged!(
    throttle::{Plan, Override},
    platform_limiter::{Limit, Tier, ModuleRule, EndpointRule, User},
    meter::{Metric, User, DatedPrice, ListPricesResponse, DeletePriceResponse}
);

pub fn ok_tagged(thing: Option<impl Tagged>) -> Reply {
    with_etag(StatusCode::OK, thing.unwrap_or_default())
}

pub fn created_tagged(thing: Option<impl Tagged>) -> Reply {
    with_etag(StatusCode::CREATED, thing.unwrap_or_default())
}

fn with_etag(status: StatusCode, thing: impl Tagged) -> Reply {
    Ok(([(ETAG, format!("\"{}\"", thing.etag()))], enveloped(status, thing)?).into_response())
}
