//! The client's settings.

use std::time::Duration;

use tokio::runtime::Handle;
use tokio_util::task::TaskTracker;
use tonic::metadata::AsciiMetadataValue;
use tonic::transport::{Channel, Endpoint};

use crate::coalesce::Checker;
use crate::error::{Error, Result};
use crate::link::{ATTEMPT, Bearer, Link, Transport};
use crate::proto::meter::Event;
use crate::recorder::{Callback, Recorder, Undelivered};
use crate::snug::Snug;

const DEFAULT_URL: &str = "http://localhost:50051";
/// Finds a connection whose other end has vanished.
const PING_INTERVAL: Duration = Duration::from_secs(10);

#[must_use]
pub struct Builder {
    url: Option<String>,
    token: Option<String>,
    channel: Option<Channel>,
    check_timeout: Duration,
    fail_open: bool,
    buffer: usize,
    on_undelivered: Callback,
}

impl Snug {
    /// Reads `SNUG_GRPC_URL` and `SNUG_API_TOKEN`. It connects at the first call, so Snug need not be up yet.
    pub fn from_env() -> Result<Self> {
        Self::builder().build()
    }

    pub fn builder() -> Builder {
        let setting = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        Builder {
            url: setting("SNUG_GRPC_URL"),
            token: setting("SNUG_API_TOKEN"),
            channel: None,
            check_timeout: Duration::from_millis(250),
            fail_open: true,
            buffer: 10_000,
            on_undelivered: Box::new(|event, why| tracing::error!(%why, ?event, "an event was not recorded")),
        }
    }
}

impl Builder {
    /// Defaults to `SNUG_GRPC_URL`, or else `http://localhost:50051`. `https` trusts the system's certificates.
    pub fn url(self, url: impl Into<String>) -> Self {
        Self { url: Some(url.into()), ..self }
    }

    /// In place of a URL: for a private certificate authority, or to balance over replicas.
    pub fn channel(self, channel: Channel) -> Self {
        Self { channel: Some(channel), ..self }
    }

    /// An API key or a JWT. Defaults to `SNUG_API_TOKEN`.
    pub fn token(self, token: impl Into<String>) -> Self {
        Self { token: Some(token.into()), ..self }
    }

    /// How long a check may take before it is degraded. Defaults to 250 ms.
    pub fn check_timeout(self, check_timeout: Duration) -> Self {
        Self { check_timeout, ..self }
    }

    /// Makes a degraded check a denial.
    pub fn fail_closed(self) -> Self {
        Self { fail_open: false, ..self }
    }

    /// How many events may wait to be stored. Defaults to 10,000.
    pub fn buffer(self, buffer: usize) -> Self {
        Self { buffer, ..self }
    }

    /// Gets each event that was not stored, and must not block. By default they are logged through `tracing`.
    pub fn on_undelivered(self, callback: impl Fn(Event, Undelivered) + Send + Sync + 'static) -> Self {
        Self { on_undelivered: Box::new(callback), ..self }
    }

    pub fn build(self) -> Result<Snug> {
        let runtime = Handle::try_current().map_err(|_| invalid("make the client inside a Tokio runtime"))?;
        let bearer = bearer(self.token.as_deref().unwrap_or_default().trim())?;
        let channel = match self.channel {
            Some(channel) => channel,
            None => connect(self.url.as_deref().unwrap_or(DEFAULT_URL).trim())?,
        };
        let link = Link { transport: Transport::new(channel, bearer), runtime, tasks: TaskTracker::new() };
        let checker = Checker::new(link.clone(), self.check_timeout, self.fail_open);
        let recorder = Recorder::new(link.clone(), self.buffer, self.on_undelivered);
        Ok(Snug { link, checker, recorder })
    }
}

fn invalid(message: impl Into<String>) -> Error {
    Error::Invalid(message.into())
}

fn bearer(token: &str) -> Result<Bearer> {
    if token.is_empty() {
        return Err(invalid("SNUG_API_TOKEN is not set; `snug key create` makes a key for it"));
    }
    let value = AsciiMetadataValue::try_from(format!("Bearer {token}"));
    let mut value = value.map_err(|_| invalid("SNUG_API_TOKEN holds a character that a header cannot"))?;
    value.set_sensitive(true);
    Ok(Bearer(value))
}

fn connect(url: &str) -> Result<Channel> {
    // Without this, the mistake would look like an outage, and checks would fail open.
    if !url.starts_with("http://") && !url.starts_with("https://") {
        return Err(invalid(format!("SNUG_GRPC_URL must be a URL such as {DEFAULT_URL}, not {url:?}")));
    }
    let endpoint = Endpoint::new(url.to_owned()).map_err(|error| invalid(format!("SNUG_GRPC_URL: {error:?}")))?;
    Ok(endpoint
        .connect_timeout(ATTEMPT)
        .http2_keep_alive_interval(PING_INTERVAL)
        .keep_alive_timeout(ATTEMPT)
        .connect_lazy())
}
