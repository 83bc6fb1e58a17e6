//! A grant's body, whose times may be dates. A `Timestamp` cannot hold one, so they go to the meter in other fields.

use axum::extract::{FromRequest, Request};
use serde_json::value::RawValue;
use snug_api::Error;
use snug_proto::bounded::Map;
use snug_proto::meter::CreateGrantRequest;

use crate::reply::{Failure, Reply};
use crate::request::{parse_object, read};

/// No time with an offset is this short.
const DATE_BYTES: usize = "2037-02-01".len();

pub struct GrantBody(pub CreateGrantRequest);

impl<S: Sync> FromRequest<S> for GrantBody {
    type Rejection = Failure;

    async fn from_request(request: Request, _: &S) -> Reply<Self> {
        let bytes = read(request).await?;
        let bytes = if bytes.is_empty() { &b"{}"[..] } else { &bytes };
        let Map::<Box<RawValue>>(mut fields) = parse_object(bytes)?;
        let [effective_date, expiry_date] = ["effective_at", "expires_at"].map(|name| {
            let text = fields.get(name).and_then(|value| serde_json::from_str::<String>(value.get()).ok());
            text.filter(|text| text.len() == DATE_BYTES).inspect(|_| drop(fields.remove(name))).unwrap_or_default()
        });
        if effective_date.is_empty() && expiry_date.is_empty() {
            return parse_object(bytes).map(Self);
        }
        let rest = parse_object(&serde_json::to_vec(&fields).map_err(Error::internal)?)?;
        Ok(Self(CreateGrantRequest { effective_date, expiry_date, ..rest }))
    }
}
