//! Serves calls that a gateway has sent together. Each goes through its method's guard on its own.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use futures_util::stream::{self, BoxStream, FuturesUnordered};
use futures_util::{FutureExt, StreamExt};
use http::header::AUTHORIZATION;
use http::{HeaderMap, HeaderName, HeaderValue};
use hyper::body::Bytes;
use prost::Message;
use snug_api::{Error, text};
use snug_proto::relay::relay_service_server::RelayService;
use snug_proto::relay::{Call, MAX_CALLS, RelayRequest, RelayResponse};
use tonic::metadata::MetadataMap;
use tonic::{Request, Response, Status};

use crate::connection_shedder::ConnectionPermit;
use crate::guard::Guard;

/// The state of a call, which counts against the connection as the request does.
const CALL_BYTES: usize = 3 << 10;

type Method = Box<dyn Fn(Relayed) -> BoxFuture<'static, Result<Bytes, Status>> + Send + Sync>;

/// The methods that can be relayed, by their full names.
#[derive(Default)]
pub(crate) struct Relays(HashMap<String, Method>);

struct Relayed {
    message: Bytes,
    headers: HeaderMap,
    max_wait: Duration,
    connection: Option<ConnectionPermit>,
}

impl Relays {
    pub fn add<S, M, R>(&mut self, guard: Arc<Guard>, service: Arc<S>, method: Handler<S, M, R>)
    where
        S: Send + Sync + 'static,
        M: Message + Default + 'static,
        R: Message + 'static,
    {
        let name = guard.full_name.clone();
        let serve = move |Relayed { message, headers, max_wait, connection }| {
            let (guard, service) = (guard.clone(), service.clone());
            let call = async move {
                let message = M::decode(message).map_err(|error| Error::invalid(error.to_string()))?;
                let request = Request::from_parts(MetadataMap::from_headers(headers), Default::default(), message);
                let reply =
                    guard.run_relayed(request, connection.as_ref(), max_wait, |request| method(&service, request));
                Ok(reply.await?.get_ref().encode_to_vec().into())
            };
            call.boxed()
        };
        self.0.insert(name, Box::new(serve));
    }
}

/// A method of a generated service.
pub(crate) type Handler<S, M, R> = for<'a> fn(&'a S, Request<M>) -> BoxFuture<'a, Result<Response<R>, Status>>;

#[tonic::async_trait]
impl RelayService for Relays {
    type RelayStream = BoxStream<'static, Result<RelayResponse, Status>>;

    async fn relay(&self, request: Request<RelayRequest>) -> Result<Response<Self::RelayStream>, Status> {
        let (_, extensions, RelayRequest { method, authorizations, calls }) = request.into_parts();
        let method = self.0.get(&method).ok_or_else(|| Status::unimplemented("that method is not relayed here"))?;
        text::count("calls", calls.len().max(authorizations.len()), MAX_CALLS)?;
        let held = extensions.get::<ConnectionPermit>().map(|connection| connection.hold(calls.len() * CALL_BYTES));
        let tokens: Vec<_> =
            authorizations.into_iter().map(|token| HeaderValue::from_maybe_shared(token).ok()).collect();
        let begin = |(index, Call { message, authorization, timeout_millis, trace }): (u32, Call)| {
            let header =
                |(name, value): (String, String)| Some((HeaderName::try_from(name).ok()?, value.try_into().ok()?));
            let mut headers: HeaderMap = trace.into_iter().take(2).filter_map(header).collect();
            if let Some(token) = authorization.and_then(|index| tokens.get(index as usize)?.clone()) {
                headers.insert(AUTHORIZATION, token);
            }
            let max_wait = Duration::from_millis(timeout_millis.into());
            method(Relayed { message, headers, max_wait, connection: extensions.get().cloned() })
                .map(move |end| answer(index, end))
        };
        let mut answers: FuturesUnordered<_> = (0..).zip(calls).map(begin).collect();
        // The reply's head waits for the first, so that the two leave in one write.
        let first = answers.next().await;
        let holding = move |answer| {
            let _held = &held;
            Ok(answer)
        };
        Ok(stream::iter(first).chain(answers).map(holding).boxed().into())
    }
}

fn answer(call: u32, end: Result<Bytes, Status>) -> RelayResponse {
    match end {
        Ok(message) => RelayResponse { call, message, failure: None },
        Err(status) => RelayResponse { call, message: Bytes::new(), failure: Some(status.into()) },
    }
}
