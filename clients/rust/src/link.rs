//! A connection on a runtime, and how long a call over it may take.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};
use futures_util::future::BoxFuture;
use tokio::runtime::Handle;
use tokio::sync::Semaphore;
use tokio::time::{Instant, MissedTickBehavior, interval_at, timeout};
use tonic::{Response, Status};

use crate::error::{Error, Result};
use crate::proto::keys::key_service_client::KeyServiceClient;
use crate::proto::meter::meter_service_client::MeterServiceClient;
use crate::proto::throttle::PeekRequest;
use crate::proto::throttle::throttle_service_client::ThrottleServiceClient;
use crate::transport::Transport;

/// How long a call that is safe to repeat is repeated for.
pub(crate) const PATIENCE: Duration = Duration::from_secs(10);
/// Snug itself answers within two seconds.
pub(crate) const ATTEMPT: Duration = Duration::from_secs(3);
pub(crate) const BACKOFF: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(50))
    .with_max_delay(Duration::from_millis(500))
    .with_jitter()
    .without_max_times();

/// A time limit is counted in this many ticks.
const TICKS: u32 = 25;
/// So many late ticks count as one on time. If they counted for nothing, a busy runtime could wait for ever.
const LATE_TICKS: u32 = 10;

#[derive(Clone)]
pub(crate) struct Link {
    pub transport: Transport,
    /// The one that drives the connection.
    pub runtime: Handle,
    /// Has one permit, for the call that keeps a connection opening.
    opener: Arc<Semaphore>,
}

impl Link {
    pub fn new(transport: Transport, runtime: Handle) -> Self {
        Self { transport, runtime, opener: Arc::new(Semaphore::new(1)) }
    }

    pub fn throttle(&self) -> ThrottleServiceClient<Transport> {
        ThrottleServiceClient::new(self.transport.clone())
    }

    pub fn keys(&self) -> KeyServiceClient<Transport> {
        KeyServiceClient::new(self.transport.clone())
    }

    pub fn meter(&self) -> MeterServiceClient<Transport> {
        MeterServiceClient::new(self.transport.clone()).max_decoding_message_size(usize::MAX)
    }

    pub async fn within<T>(
        &self,
        limit: Duration,
        call: impl Future<Output = Result<Response<T>, Status>>,
    ) -> Result<T> {
        tokio::select! {
            biased;
            reply = call => Ok(reply?.into_inner()),
            () = self.wait_for_snug(limit) => {
                self.finish_opening();
                Err(late(limit))
            }
        }
    }

    /// Repeats a call through an outage, of Snug or of the token's issuer. It must carry a key, or be harmless twice.
    pub async fn persist<T, F>(&self, call: impl Fn() -> F) -> Result<T>
    where
        F: Future<Output = Result<Response<T>, Status>>,
    {
        let deadline = Instant::now() + PATIENCE;
        let may_pass = |error: &Error| matches!(error, Error::Unavailable(_) | Error::Token(_));
        let attempt = || self.within(ATTEMPT, call());
        attempt.retry(BACKOFF).when(|error| may_pass(error) && Instant::now() < deadline).await
    }

    /// Runs work in its caller's task, and if the caller leaves, to its end in a task of its own.
    pub fn finish<T: 'static>(&self, work: impl Future<Output = T> + Send + 'static) -> Finish<T> {
        Finish { work: Some(Box::pin(work)), runtime: self.runtime.clone() }
    }

    /// Sleeps, but leaves out time that is not Snug's doing. A tick that comes late shows that this runtime was busy or
    /// frozen, and an answer may be waiting to be read.
    async fn wait_for_snug(&self, limit: Duration) {
        let period = (limit / TICKS).clamp(Duration::from_nanos(1), Duration::from_secs(86_400));
        let mut ticks = interval_at(Instant::now() + period, period);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let mut counted = 0;
        while counted < TICKS * LATE_TICKS {
            let is_late = ticks.tick().await.elapsed() > period / 2;
            if !self.transport.token.is_being_asked_for() {
                counted += if is_late { 1 } else { LATE_TICKS };
            }
        }
    }

    /// A channel goes on opening its connection only while some call waits for it. This one changes nothing.
    fn finish_opening(&self) {
        let Ok(permit) = self.opener.clone().try_acquire_owned() else { return };
        let mut throttle = self.throttle();
        self.runtime.spawn(async move {
            _ = timeout(PATIENCE, throttle.peek(PeekRequest::default())).await;
            drop(permit);
        });
    }
}

pub(crate) struct Finish<T: 'static> {
    /// Taken out while it is polled, so that work which has ended or panicked is never resumed.
    work: Option<BoxFuture<'static, T>>,
    runtime: Handle,
}

impl<T> Future for Finish<T> {
    type Output = T;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<T> {
        let mut work = self.work.take().expect("a future is not polled after its end");
        let polled = work.as_mut().poll(context);
        if polled.is_pending() {
            self.work = Some(work);
        }
        polled
    }
}

impl<T> Drop for Finish<T> {
    fn drop(&mut self) {
        if let Some(work) = self.work.take() {
            self.runtime.spawn(async { drop(work.await) });
        }
    }
}

pub(crate) fn late(limit: Duration) -> Error {
    Error::Unavailable(format!("no answer within {limit:?}"))
}

/// It begins with the time, which keeps the meter's index of keys quick to write.
pub(crate) fn new_key() -> String {
    uuid::Uuid::now_v7().to_string()
}
