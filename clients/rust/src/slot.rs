//! Keeps an allowed check's slots for as long as its work runs.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use bytes::Bytes;
use http::Response;
use http_body_util::BodyExt;
use tokio::sync::oneshot;
use tokio_util::task::AbortOnDropHandle;
use tonic::body::Body;
use tower::BoxError;

use crate::background::Background;
use crate::decision::{Decision, milliseconds};
use crate::denials::{Bucket, Denials};
use crate::error::Error;
use crate::link::{ATTEMPT, Link};
use crate::lock;
use crate::proto::throttle::{CheckRequest, RefundRequest, ReleaseRequest, RenewRequest};

const SHORTEST_PAUSE: Duration = Duration::from_millis(100);

/// Renews its slots until it is released, or its last clone is dropped. A failure of either is logged, and the slots
/// then lapse.
#[derive(Clone)]
#[must_use = "dropping it releases the slot"]
pub struct Slot {
    pub decision: Decision,
    shared: Arc<Shared>,
}

/// `None` once released, or if there is nothing to give back.
struct Shared(Mutex<Option<Claim>>);

struct Claim {
    background: Arc<Background>,
    denials: Arc<Denials>,
    bucket: Bucket,
    consume_token: String,
    refund: Option<i64>,
    /// Its turn has not come, so ending it refunds the whole check.
    is_in_line: bool,
    /// `None` if the plan has no slots.
    renewal: Option<AbortOnDropHandle<()>>,
}

impl Slot {
    pub(crate) fn new(
        background: Arc<Background>,
        denials: Arc<Denials>,
        check: CheckRequest,
        decision: Decision,
    ) -> Self {
        let claim = (!decision.consume_token.is_empty()).then(|| {
            // A key keeps its place, since its replay would be allowed in spite of a refund.
            let is_in_line = decision.wait_ms > Some(0) && check.idempotency_key.is_empty();
            let bucket = Bucket { plan_id: check.plan_id, subject: check.subject, action: check.action };
            let consume_token = decision.consume_token.clone();
            let mut claim =
                Claim { background, denials, bucket, consume_token, refund: None, is_in_line, renewal: None };
            claim.renewal = lease(&decision).map(|lease| claim.start_renewal(lease));
            claim
        });
        Self { decision, shared: Arc::new(Shared(Mutex::new(claim))) }
    }

    /// For what needs no check.
    pub(crate) fn free() -> Self {
        Self { decision: Decision::free(), shared: Arc::new(Shared(Mutex::new(None))) }
    }

    pub(crate) async fn wait_in_line(&mut self) {
        let wait = milliseconds(self.decision.wait_ms.unwrap_or(0));
        if wait.is_zero() {
            return;
        }
        tokio::time::sleep(wait).await;
        self.decision.waited += wait;
        if let Some(claim) = &mut *lock(&self.shared.0) {
            claim.is_in_line = false;
        }
    }

    /// Leaves renewal and release to whoever has the decision.
    pub(crate) fn detach(self) -> Decision {
        *lock(&self.shared.0) = None;
        self.decision
    }

    /// Has the release give back this much of the check's cost.
    pub fn refund(&self, cost: u32) {
        if let Some(claim) = &mut *lock(&self.shared.0) {
            claim.refund = Some(cost.into());
        }
    }

    /// Releases it now, for its clones too, and waits until Snug has heard.
    pub async fn release(self) {
        if let Some(releasing) = self.shared.start_release() {
            _ = releasing.await;
        }
    }

    /// Has a response keep the slot until its body has ended or is broken off.
    pub fn hand_to<B>(self, response: Response<B>) -> Response<Body>
    where
        B: tonic::codegen::Body<Data = Bytes, Error: Into<BoxError>> + Send + 'static,
    {
        let shared = self.shared;
        // The closure is dropped with the body.
        let keep = move |error| {
            let _ = &shared;
            error
        };
        response.map(|body| Body::new(body.map_err(keep)))
    }
}

impl Shared {
    fn start_release(&self) -> Option<oneshot::Receiver<()>> {
        let has_any = |claim: &Claim| claim.is_in_line || claim.renewal.is_some() || claim.refund.is_some();
        let claim = lock(&self.0).take().filter(has_any)?;
        claim.denials.forget(&claim.bucket);
        Some(claim.background.clone().spawn(claim.end()))
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        self.start_release();
    }
}

impl Claim {
    fn start_renewal(&self, lease: Duration) -> AbortOnDropHandle<()> {
        let Bucket { plan_id, subject, action } = self.bucket.clone();
        let request = RenewRequest { plan_id, subject, action, consume_token: self.consume_token.clone() };
        let link = &self.background.link;
        AbortOnDropHandle::new(link.runtime.spawn(renew(link.clone(), request, lease)))
    }

    async fn end(mut self) {
        self.renewal = None;
        // A whole refund frees the slots too.
        if !(self.is_in_line && self.leave_line().await) {
            self.release().await;
        }
        // A check may have been denied while the call was on its way.
        self.denials.forget(&self.bucket);
    }

    /// Returns false if Snug refused the refund.
    async fn leave_line(&self) -> bool {
        let Bucket { plan_id, subject, action } = self.bucket.clone();
        let request = RefundRequest { plan_id, subject, action, consume_token: self.consume_token.clone(), cost: None };
        let link = &self.background.link;
        let Err(error) = link.persist(|| async { link.throttle().refund(request.clone()).await }).await else {
            return true;
        };
        tracing::warn!(%error, plan = request.plan_id, "could not give back a place in line");
        error.is_outage()
    }

    async fn release(&self) {
        let Bucket { plan_id, subject, action } = self.bucket.clone();
        let mut request =
            ReleaseRequest { plan_id, subject, action, consume_token: self.consume_token.clone(), cost: self.refund };
        let link = &self.background.link;
        while let Err(error) = link.persist(|| async { link.throttle().release(request.clone()).await }).await {
            tracing::warn!(%error, plan = request.plan_id, "could not release a slot");
            // A refund of more than was spent fails the whole call, which must not keep the slot.
            if error.is_outage() || request.cost.take().is_none() {
                break;
            }
        }
    }
}

/// By Snug's clock alone, so that this machine's does not matter.
fn lease(decision: &Decision) -> Option<Duration> {
    let now = decision.reset_at - decision.reset_after_seconds;
    let seconds = decision.slot_expires_at?.seconds - now;
    Some(Duration::from_secs(seconds.try_into().unwrap_or_default()))
}

async fn renew(link: Link, request: RenewRequest, lease: Duration) {
    let pause = (lease / 3).max(SHORTEST_PAUSE);
    loop {
        tokio::time::sleep(pause).await;
        if let Err(error) = link.within(ATTEMPT, link.throttle().renew(request.clone())).await {
            tracing::warn!(%error, plan = request.plan_id, "could not renew a slot");
            if matches!(error, Error::Refused { .. }) {
                return;
            }
        }
    }
}
