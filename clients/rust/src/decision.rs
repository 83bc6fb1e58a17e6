//! What a check comes to.

use std::collections::BTreeMap;
use std::ops::Deref;

use crate::proto::throttle::CheckResponse;

/// It reads as Snug's reply: `allowed`, `remaining`, `reset_after_seconds` and the rest.
#[derive(Clone, Debug)]
pub struct Decision {
    /// Snug did not answer. `allowed` is then what the client was told to assume, and the figures are 0.
    pub degraded: bool,
    /// Too many checks were waiting in this client, so this one was denied without being sent. The figures are 0.
    pub overloaded: bool,
    /// The plan's, for a reply over HTTP. They are made here, which costs far less than being sent them.
    pub headers: BTreeMap<&'static str, String>,
    pub(crate) reply: CheckResponse,
}

impl Decision {
    pub(crate) fn new(reply: CheckResponse) -> Self {
        Self { degraded: false, overloaded: false, headers: reply.http_headers().into_iter().collect(), reply }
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
        Self { degraded: false, overloaded: false, headers: BTreeMap::new(), reply }
    }
}

impl Deref for Decision {
    type Target = CheckResponse;

    fn deref(&self) -> &CheckResponse {
        &self.reply
    }
}
