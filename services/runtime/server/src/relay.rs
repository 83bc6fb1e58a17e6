//! Serves the calls that a gateway sends on one stream. Each goes through its method's guard on its own.

use std::collections::HashMap;
use std::panic::AssertUnwindSafe;
use std::pin::Pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::{BoxFuture, OptionFuture};
use futures_util::stream::{self, BoxStream, FuturesUnordered};
use futures_util::{FutureExt, StreamExt};
use http::header::AUTHORIZATION;
use http::{HeaderMap, HeaderName, HeaderValue};
use hyper::body::Bytes;
use prost::Message;
use snug_api::{Error, text};
use snug_base::Tasks;
use snug_proto::relay::relay_service_server::RelayService;
use snug_proto::relay::{Call, MAX_CALLS, MAX_UNANSWERED, RelayRequest, RelayResponse};
use tokio::sync::mpsc;
use tokio::time::{Sleep, sleep, timeout};
use tonic::metadata::MetadataMap;
use tonic::{Request, Response, Status, Streaming};

use crate::connection_shedder::{ConnectionPermit, HeldBytes};
use crate::guard::Guard;

/// The state of a call, which counts against the connection as the request does.
const CALL_BYTES: usize = 3 << 10;
/// A proxy can balance only whole streams, and Envoy's default is to cut one off at 15 seconds.
const STREAM_AGE: Duration = Duration::from_secs(10);
/// For a caller to close its side, and for its last calls to end.
const STREAM_GRACE: Duration = Duration::from_secs(4);

type Method = Box<dyn Fn(Relayed) -> BoxFuture<'static, Result<Bytes, Status>> + Send + Sync>;

/// A method of a generated service.
pub type Handler<S, M, R> = for<'a> fn(&'a S, Request<M>) -> BoxFuture<'a, Result<Response<R>, Status>>;

/// The methods that can be relayed, by their full names.
#[derive(Default)]
pub(crate) struct Methods(HashMap<String, Method>);

pub(crate) struct Relays {
    pub methods: Arc<Methods>,
    pub listeners: Tasks,
}

struct Relayed {
    message: Bytes,
    headers: HeaderMap,
    max_wait: Duration,
    connection: Option<ConnectionPermit>,
}

/// One stream. It advances only as its answers are taken, so a caller that reads none can begin no more calls.
struct Relay {
    methods: Arc<Methods>,
    connection: Option<ConnectionPermit>,
    /// Until the caller closes its side.
    requests: Option<Streaming<RelayRequest>>,
    /// Bounded by [`MAX_UNANSWERED`].
    answers: (mpsc::UnboundedSender<Answer>, mpsc::UnboundedReceiver<Answer>),
    opened: Instant,
    begun: u32,
    unanswered: usize,
    closing: BoxFuture<'static, ()>,
    /// Once the caller has been asked to close.
    grace: Option<Pin<Box<Sleep>>>,
}

struct Answer {
    response: RelayResponse,
    _held: Option<Arc<HeldBytes>>,
}

impl Methods {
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
                // After a pause of this process. Its caller has had an error, and may have tried again elsewhere.
                if max_wait.is_zero() {
                    return Err(Error::unavailable("the call arrived too late").into());
                }
                let entries = guard.admission.entries_bytes(&message).map_err(|it| Error::invalid(it.to_string()))?;
                let _held = connection.as_ref().filter(|_| entries > 0).map(|connection| connection.hold(entries));
                let message = M::decode(message).map_err(|error| Error::invalid(error.to_string()))?;
                let request = Request::from_parts(MetadataMap::from_headers(headers), Default::default(), message);
                let reply =
                    guard.run_relayed(request, connection.as_ref(), max_wait, |request| method(&service, request));
                Ok(reply.await?.get_ref().encode_to_vec().into())
            };
            // A call that panicked would otherwise take the others' answers with it, and keep their places for good.
            let panicked = |_| Err(Error::internal("a relayed call panicked").into());
            AssertUnwindSafe(call).catch_unwind().map(move |end| end.unwrap_or_else(panicked)).boxed()
        };
        self.0.insert(name, Box::new(serve));
    }
}

#[tonic::async_trait]
impl RelayService for Relays {
    type RelayStream = BoxStream<'static, Result<RelayResponse, Status>>;

    async fn relay(&self, request: Request<Streaming<RelayRequest>>) -> Result<Response<Self::RelayStream>, Status> {
        let relay = Box::new(Relay {
            methods: self.methods.clone(),
            connection: request.extensions().get().cloned(),
            requests: Some(request.into_inner()),
            answers: mpsc::unbounded_channel(),
            opened: Instant::now(),
            begun: 0,
            unanswered: 0,
            closing: timeout(STREAM_AGE, self.listeners.stopping()).map(drop).boxed(),
            grace: None,
        });
        let next = async |mut relay: Box<Relay>| Ok(relay.next().await?.map(|response| (response, relay)));
        Ok(stream::try_unfold(relay, next).boxed().into())
    }
}

impl Relay {
    async fn next(&mut self) -> Result<Option<RelayResponse>, Status> {
        while self.requests.is_some() || self.unanswered > 0 {
            let requests = self.requests.as_mut().filter(|_| self.unanswered < MAX_UNANSWERED);
            tokio::select! {
                biased;
                Some(answer) = self.answers.1.recv() => {
                    self.unanswered -= 1;
                    return Ok(Some(answer.response));
                }
                () = &mut self.closing, if self.grace.is_none() && requests.is_some() => {
                    self.grace = Some(Box::pin(sleep(STREAM_GRACE)));
                    return Ok(Some(RelayResponse { closing: true, ..Default::default() }));
                }
                Some(()) = OptionFuture::from(self.grace.as_mut()) => {
                    return Err(Error::unavailable("the stream was not closed in time").into());
                }
                Some(request) = OptionFuture::from(requests.map(Streaming::message)) => match request? {
                    Some(request) => self.begin(request)?,
                    None => self.requests = None,
                },
            }
        }
        Ok(None)
    }

    /// The calls of a request share a task, and so reach a store's queue together.
    fn begin(&mut self, request: RelayRequest) -> Result<(), Status> {
        let bytes = request.encoded_len() + request.calls.len() * CALL_BYTES;
        let RelayRequest { method, authorizations, calls, sent_at_millis } = request;
        let delay = self.opened.elapsed().saturating_sub(Duration::from_millis(sent_at_millis.into()));
        let method = self.methods.0.get(&method).ok_or_else(|| Status::unimplemented("that method is not relayed"))?;
        text::count("calls", calls.len().max(authorizations.len()), MAX_CALLS)?;
        let held = self.connection.as_ref().map(|connection| Arc::new(connection.hold(bytes)));
        let tokens: Vec<_> =
            authorizations.into_iter().map(|token| HeaderValue::from_maybe_shared(token).ok()).collect();
        let begin = |Call { message, authorization, timeout_millis, trace }| {
            let header =
                |(name, value): (String, String)| Some((HeaderName::try_from(name).ok()?, value.try_into().ok()?));
            let mut headers: HeaderMap = trace.into_iter().take(2).filter_map(header).collect();
            if let Some(token) = authorization.and_then(|index| tokens.get(index as usize)?.clone()) {
                headers.insert(AUTHORIZATION, token);
            }
            let (call, max_wait) = (self.begun, Duration::from_millis(timeout_millis.into()).saturating_sub(delay));
            self.begun = call.wrapping_add(1);
            method(Relayed { message, headers, max_wait, connection: self.connection.clone() })
                .map(move |end| response(call, end))
        };
        let mut ends: FuturesUnordered<_> = calls.into_iter().map(begin).collect();
        self.unanswered += ends.len();
        let answers = self.answers.0.clone();
        tokio::spawn(async move {
            while let Some(response) = ends.next().await {
                _ = answers.send(Answer { response, _held: held.clone() });
            }
        });
        Ok(())
    }
}

fn response(call: u32, end: Result<Bytes, Status>) -> RelayResponse {
    match end {
        Ok(message) => RelayResponse { call, message, ..Default::default() },
        Err(status) => RelayResponse { call, failure: Some(status.into()), ..Default::default() },
    }
}
