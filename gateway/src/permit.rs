//! A request's part of the gateway's load. Whose it is gets asked only when that matters: under load, or for many bytes.

use std::pin::pin;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use axum::http::HeaderValue;
use axum::response::Response;
use http_body_util::BodyExt;
use snug_api::{Code, Error, Result};
use snug_queue::{CallerId, FairPermit};
use snug_server::{BodyReader, ConnectionPermit, LoadShedder, RequestPermit, SMALL_BYTES, accounted, too_large};
use tokio::sync::OnceCell;
use tokio::time::timeout;

use crate::upstream::CallerResolver;

pub const BODY_TIMEOUT: Duration = Duration::from_secs(30);
/// A service that is slower to identify a caller must not keep the platform limiter from failing open.
const RESOLVE_TIMEOUT: Duration = Duration::from_millis(50);
/// About what a value in a body takes once it has been parsed and answered.
const VALUE_BYTES: usize = 256;

/// A request extension: its permit, with the caller to charge for a large body or reply.
pub struct RestPermit {
    shedder: Arc<LoadShedder>,
    caller: LazyCaller,
    permit: Mutex<RequestPermit>,
    /// Held while a request that is much work is served.
    large: OnceLock<FairPermit>,
}

/// Whoever sent a request, looked up when first needed.
pub struct LazyCaller {
    token: Option<HeaderValue>,
    resolver: CallerResolver,
    /// The request is answered even if its service is down.
    fails_open: bool,
    id: OnceCell<Result<CallerId>>,
}

impl LazyCaller {
    pub fn new(token: Option<HeaderValue>, resolver: CallerResolver, fails_open: bool) -> Self {
        Self { token, resolver, fails_open, id: OnceCell::new() }
    }

    async fn id(&self) -> Result<CallerId> {
        let Some(token) = &self.token else { return Ok(CallerId::ANONYMOUS) };
        // Boxed, so that the requests that never ask do not carry its state.
        Box::pin(self.id.get_or_init(|| self.resolver.resolve(token))).await.clone()
    }

    async fn admit(&self, shedder: &Arc<LoadShedder>, connection: Option<&ConnectionPermit>) -> Result<RequestPermit> {
        let mut asking = pin!(self.id());
        let answer = if self.fails_open {
            match timeout(RESOLVE_TIMEOUT, asking.as_mut()).await {
                Ok(answer) => answer,
                Err(_) => match shedder.admit(CallerId::ANONYMOUS, connection) {
                    Ok(permit) => return Ok(permit),
                    Err(_) => asking.await,
                },
            }
        } else {
            asking.await
        };
        match answer {
            // The call itself would only wait for the same service again.
            Err(outage) if outage.code != Code::Unauthorized && !self.fails_open => Err(outage),
            caller => shedder.admit(caller.unwrap_or(CallerId::ANONYMOUS), connection),
        }
    }

    /// Why the token is bad, if that has been found out.
    fn refusal(&self) -> Option<&Error> {
        self.id.get()?.as_ref().err().filter(|error| error.code == Code::Unauthorized)
    }
}

impl RestPermit {
    pub async fn acquire(
        shedder: &Arc<LoadShedder>,
        caller: LazyCaller,
        connection: Option<&ConnectionPermit>,
    ) -> Result<Arc<Self>> {
        let permit = match shedder.admit_unidentified(connection) {
            Some(permit) => permit,
            None => Box::pin(caller.admit(shedder, connection)).await?,
        };
        Ok(Arc::new(Self { shedder: shedder.clone(), caller, permit: Mutex::new(permit), large: OnceLock::new() }))
    }

    /// Reads the body, and then waits for a second permit if it is much work. Only a valid token gets room for a large one.
    pub async fn read(&self, body: Body, limit: usize) -> Result<Bytes> {
        if let Some(refusal) = self.caller.refusal() {
            return Err(refusal.clone());
        }
        let late = |_| Error::invalid("the body did not arrive within 30 s");
        let bytes = timeout(BODY_TIMEOUT, self.receive(body, limit)).await.map_err(late)??;
        let work = bytes.len() + VALUE_BYTES * bytes.iter().filter(|&&byte| byte == b',').count();
        if LoadShedder::is_large(work) {
            let caller = self.caller.id().await?;
            _ = self.large.set(Box::pin(self.shedder.admit_large(caller, work)).await?);
        }
        Ok(bytes)
    }

    async fn receive(&self, body: Body, limit: usize) -> Result<Bytes> {
        let declared = body.size_hint().exact().map(|length| usize::try_from(length).unwrap_or(usize::MAX));
        let mut room = declared.unwrap_or(SMALL_BYTES);
        let mut reader = BodyReader::new(body);
        while room <= limit {
            if room > SMALL_BYTES {
                let caller = self.caller.id().await?;
                self.permit().hold_body(caller, room)?;
            }
            if reader.ends_within(room).await? {
                return Ok(reader.finish());
            }
            // From the small size, this comes to exactly either limit.
            room *= 4;
        }
        Err(too_large(limit))
    }

    /// A large reply counts against its caller until it has been sent.
    pub async fn deliver(self: Arc<Self>, response: Response) -> Result<Response> {
        let bytes = response.body().size_hint().lower() as usize;
        if bytes <= SMALL_BYTES {
            return Ok(response);
        }
        // The request has dropped its own copy by now. The second permit is given up here, since the client may never read.
        let Some(Self { caller, permit, .. }) = Arc::into_inner(self) else { return Ok(response) };
        let mut permit = permit.into_inner().unwrap_or_else(PoisonError::into_inner);
        permit.hold_reply(caller.id().await.unwrap_or(CallerId::ANONYMOUS), bytes)?;
        let (head, body) = response.into_parts();
        let body = body.collect().await.map_err(Error::internal)?.to_bytes();
        Ok(Response::from_parts(head, accounted(body, permit).into()))
    }

    fn permit(&self) -> MutexGuard<'_, RequestPermit> {
        self.permit.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
