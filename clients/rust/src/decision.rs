//! What a check comes to.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::time::Duration;

use crate::proto::throttle::CheckResponse;

pub(crate) const SUSPENDED: &str = "suspended";

/// It reads as Snug's reply: `allowed`, `remaining`, `reset_after_seconds` and the rest.
#[derive(Clone, Debug)]
pub struct Decision {
    /// Snug did not answer. `allowed` is then what the client was told to assume, and the figures are 0.
    pub degraded: bool,
    /// Too many checks were waiting in this client, so this one was denied without being sent. The figures are 0.
    pub overloaded: bool,
    /// The plan's, for a reply over HTTP. They are made here, which costs far less than being sent them.
    pub headers: BTreeMap<&'static str, String>,
    /// How long the caller was held, in line or between tries.
    pub waited: Duration,
    pub(crate) reply: CheckResponse,
}

impl Decision {
    pub(crate) fn new(reply: CheckResponse) -> Self {
        let headers = reply.http_headers().into_iter().collect();
        Self { degraded: false, overloaded: false, headers, waited: Duration::ZERO, reply }
    }

    /// For what needs no check.
    pub(crate) fn free() -> Self {
        Self::unasked(true)
    }

    pub(crate) fn assumed(allowed: bool) -> Self {
        Self { degraded: true, ..Self::unasked(allowed) }
    }

    pub(crate) fn overloaded() -> Self {
        Self { overloaded: true, ..Self::unasked(false) }
    }

    fn unasked(allowed: bool) -> Self {
        let reply = CheckResponse { allowed, ..Default::default() };
        Self { degraded: false, overloaded: false, headers: BTreeMap::new(), waited: Duration::ZERO, reply }
    }
}

impl CheckResponse {
    /// Whether it is denied because the subject's customer is suspended, so that no wait will help.
    pub fn is_suspended(&self) -> bool {
        !self.allowed && self.reason == SUSPENDED
    }
}

impl Deref for Decision {
    type Target = CheckResponse;

    fn deref(&self) -> &CheckResponse {
        &self.reply
    }
}

pub(crate) fn milliseconds(count: i64) -> Duration {
    Duration::from_millis(count.try_into().unwrap_or_default())
}
