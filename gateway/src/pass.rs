//! A request's part of the gateway's load. Whose it is gets asked only when that matters: under load, or for many bytes.

use std::pin::pin;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use axum::http::HeaderValue;
use axum::response::Response;
use http_body_util::BodyExt;
use snug_api::{Code, Error, MAX_MESSAGE_BYTES, Result};
use snug_queue::{CallerId, FairPermit};
use snug_server::{Intake, Load, SMALL_BYTES, Seat, Ticket, accounted, too_large};
use tokio::sync::OnceCell;
use tokio::time::timeout;

use crate::upstream::Identity;

pub const BODY_TIMEOUT: Duration = Duration::from_secs(30);
/// A service that is slower to name a caller must not keep the platform limiter from failing open.
const IDENTITY_PATIENCE: Duration = Duration::from_millis(50);
/// About what a value in a body takes once it has been parsed and answered.
const VALUE_BYTES: usize = 256;

/// A request extension.
pub struct Pass {
    load: Arc<Load>,
    sender: Sender,
    ticket: Mutex<Ticket>,
    turn: OnceLock<FairPermit>,
}

/// Whoever sent a request.
pub struct Sender {
    token: Option<HeaderValue>,
    identity: Identity,
    /// The request is answered even if its service is down.
    fails_open: bool,
    caller: OnceCell<Result<CallerId>>,
}

impl Sender {
    pub fn new(token: Option<HeaderValue>, identity: Identity, fails_open: bool) -> Self {
        Self { token, identity, fails_open, caller: OnceCell::new() }
    }

    async fn caller(&self) -> Result<CallerId> {
        let Some(token) = &self.token else { return Ok(CallerId::ANONYMOUS) };
        // Boxed, so that the requests that never ask do not carry its state.
        Box::pin(self.caller.get_or_init(|| self.identity.caller(token))).await.clone()
    }

    async fn admit(&self, load: &Arc<Load>, seat: Option<&Seat>) -> Result<Ticket> {
        let mut asking = pin!(self.caller());
        let answer = if self.fails_open {
            match timeout(IDENTITY_PATIENCE, asking.as_mut()).await {
                Ok(answer) => answer,
                Err(_) => match load.admit(CallerId::ANONYMOUS, seat) {
                    Ok(ticket) => return Ok(ticket),
                    Err(_) => asking.await,
                },
            }
        } else {
            asking.await
        };
        match answer {
            // The call itself would only wait for the same service again.
            Err(outage) if outage.code != Code::Unauthorized && !self.fails_open => Err(outage),
            caller => load.admit(caller.unwrap_or(CallerId::ANONYMOUS), seat),
        }
    }

    /// Why the token is bad, if that has been found out.
    fn refusal(&self) -> Option<&Error> {
        self.caller.get()?.as_ref().err().filter(|error| error.code == Code::Unauthorized)
    }
}

impl Pass {
    pub async fn issue(load: &Arc<Load>, sender: Sender, seat: Option<&Seat>) -> Result<Arc<Self>> {
        let ticket = match load.admit_unnamed(seat) {
            Some(ticket) => ticket,
            None => Box::pin(sender.admit(load, seat)).await?,
        };
        Ok(Arc::new(Self { load: load.clone(), sender, ticket: Mutex::new(ticket), turn: OnceLock::new() }))
    }

    /// Reads the body, and then waits for a turn if it is much work. Only a valid token gets room for a large one.
    pub async fn read(&self, body: Body) -> Result<Bytes> {
        if let Some(refusal) = self.sender.refusal() {
            return Err(refusal.clone());
        }
        let late = |_| Error::invalid("the body did not arrive within 30 s");
        let bytes = timeout(BODY_TIMEOUT, self.receive(body)).await.map_err(late)??;
        let work = bytes.len() + VALUE_BYTES * bytes.iter().filter(|&&byte| byte == b',').count();
        if Load::is_large(work) {
            let caller = self.sender.caller().await?;
            _ = self.turn.set(Box::pin(self.load.turn(caller, work)).await?);
        }
        Ok(bytes)
    }

    async fn receive(&self, body: Body) -> Result<Bytes> {
        let declared = body.size_hint().exact().map(|length| usize::try_from(length).unwrap_or(usize::MAX));
        let mut room = declared.unwrap_or(SMALL_BYTES);
        let mut intake = Intake::new(body);
        while room <= MAX_MESSAGE_BYTES {
            if room > SMALL_BYTES {
                let caller = self.sender.caller().await?;
                self.ticket().hold_body(caller, room)?;
            }
            if intake.ends_within(room).await? {
                return Ok(intake.finish());
            }
            // From the small size, this comes to exactly the largest.
            room *= 4;
        }
        Err(too_large(MAX_MESSAGE_BYTES))
    }

    /// A large reply counts against its caller until it has been sent.
    pub async fn deliver(self: Arc<Self>, response: Response) -> Result<Response> {
        let bytes = response.body().size_hint().lower() as usize;
        if bytes <= SMALL_BYTES {
            return Ok(response);
        }
        // The request has dropped its own copy by now. The turn is given up here, since the client may never read.
        let Some(Self { sender, ticket, .. }) = Arc::into_inner(self) else { return Ok(response) };
        let mut ticket = ticket.into_inner().unwrap_or_else(PoisonError::into_inner);
        ticket.hold_reply(sender.caller().await.unwrap_or(CallerId::ANONYMOUS), bytes)?;
        let (head, body) = response.into_parts();
        let body = body.collect().await.map_err(Error::internal)?.to_bytes();
        Ok(Response::from_parts(head, accounted(body, ticket).into()))
    }

    fn ticket(&self) -> MutexGuard<'_, Ticket> {
        self.ticket.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
