//! What an admitted request holds.

use http::{HeaderMap, HeaderName};

use crate::decision::Decision;
use crate::error::Result;
use crate::hold::Hold;
use crate::proto::admission::{AdmitRequest, AdmitResponse};
use crate::proto::throttle::CheckRequest;
use crate::slot::Slot;
use crate::snug::Snug;
use crate::usage::Usage;

/// It keeps the request's slots and its hold. What is added to it is recorded, even if it is dropped.
///
/// Move it into a streamed reply, and it is settled when that ends or breaks off.
#[must_use = "dropping it settles the request"]
pub struct Ticket {
    pub user_id: String,
    /// The plan's rate-limit headers, for your own reply.
    pub headers: HeaderMap,
    /// Throttle could not be asked, so the plan was not checked.
    pub degraded: bool,
    snug: Snug,
    hold: Option<Hold>,
    slot: Option<Slot>,
}

impl Ticket {
    pub(super) fn new(snug: &Snug, request: AdmitRequest, answer: AdmitResponse) -> Self {
        let AdmitResponse { user_id, headers, degraded, subject, decision, reservation, .. } = answer;
        let user_id = user_id.unwrap_or_default();
        let header = |(name, value): (String, String)| Some((HeaderName::try_from(name).ok()?, value.try_into().ok()?));
        let check = CheckRequest { plan_id: request.plan, subject, action: request.action, ..CheckRequest::default() };
        let slot =
            |reply| Slot::new(snug.background.clone(), snug.checker.denials.clone(), check, Decision::new(reply));
        Self {
            headers: headers.into_iter().filter_map(header).collect(),
            hold: reservation.map(|it| Hold::new(snug.recorder.clone(), request.metric, user_id.clone(), it)),
            slot: decision.map(slot),
            snug: snug.clone(),
            user_id,
            degraded,
        }
    }

    /// As [`Hold::add`]. With no hold, it is recorded as an event of its own.
    pub fn add(&mut self, usage: Usage) {
        match &mut self.hold {
            Some(hold) => hold.add(usage),
            None => self.snug.record(usage.user(self.user_id.as_str())),
        }
    }

    /// If it is less than the check's cost, the rest is refunded. The last call counts.
    pub fn cost_used(&self, used: u32) {
        if let Some(slot) = &self.slot {
            slot.refund(u32::try_from(slot.decision.cost).unwrap_or_default().saturating_sub(used));
        }
    }

    /// As dropping it does, and waits for the answer.
    pub async fn settle(self) -> Result<()> {
        let committed = async { self.hold?.commit().await.err() };
        let released = futures_util::future::OptionFuture::from(self.slot.map(Slot::release));
        tokio::join!(committed, released).0.map_or(Ok(()), Err)
    }
}
