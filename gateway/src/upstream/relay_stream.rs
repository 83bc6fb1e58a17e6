//! One lasting stream of calls to one replica, and the callers who wait for its answers.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use axum::body::Bytes;
use snug_proto::relay::relay_service_client::RelayServiceClient;
use snug_proto::relay::{MAX_UNANSWERED, RelayRequest};
use tokio::sync::{mpsc, oneshot};
use tokio::time::{sleep, timeout};
use tonic::Status;
use tonic::transport::Channel;

use super::transport::late;

/// For a stream to open, and before the next if it does not.
const OPENING: Duration = Duration::from_secs(1);
/// Well past the age at which a service ends a stream.
const LONGEST_LIFE: Duration = Duration::from_secs(20);

pub(super) type Waiter = oneshot::Sender<End>;

pub(super) enum End {
    Answered(Result<Bytes, Status>),
    /// No stream could take the call.
    NotBegun,
}

#[derive(Clone, Default)]
pub(super) struct RelayStream(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    phase: Phase,
    sent: u32,
    /// By their calls' places in the stream.
    waiters: HashMap<u32, Waiter>,
}

#[derive(Default)]
enum Phase {
    /// It takes no call until the service has accepted it, so one that is refused loses none.
    #[default]
    Opening,
    /// Bounded by [`MAX_UNANSWERED`].
    Open { requests: mpsc::UnboundedSender<RelayRequest>, began: Instant },
    /// It takes no more calls, and another can take its place.
    Closed,
}

impl RelayStream {
    pub fn open(channel: Channel) -> Self {
        let stream = Self::default();
        tokio::spawn(stream.clone().run(channel));
        stream
    }

    pub fn is_closed(&self) -> bool {
        matches!(self.state().phase, Phase::Closed)
    }

    /// Sends a request, which has a waiter for each call. If it cannot, it gives those back.
    pub fn send(&self, request: RelayRequest, waiters: Vec<Waiter>) -> Result<(), Vec<Waiter>> {
        let state = &mut *self.state();
        let Phase::Open { requests, began } = &state.phase else { return Err(waiters) };
        let request = RelayRequest { sent_at_millis: began.elapsed().as_millis() as u32, ..request };
        if state.waiters.len() + waiters.len() > MAX_UNANSWERED || requests.send(request).is_err() {
            return Err(waiters);
        }
        for waiter in waiters {
            state.waiters.insert(state.sent, waiter);
            state.sent += 1;
        }
        Ok(())
    }

    async fn run(self, channel: Channel) {
        let failure = match timeout(LONGEST_LIFE, self.receive(channel)).await {
            Ok(Ok(())) => Status::unavailable("it left a call unanswered"),
            Ok(Err(status)) => status,
            Err(_) => late().into(),
        };
        let mut state = self.state();
        state.phase = Phase::Closed;
        for (_, waiter) in state.waiters.drain() {
            _ = waiter.send(End::Answered(Err(failure.clone())));
        }
    }

    async fn receive(&self, channel: Channel) -> Result<(), Status> {
        let began = Instant::now();
        let (requests, mut unsent) = mpsc::unbounded_channel();
        let unsent = futures_util::stream::poll_fn(move |context| unsent.poll_recv(context));
        let Ok(Ok(reply)) = timeout(OPENING, RelayServiceClient::new(channel).relay(unsent)).await else {
            sleep(OPENING).await;
            return Ok(());
        };
        self.state().phase = Phase::Open { requests, began };
        let mut answers = reply.into_inner();
        while let Some(answer) = answers.message().await? {
            if answer.closing {
                self.state().phase = Phase::Closed;
                continue;
            }
            let end = answer.failure.map_or(Ok(answer.message), |failure| Err(failure.into()));
            let waiter = self.state().waiters.remove(&answer.call);
            _ = waiter.map(|waiter| waiter.send(End::Answered(end)));
        }
        Ok(())
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
