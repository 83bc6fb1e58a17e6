//! A check that has yet to be sent.

use std::sync::Arc;
use std::time::Duration;

use backon::Retryable;
use futures_util::future::BoxFuture;
use tokio::time::Instant;

use crate::background::Background;
use crate::coalesce::Checker;
use crate::decision::Decision;
use crate::error::{Error, Result};
use crate::link::BACKOFF;
use crate::proto::throttle::CheckRequest;
use crate::slot::Slot;

/// Await it for a [`Decision`]. It is never charged twice, and an outage makes it `degraded` and is no error.
#[must_use = "a check is sent when it is awaited"]
pub struct Check {
    pub(crate) checker: Arc<Checker>,
    pub(crate) background: Arc<Background>,
    pub(crate) request: CheckRequest,
}

impl Check {
    /// Replaces the action's cost.
    pub fn cost(mut self, cost: u32) -> Self {
        self.request.cost = Some(cost.into());
        self
    }

    /// Each action has the limits to itself.
    pub fn action(mut self, action: impl Into<String>) -> Self {
        self.request.action = action.into();
        self
    }

    /// A later check with the same key gets the same decision, and spends nothing.
    pub fn idempotency_key(mut self, key: impl Into<String>) -> Self {
        self.request.idempotency_key = key.into();
        self
    }

    /// For work that is already done: it passes, into debt if need be.
    pub fn force(mut self) -> Self {
        self.request.force = true;
        self
    }

    /// Tries until it is allowed, and holds the slots that it took. After `wait`, fails with [`Error::RateLimited`].
    pub async fn slot(self, wait: Duration) -> Result<Slot> {
        if !wait.is_zero() && !self.request.idempotency_key.is_empty() {
            return Err(Error::Invalid(
                "a check with a key cannot wait for a slot: its denial would be replayed".into(),
            ));
        }
        let started = Instant::now();
        let left = || wait.saturating_sub(started.elapsed());
        let may_pass = |error: &Error| matches!(error, Error::RateLimited(denial) if !denial.exceeds_capacity);
        let attempts = (|| self.take_slot()).retry(BACKOFF).when(|error| may_pass(error) && !left().is_zero());
        attempts.adjust(|_, pause| Some(pause?.min(left()))).await
    }

    /// It goes on if its caller leaves, so that a slot which it took is released.
    async fn take_slot(&self) -> Result<Slot> {
        let checker = self.checker.clone();
        let background = self.background.clone();
        let request = self.request.clone();
        let take = async move {
            let decision = checker.decide(request.clone()).await?;
            if !decision.allowed {
                return Err(Error::RateLimited(decision.into()));
            }
            Ok(Slot::new(background, checker.denials.clone(), request, decision))
        };
        self.checker.link.finish(take).await
    }
}

impl IntoFuture for Check {
    type Output = Result<Decision>;
    type IntoFuture = BoxFuture<'static, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async move { self.checker.decide(self.request).await })
    }
}
