//! The connection, how long a call may take, and the work that goes on behind the caller.

use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};
use tokio::runtime::Handle;
use tokio::task::JoinHandle;
use tokio::time::{Instant, timeout};
use tokio_util::task::TaskTracker;
use tonic::metadata::AsciiMetadataValue;
use tonic::service::Interceptor;
use tonic::service::interceptor::InterceptedService;
use tonic::transport::Channel;
use tonic::{Request, Response, Status};

use crate::error::{Error, Result};
use crate::proto::meter::meter_service_client::MeterServiceClient;
use crate::proto::throttle::throttle_service_client::ThrottleServiceClient;

/// How long a call that is safe to repeat is repeated for.
pub(crate) const PATIENCE: Duration = Duration::from_secs(10);
/// Snug itself answers within two seconds.
pub(crate) const ATTEMPT: Duration = Duration::from_secs(3);
pub(crate) const BACKOFF: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(50))
    .with_max_delay(Duration::from_millis(500))
    .with_jitter()
    .without_max_times();

/// A channel that adds the token to each call.
pub type Transport = InterceptedService<Channel, Bearer>;

#[derive(Clone)]
pub struct Bearer(pub(crate) AsciiMetadataValue);

impl Interceptor for Bearer {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        request.metadata_mut().insert("authorization", self.0.clone());
        Ok(request)
    }
}

#[derive(Clone)]
pub(crate) struct Link {
    pub transport: Transport,
    /// Kept, since a hold or a slot can be dropped on any thread.
    pub runtime: Handle,
    pub tasks: TaskTracker,
}

impl Link {
    pub fn throttle(&self) -> ThrottleServiceClient<Transport> {
        ThrottleServiceClient::new(self.transport.clone())
    }

    pub fn meter(&self) -> MeterServiceClient<Transport> {
        MeterServiceClient::new(self.transport.clone())
    }

    /// Runs work to its end, even if its caller leaves. Closing the client waits for it.
    pub fn spawn<T: Send + 'static>(&self, work: impl Future<Output = T> + Send + 'static) -> JoinHandle<T> {
        self.tasks.spawn_on(work, &self.runtime)
    }

    pub async fn finish<T: Send + 'static>(&self, work: impl Future<Output = Result<T>> + Send + 'static) -> Result<T> {
        self.spawn(work).await.map_err(|error| Error::Unavailable(error.to_string()))?
    }
}

pub(crate) async fn within<T>(limit: Duration, call: impl Future<Output = Result<Response<T>, Status>>) -> Result<T> {
    Ok(timeout(limit, call).await.map_err(|_| late(limit))??.into_inner())
}

pub(crate) fn late(limit: Duration) -> Error {
    Error::Unavailable(format!("no answer within {limit:?}"))
}

/// Repeats a call through an outage. It must carry a key, or be harmless twice.
pub(crate) async fn persist<T, F>(call: impl Fn() -> F) -> Result<T>
where
    F: Future<Output = Result<Response<T>, Status>>,
{
    let deadline = Instant::now() + PATIENCE;
    let attempt = || within(ATTEMPT, call());
    attempt.retry(BACKOFF).when(|error| error.is_outage() && Instant::now() < deadline).await
}

pub(crate) fn new_key() -> String {
    uuid::Uuid::new_v4().to_string()
}
