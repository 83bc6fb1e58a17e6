//! How long an HTTP connection is kept. A request can be on its way at any moment, so one that is in use is never just
//! closed: a reply tells its client to close it.

use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use hyper::rt::{Sleep, Timer};
use snug_base::Settings;

use crate::connection::Received;
use crate::ops::Readiness;
use crate::{CONNECTION_AGE, CONNECTION_GRACE};

/// A balancer must be the one to close an idle connection. Cloudflare keeps one for 900 seconds, Google 600 and AWS 60.
const IDLE_SECONDS: u64 = 920;
/// For a handshake, and for a request's headers.
pub(crate) const HEADER_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub struct KeepAlive {
    idle: Duration,
    readiness: Readiness,
}

impl KeepAlive {
    pub fn new(settings: &Settings, readiness: Readiness) -> anyhow::Result<Self> {
        Ok(Self { idle: settings.seconds("SNUG_HTTP_IDLE_SECONDS", IDLE_SECONDS, 1..=86_400)?, readiness })
    }

    /// Whether a reply that is sent now should be its connection's last.
    pub(crate) fn is_over(&self, opened: Instant) -> bool {
        opened.elapsed() >= CONNECTION_AGE || self.readiness.is_leaving()
    }

    /// Only a client that does not read its replies is still connected at this age.
    pub(crate) fn longest_life(&self) -> Duration {
        CONNECTION_AGE + self.idle + HEADER_TIMEOUT + CONNECTION_GRACE
    }

    pub(crate) fn timer(&self, received: Received) -> HeaderTimer {
        HeaderTimer { idle: self.idle, received }
    }
}

/// hyper has one timeout for both idling and sending headers. Under this timer, that starts at a request's first byte.
pub(crate) struct HeaderTimer {
    idle: Duration,
    received: Received,
}

struct Wait {
    sleep: Pin<Box<tokio::time::Sleep>>,
    received: Received,
    /// While the connection is idle, the bytes that it had received when it became so.
    idle_at: Option<usize>,
}

impl Timer for HeaderTimer {
    fn sleep(&self, duration: Duration) -> Pin<Box<dyn Sleep>> {
        self.sleep_until(self.now() + duration)
    }

    /// For a connection's first request, before which it may not idle.
    fn sleep_until(&self, deadline: Instant) -> Pin<Box<dyn Sleep>> {
        let sleep = Box::pin(tokio::time::sleep_until(deadline.into()));
        Box::pin(Wait { sleep, received: self.received.clone(), idle_at: None })
    }

    /// For each later request.
    fn reset(&self, wait: &mut Pin<Box<dyn Sleep>>, _: Instant) {
        let mut wait = wait.as_mut().downcast_mut_pin::<Wait>().expect("this timer made it");
        wait.idle_at = Some(self.received.bytes());
        wait.end_in(self.idle);
    }
}

impl Wait {
    fn end_in(&mut self, time: Duration) {
        self.sleep.as_mut().reset(tokio::time::Instant::now() + time);
    }
}

impl Sleep for Wait {}

impl Future for Wait {
    type Output = ();

    /// hyper polls it after each read that leaves the headers unfinished.
    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<()> {
        if self.idle_at.is_some_and(|bytes| bytes != self.received.bytes()) {
            self.idle_at = None;
            self.end_in(HEADER_TIMEOUT);
        }
        self.sleep.as_mut().poll(context)
    }
}
