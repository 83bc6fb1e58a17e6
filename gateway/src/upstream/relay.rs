//! Sends the calls of one method over a lasting stream to each replica, those that are waiting anyway in one message.
//! There is no timer. A call that no stream can take goes by itself.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Bytes;
use axum::http::header::AUTHORIZATION;
use axum::http::uri::PathAndQuery;
use axum::http::{HeaderMap, HeaderValue};
use prost::Message;
use snug_api::Error;
use snug_proto::codec::Codec;
use snug_proto::relay::{Call, MAX_BYTES, MAX_CALLS, RelayRequest};
use tokio::sync::{mpsc, oneshot};
use tonic::{Request, Response, Status};

use super::relay_stream::{End, RelayStream, Waiter};
use super::replicas::Replicas;
use super::transport::{Transport, late};

const MAX_WAITING: usize = 4096;
const MAX_CALL_BYTES: usize = MAX_BYTES / 8;
/// Room for the method's name, and for each call's tags and lengths.
const FRAMING_BYTES: usize = 256 + 16 * MAX_CALLS;

pub(crate) struct Relay {
    transport: Transport,
    path: &'static str,
    max_wait: Duration,
    queue: mpsc::Sender<Waiting>,
}

struct Waiting {
    call: Call,
    token: Option<HeaderValue>,
    waiter: Waiter,
}

#[derive(Default)]
struct Batch {
    request: RelayRequest,
    waiters: Vec<Waiter>,
    bytes: usize,
}

struct Sender {
    method: &'static str,
    replicas: Arc<Replicas>,
    streams: HashMap<SocketAddr, RelayStream>,
    turn: usize,
}

impl Relay {
    /// `max_wait` is how long a call waits.
    pub(super) fn open(
        transport: Transport,
        replicas: Option<Arc<Replicas>>,
        path: &'static str,
        max_wait: Duration,
    ) -> Self {
        let (queue, waiting) = mpsc::channel(MAX_WAITING);
        if let Some(replicas) = replicas {
            tokio::spawn(Sender { method: &path[1..], replicas, streams: HashMap::new(), turn: 0 }.run(waiting));
        }
        Self { transport, path, max_wait, queue }
    }

    pub async fn call<M, R>(&self, request: Request<M>) -> Result<Response<R>, Status>
    where
        M: Message + 'static,
        R: Message + Default + 'static,
    {
        if let Some(end) = self.enqueue(&request)
            && let End::Answered(reply) = end.await.map_err(|_| late())?
        {
            return Ok(R::decode(reply?).map_err(Error::internal)?.into());
        }
        // Boxed, so that a relayed call does not carry a client's state.
        Box::pin(async {
            let mut client = tonic::client::Grpc::new(self.transport.clone());
            client.ready().await?;
            client.unary(request, PathAndQuery::from_static(self.path), Codec::default()).await
        })
        .await
    }

    fn enqueue(&self, request: &Request<impl Message>) -> Option<oneshot::Receiver<End>> {
        let mut trace = HeaderMap::new();
        snug_telemetry::propagate(&mut trace);
        let call = Call {
            message: request.get_ref().encode_to_vec().into(),
            authorization: None,
            timeout_millis: self.max_wait.as_millis() as u32,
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

impl Sender {
    async fn run(mut self, mut queue: mpsc::Receiver<Waiting>) {
        while let Some(first) = queue.recv().await {
            // Requests that have been read but not yet run would otherwise just miss this batch.
            tokio::task::yield_now().await;
            let mut batch = Batch::default();
            batch.add(first);
            for waiting in std::iter::from_fn(|| queue.try_recv().ok()).take(MAX_WAITING) {
                if batch.waiters.len() == MAX_CALLS || FRAMING_BYTES + batch.bytes + waiting.bytes() > MAX_BYTES {
                    self.send(std::mem::take(&mut batch));
                }
                batch.add(waiting);
            }
            self.send(batch);
        }
    }

    fn send(&mut self, Batch { mut request, waiters, .. }: Batch) {
        request.method = self.method.to_owned();
        self.streams.retain(|_, stream| !stream.is_closed());
        self.turn = self.turn.wrapping_add(1);
        let sent = match self.replicas.healthy(self.turn) {
            Some(replica) => {
                let open = || RelayStream::open(replica.channel.clone());
                self.streams.entry(replica.address).or_insert_with(open).send(request, waiters)
            }
            None => Err(waiters),
        };
        sent.err().into_iter().flatten().for_each(|waiter| _ = waiter.send(End::NotBegun));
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
        self.waiters.push(waiter);
    }
}
