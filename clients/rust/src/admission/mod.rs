//! Admits a request with one call, and settles it when its ticket is dropped.

mod calls;
mod steps;
mod ticket;

use std::time::Duration;

use futures_util::future::BoxFuture;

use self::calls::Calls;
pub use self::ticket::Ticket;
use crate::error::{Error, Result};
use crate::proto;
use crate::proto::admission::AdmitRequest;
use crate::snug::Snug;
use crate::usage::Usage;

/// Await it for a [`Ticket`], or [`Error::NotAdmitted`]. It goes on without Throttle, but never without the meter.
#[must_use = "a request is admitted when this is awaited"]
pub struct Admit {
    pub(crate) snug: Snug,
    pub(crate) request: AdmitRequest,
}

impl Admit {
    /// One that the customer's package must have.
    pub fn feature(mut self, name: impl Into<String>) -> Self {
        self.request.feature = name.into();
        self
    }

    /// Checks a plan, whose slots the ticket then keeps.
    pub fn plan(mut self, id: impl Into<String>) -> Self {
        self.request.plan = id.into();
        self
    }

    /// It may hold `{customer}` and `{user}`, and defaults to `{customer}`.
    pub fn subject(mut self, pattern: impl Into<String>) -> Self {
        self.request.subject = pattern.into();
        self
    }

    pub fn action(mut self, action: impl Into<String>) -> Self {
        self.request.action = action.into();
        self
    }

    pub fn cost(mut self, cost: u32) -> Self {
        self.request.cost = Some(cost.into());
        self
    }

    /// Holds what these would come to, on a metric or a budget.
    pub fn hold(mut self, metric: impl Into<String>, worst_case: impl IntoIterator<Item = Usage>) -> Self {
        (self.request.metric, self.request.events) = (metric.into(), worst_case.into_iter().map(Into::into).collect());
        self
    }

    /// How long that holds, if it is never settled.
    pub fn ttl(mut self, ttl: Duration) -> Self {
        self.request.ttl_seconds = Some(ttl.as_secs().try_into().unwrap_or(i64::MAX));
        self
    }

    async fn send(self) -> Result<Ticket> {
        let Self { snug, request } = self;
        let answer = steps::admit(&Calls(&snug), request.clone()).await?;
        if answer.allowed { Ok(Ticket::new(&snug, request, answer)) } else { Err(Error::NotAdmitted(Box::new(answer))) }
    }
}

impl IntoFuture for Admit {
    type Output = Result<Ticket>;
    type IntoFuture = BoxFuture<'static, Self::Output>;

    /// In the background, so that what a caller who has left was given is freed.
    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async move { self.snug.background.clone().finish(self.send()).await })
    }
}
