//! A check that has yet to be sent.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;

use crate::background::Background;
use crate::coalesce::Checker;
use crate::decision::Decision;
use crate::error::{Error, Result};
use crate::proto::throttle::CheckRequest;
use crate::slot::Slot;
use crate::wait::{AskAgain, Wait};

/// Await it for a [`Decision`]. It is never charged twice, and an outage makes it `degraded` and is no error.
#[must_use = "a check is sent when it is awaited"]
pub struct Check {
    pub(crate) checker: Arc<Checker>,
    pub(crate) background: Arc<Background>,
    pub(crate) request: CheckRequest,
    pub(crate) wait: Duration,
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

    /// Waits up to this long for its turn. If it is dropped meanwhile, it gives its place back.
    pub fn wait(mut self, wait: Duration) -> Self {
        self.wait = wait;
        self
    }

    /// Waits for its turn, and holds the slots that it took. After `wait`, or [`Self::wait`]'s if that is longer, fails with
    /// [`Error::RateLimited`].
    pub async fn slot(self, wait: Duration) -> Result<Slot> {
        let wait = wait.max(self.wait);
        if !wait.is_zero() && !self.request.idempotency_key.is_empty() {
            return Err(Error::Invalid(
                "a check with a key cannot wait for a slot: its denial would be replayed".into(),
            ));
        }
        self.turn(Wait::new(wait, AskAgain::Always)).await
    }

    pub(crate) async fn turn(&self, mut wait: Wait) -> Result<Slot> {
        loop {
            match self.take_slot(wait.max_wait_ms()).await {
                Ok(mut slot) => {
                    slot.decision.waited = wait.waited;
                    slot.wait_in_line().await;
                    return Ok(slot);
                }
                Err(Error::RateLimited(denial)) if wait.may_outlast(&denial) => wait.pause_after(&denial).await,
                Err(Error::RateLimited(mut denial)) => {
                    denial.waited = wait.waited;
                    return Err(Error::RateLimited(denial));
                }
                Err(error) => return Err(error),
            }
        }
    }

    async fn decide(self) -> Result<Decision> {
        if self.wait.is_zero() {
            return self.checker.decide(self.request).await;
        }
        // A key would only replay its denial.
        let ask_again = if self.request.idempotency_key.is_empty() { AskAgain::IfInReach } else { AskAgain::Never };
        match self.turn(Wait::new(self.wait, ask_again)).await {
            Ok(slot) => Ok(slot.detach()),
            Err(Error::RateLimited(denial)) => Ok(*denial),
            Err(error) => Err(error),
        }
    }

    /// It goes on if its caller leaves, so that a slot or a place in line which it took is given back.
    async fn take_slot(&self, max_wait_ms: i64) -> Result<Slot> {
        let checker = self.checker.clone();
        let background = self.background.clone();
        let request = CheckRequest { max_wait_ms, ..self.request.clone() };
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
        Box::pin(self.decide())
    }
}
