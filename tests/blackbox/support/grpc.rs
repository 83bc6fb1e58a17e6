//! Calls over a real gRPC connection, with answers in REST's form, so that one suite serves both.

use std::sync::LazyLock;

use serde::{Serialize, de::DeserializeOwned};
use tokio::runtime::Runtime;
use tonic::transport::{Channel, Endpoint};
use tonic::{Code, Request, Response, Status};
use tonic_types::StatusExt;

use super::{Answer, User, Value, json, parse_exactly};

pub static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());

pub fn message<T: DeserializeOwned>(fields: Value) -> T {
    serde_json::from_value(fields).unwrap()
}

/// An update's mask, which names a quota's fields as REST would.
pub fn mask(fields: &Value) -> Option<prost_types::FieldMask> {
    let paths = |(name, value): (&String, &Value)| match value.as_object().filter(|_| name == "quota") {
        Some(quota) => quota.keys().map(|field| format!("quota.{field}")).collect(),
        None => vec![name.clone()],
    };
    Some(prost_types::FieldMask { paths: fields.as_object().unwrap().iter().flat_map(paths).collect() })
}

impl User {
    pub fn channel(&self) -> Channel {
        let _inside = RUNTIME.enter();
        Endpoint::from_shared(format!("http://127.0.0.1:{}", self.grpc)).unwrap().connect_lazy()
    }

    pub fn asks<T>(&self, message: T) -> Request<T> {
        let mut request = Request::new(message);
        request.metadata_mut().insert("authorization", format!("Bearer {}", self.token).parse().unwrap());
        for (name, value) in &self.headers {
            request.metadata_mut().append(*name, value.parse().unwrap());
        }
        request
    }
}

/// Runs a call. A reply that only wraps a resource stands for that resource, as on REST.
pub fn answer<T: Serialize>(call: impl Future<Output = Result<Response<T>, Status>>) -> Answer {
    let (status, text) = match RUNTIME.block_on(call) {
        Ok(reply) => {
            (200, format!(r#"{{"status": 200, "data": {}}}"#, serde_json::to_string(reply.get_ref()).unwrap()))
        }
        Err(error) => {
            let status = match error.code() {
                Code::InvalidArgument => 400,
                Code::Unauthenticated => 401,
                Code::PermissionDenied => 403,
                Code::NotFound => 404,
                Code::AlreadyExists | Code::FailedPrecondition => 409,
                Code::Aborted => 412,
                Code::ResourceExhausted => 429,
                Code::Unavailable => 503,
                _ => 0,
            };
            let mut failure = json!({"status": status, "msg": error.message()});
            if let Some(info) = error.get_details_error_info() {
                failure["error"] = info.reason.into();
                for (name, text) in info.metadata {
                    match name.strip_prefix("blocked_by_") {
                        Some(field) => failure["blocked_by"][field] = text.into(),
                        None => failure[name] = parse_exactly(&text).unwrap_or(text.into()),
                    }
                }
            }
            (status, failure.to_string())
        }
    };
    let mut body = parse_exactly(&text).unwrap();
    if let Some(fields) = body["data"].as_object().filter(|fields| fields.len() == 1)
        && let Some(resource) = fields.values().find(|value| value.is_object())
    {
        body["data"] = resource.clone();
    }
    Answer { status, headers: Default::default(), body, text }
}

/// Removes the key that REST would send as a header.
pub fn take_key(fields: &mut Value) -> String {
    fields.as_object_mut().unwrap().remove("idempotency_key").map(message).unwrap_or_default()
}
