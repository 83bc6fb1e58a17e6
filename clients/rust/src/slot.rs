//! Keeps an allowed check's slots for as long as its work runs.

use std::time::Duration;

use tokio::task::JoinHandle;
use tokio_util::task::AbortOnDropHandle;

use crate::decision::Decision;
use crate::link::{ATTEMPT, Link, persist, within};
use crate::proto::throttle::{CheckRequest, ReleaseRequest, RenewRequest};

const SHORTEST_PAUSE: Duration = Duration::from_millis(100);

/// Renews its slots until it is released or dropped. A failure of either is logged, and the slots then lapse.
#[must_use = "dropping it releases the slot"]
pub struct Slot {
    pub decision: Decision,
    link: Link,
    /// `None` once released, or if there is nothing to give back.
    claim: Option<RenewRequest>,
    refund: Option<i64>,
    _renewal: Option<AbortOnDropHandle<()>>,
}

impl Slot {
    pub(crate) fn new(link: Link, check: CheckRequest, decision: Decision) -> Self {
        let CheckRequest { plan_id, subject, action, .. } = check;
        let claim = RenewRequest { plan_id, subject, action, consume_token: decision.consume_token.clone() };
        let renew = |lease| link.runtime.spawn(renew(link.clone(), claim.clone(), lease));
        let renewal = lease(&decision).map(renew).map(AbortOnDropHandle::new);
        let claim = Some(claim).filter(|claim| !claim.consume_token.is_empty());
        Self { decision, link, claim, refund: None, _renewal: renewal }
    }

    /// Has the release give back this much of the check's cost.
    pub fn refund(&mut self, cost: u32) {
        self.refund = Some(cost.into());
    }

    /// As dropping it does, and waits until Snug has heard.
    pub async fn release(mut self) {
        if let Some(releasing) = self.start_release() {
            _ = releasing.await;
        }
    }

    fn start_release(&mut self) -> Option<JoinHandle<()>> {
        let is_needed = self.decision.slot_expires_at.is_some() || self.refund.is_some();
        let RenewRequest { plan_id, subject, action, consume_token } = self.claim.take().filter(|_| is_needed)?;
        let request = ReleaseRequest { plan_id, subject, action, consume_token, cost: self.refund };
        Some(self.link.spawn(release(self.link.clone(), request)))
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        self.start_release();
    }
}

/// By Snug's clock alone, so that this machine's does not matter.
fn lease(decision: &Decision) -> Option<Duration> {
    let now = decision.reset_at - decision.reset_after_seconds;
    let seconds = decision.slot_expires_at?.seconds - now;
    Some(Duration::from_secs(seconds.try_into().unwrap_or_default()))
}

async fn renew(link: Link, claim: RenewRequest, lease: Duration) {
    let pause = (lease / 3).max(SHORTEST_PAUSE);
    loop {
        tokio::time::sleep(pause).await;
        if let Err(error) = within(ATTEMPT, link.throttle().renew(claim.clone())).await {
            tracing::warn!(%error, plan = claim.plan_id, "could not renew a slot");
            if !error.is_outage() {
                return;
            }
        }
    }
}

async fn release(link: Link, mut request: ReleaseRequest) {
    while let Err(error) = persist(|| async { link.throttle().release(request.clone()).await }).await {
        tracing::warn!(%error, plan = request.plan_id, "could not release a slot");
        // A refund of more than was spent fails the whole call, which must not keep the slot.
        if error.is_outage() || request.cost.take().is_none() {
            return;
        }
    }
}
