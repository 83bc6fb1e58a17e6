//! The client's settings.

use std::sync::Arc;
use std::time::Duration;

use futures_util::{FutureExt, TryFutureExt};
use tokio::runtime::Handle;
use tonic::transport::{Channel, ClientTlsConfig, Endpoint};
use tower::BoxError;

use crate::background::{self, Background};
use crate::coalesce::Checker;
use crate::error::{Error, Result};
use crate::link::{ATTEMPT, Link, PATIENCE};
use crate::proto::meter::Event;
use crate::recorder::{Callback, Recorder, Undelivered};
use crate::snug::Snug;
use crate::token::{Source, Token};
use crate::transport::Transport;

const DEFAULT_URL: &str = "http://localhost:50051";
/// Finds a connection whose other end has vanished.
const PING_INTERVAL: Duration = Duration::from_secs(10);

type Connect = Box<dyn Fn() -> Channel + Send + Sync>;

#[must_use]
pub struct Builder {
    url: Option<String>,
    token: Source,
    connect: Option<Connect>,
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
            token: Source::Text(setting("SNUG_API_TOKEN").unwrap_or_default()),
            connect: None,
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

    /// In place of a URL: for a private certificate authority, or to balance over replicas. It is called twice, since
    /// events go over a channel of their own, which outlives your runtime.
    pub fn channel_fn(self, connect: impl Fn() -> Channel + Send + Sync + 'static) -> Self {
        Self { connect: Some(Box::new(connect)), ..self }
    }

    /// As [`Self::channel_fn`], with one channel for everything. It ends with its runtime, so [`Snug::close`] first.
    pub fn channel(self, channel: Channel) -> Self {
        self.channel_fn(move || channel.clone())
    }

    /// An API key or a JWT. Defaults to `SNUG_API_TOKEN`.
    pub fn token(self, token: impl Into<String>) -> Self {
        Self { token: Source::Text(token.into()), ..self }
    }

    /// For a token that lapses. The function is asked at the start, and again whenever Snug refuses what it last gave.
    pub fn token_fn<F, E>(self, ask: impl FnOnce() -> F + Clone + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<String, E>> + Send + 'static,
        E: Into<BoxError> + 'static,
    {
        Self { token: Source::Function(Arc::new(move || ask.clone()().map_err(E::into).boxed())), ..self }
    }

    /// How long Snug may take to answer before a check is degraded. Defaults to 250 ms.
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
        let host = Handle::try_current().map_err(|_| invalid("make the client inside a Tokio runtime"))?;
        let own = background::runtime()?;
        let connect = match self.connect {
            Some(connect) => connect,
            None => connector(self.url.as_deref().unwrap_or(DEFAULT_URL).trim())?,
        };
        let token = Arc::new(Token::new(self.token, own.clone())?);
        let link_on = |runtime: &Handle| {
            let _inside = runtime.enter();
            Link::new(Transport::new(connect(), token.clone()), runtime.clone())
        };
        let link = link_on(&host);
        let background = Background::new(link_on(&own), host);
        let checker = Checker::new(link.clone(), self.check_timeout, self.fail_open);
        let recorder = Recorder::new(background.clone(), self.buffer, self.on_undelivered);
        Ok(Snug { link, background, checker, recorder })
    }
}

fn invalid(message: impl Into<String>) -> Error {
    Error::Invalid(message.into())
}

fn connector(url: &str) -> Result<Connect> {
    let endpoint = Endpoint::from_shared(url.to_owned());
    let endpoint = match url.split_once("://") {
        Some(("http", _)) => endpoint,
        Some(("https", _)) => {
            endpoint.and_then(|it| it.tls_config(ClientTlsConfig::new().with_enabled_roots().timeout(PATIENCE)))
        }
        // Without this, the mistake would look like an outage, and checks would fail open.
        _ => return Err(invalid(format!("SNUG_GRPC_URL must be a URL such as {DEFAULT_URL}, not {url:?}"))),
    };
    let endpoint = endpoint
        .map_err(|error| invalid(format!("SNUG_GRPC_URL: {error:?}")))?
        .connect_timeout(ATTEMPT)
        .http2_keep_alive_interval(PING_INTERVAL)
        .keep_alive_while_idle(true)
        .keep_alive_timeout(ATTEMPT);
    Ok(Box::new(move || endpoint.connect_lazy()))
}
