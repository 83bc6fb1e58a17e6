//! Sends the calls of one method that are waiting anyway in one call to their service. There is no timer.

use std::sync::Arc;
use std::time::Duration;

use axum::body::Bytes;
use axum::http::header::AUTHORIZATION;
use axum::http::uri::PathAndQuery;
use axum::http::{HeaderMap, HeaderValue};
use prost::Message;
use snug_api::Error;
use snug_proto::codec::Codec;
use snug_proto::relay::relay_service_client::RelayServiceClient;
use snug_proto::relay::{Call, MAX_BYTES, MAX_CALLS, RelayRequest};
use tokio::sync::{mpsc, oneshot};
use tonic::{Request, Response, Status};

use super::transport::{Transport, late};

/// A call that finds the queue full, or that is larger than this, goes alone.
const MAX_WAITING: usize = 4096;
const MAX_CALL_BYTES: usize = MAX_BYTES / 8;
/// Room for the method's name, and for each call's tags and lengths.
const FRAMING_BYTES: usize = 256 + 16 * MAX_CALLS;

pub(crate) struct Relay {
    route: Route,
    queue: mpsc::Sender<Waiting>,
    /// Each call that is under way holds a clone.
    under_way: Arc<()>,
}

#[derive(Clone)]
struct Route {
    transport: Transport,
    path: &'static str,
    max_wait: Duration,
}

struct Waiting {
    call: Call,
    token: Option<HeaderValue>,
    waiter: oneshot::Sender<End>,
}

#[derive(Clone)]
enum End {
    Answered(Result<Bytes, Status>),
    /// The service has too many relays, or the call was alone after all.
    NotBegun,
}

#[derive(Default)]
struct Batch {
    request: RelayRequest,
    /// Each until it has been answered.
    waiters: Vec<Option<oneshot::Sender<End>>>,
    bytes: usize,
}

impl Relay {
    /// `max_wait` is how long a call waits.
    pub(super) fn open(transport: Transport, path: &'static str, max_wait: Duration) -> Self {
        let route = Route { transport, path, max_wait };
        let (queue, waiting) = mpsc::channel(MAX_WAITING);
        tokio::spawn(gather(waiting, route.clone()));
        Self { route, queue, under_way: Arc::default() }
    }

    pub async fn call<M, R>(&self, request: Request<M>) -> Result<Response<R>, Status>
    where
        M: Message + 'static,
        R: Message + Default + 'static,
    {
        let under_way = self.under_way.clone();
        let is_alone = Arc::strong_count(&under_way) == 2;
        if !is_alone
            && let Some(end) = self.enqueue(&request)
            && let End::Answered(reply) = end.await.map_err(|_| late())?
        {
            return Ok(R::decode(reply?).map_err(Error::internal)?.into());
        }
        // Boxed, so that a relayed call does not carry a client's state.
        Box::pin(async {
            let mut client = tonic::client::Grpc::new(self.route.transport.clone());
            client.ready().await?;
            client.unary(request, PathAndQuery::from_static(self.route.path), Codec::default()).await
        })
        .await
    }

    fn enqueue(&self, request: &Request<impl Message>) -> Option<oneshot::Receiver<End>> {
        let mut trace = HeaderMap::new();
        snug_telemetry::propagate(&mut trace);
        let call = Call {
            message: request.get_ref().encode_to_vec().into(),
            authorization: None,
            timeout_millis: self.route.max_wait.as_millis() as u32,
            trace: trace
                .iter()
                .filter_map(|(name, value)| Some((name.to_string(), value.to_str().ok()?.into())))
                .collect(),
        };
        let (waiter, end) = oneshot::channel();
        let waiting = Waiting { call, token: request.metadata().as_ref().get(AUTHORIZATION).cloned(), waiter };
        (waiting.bytes() <= MAX_CALL_BYTES && self.queue.try_send(waiting).is_ok()).then_some(end)
    }
}

impl Waiting {
    fn bytes(&self) -> usize {
        self.call.encoded_len() + self.token.as_ref().map_or(0, HeaderValue::len)
    }
}

/// No batch waits for another, so a slow call holds up no one.
async fn gather(mut queue: mpsc::Receiver<Waiting>, route: Route) {
    while let Some(first) = queue.recv().await {
        // Requests that have been read but not yet run would otherwise just miss this batch.
        tokio::task::yield_now().await;
        let mut batch = Batch::default();
        batch.add(first);
        for waiting in std::iter::from_fn(|| queue.try_recv().ok()).take(MAX_WAITING) {
            if batch.waiters.len() == MAX_CALLS || FRAMING_BYTES + batch.bytes + waiting.bytes() > MAX_BYTES {
                std::mem::take(&mut batch).start(&route);
            }
            batch.add(waiting);
        }
        batch.start(&route);
    }
}

impl Batch {
    fn add(&mut self, Waiting { mut call, token, waiter }: Waiting) {
        let tokens = &mut self.request.authorizations;
        call.authorization = token.map(|token| {
            let known = tokens.iter().position(|other| other == token.as_bytes());
            known.unwrap_or_else(|| {
                self.bytes += token.len();
                tokens.push(Bytes::copy_from_slice(token.as_bytes()));
                tokens.len() - 1
            }) as u32
        });
        self.bytes += call.encoded_len();
        self.request.calls.push(call);
        self.waiters.push(Some(waiter));
    }

    fn start(mut self, route: &Route) {
        if self.waiters.len() == 1 {
            return self.finish(&End::NotBegun);
        }
        let Route { transport, path, max_wait } = route.clone();
        self.request.method = path[1..].to_owned();
        tokio::spawn(async move {
            let end = tokio::time::timeout(max_wait, self.send(transport)).await;
            self.finish(&end.unwrap_or_else(|_| End::Answered(Err(late().into()))));
        });
    }

    /// Returns the end of any call that it has not answered.
    async fn send(&mut self, transport: Transport) -> End {
        let mut answers = match RelayServiceClient::new(transport).relay(std::mem::take(&mut self.request)).await {
            Ok(reply) => reply.into_inner(),
            Err(status) if !status.details().is_empty() => return End::NotBegun,
            Err(status) => return End::Answered(Err(status)),
        };
        loop {
            let answer = match answers.message().await {
                Ok(Some(answer)) => answer,
                Ok(None) => return End::Answered(Err(Status::unavailable("it left a call unanswered"))),
                Err(status) => return End::Answered(Err(status)),
            };
            if let Some(waiter) = self.waiters.get_mut(answer.call as usize).and_then(Option::take) {
                _ = waiter
                    .send(End::Answered(answer.failure.map_or(Ok(answer.message), |failure| Err(failure.into()))));
            }
        }
    }

    fn finish(self, end: &End) {
        self.waiters.into_iter().flatten().for_each(|waiter| _ = waiter.send(end.clone()));
    }
}
