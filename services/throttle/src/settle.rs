//! What can be done with a consume token: a refund, a cancellation, and the release or renewal of its slots.

use std::sync::Arc;

use snug_api::{Code, Error, Result, text};
use snug_base::time::Micros;
use snug_bucket::{Effect, Key, Once, Operation, Outcome};
use snug_proto::throttle::{
    CancelRequest, RefundRequest, RefundResponse, ReleaseRequest, ReleaseResponse, RenewRequest, RenewResponse,
};
use uuid::Uuid;

use crate::limit::Limit;
use crate::plan::{Plan, check_cost};
use crate::subject::Target;
use crate::terms::{Part, Terms};
use crate::throttle::Throttle;
use crate::token::{Charge, MAX_COST};

/// A check that a token has vouched for.
struct VerifiedToken {
    plan: Arc<Plan>,
    target: Target,
    token: Uuid,
    charge: Charge,
    terms: Terms,
}

impl Throttle {
    pub async fn refund(&self, owner: &str, request: RefundRequest) -> Result<RefundResponse> {
        let plan = self.plans.get(owner, &request.plan_id).await?;
        let verified = self.verify(plan, request.subject, request.action, &request.consume_token).await?;
        let part = request.cost.map(|cost| verified.part(cost, 1)).transpose()?;
        match self.buckets.run(self.refund_of(&verified, part)).await? {
            outcome if outcome.replayed => Err(gone("has been refunded already")),
            outcome if !outcome.applied => Err(gone("has expired")),
            _ => Ok(RefundResponse { refunded: true, cost_refunded: part.unwrap_or(verified.charge.cost).into() }),
        }
    }

    pub async fn release(&self, owner: &str, request: ReleaseRequest) -> Result<ReleaseResponse> {
        let plan = self.plans.get(owner, &request.plan_id).await?;
        let verified = self.verify(plan, request.subject, request.action, &request.consume_token).await?;
        let part = request.cost.map(|cost| verified.part(cost, 0)).transpose()?;
        let release = self.on_slots(&verified, Effect::Give(verified.charge.expires_at));
        let mut refund = part.map(|part| self.refund_of(&verified, Some(part)));
        if let Some(refund) = refund.as_mut().filter(|_| part == Some(0)) {
            refund.steps[0].counted_in = None;
        }
        let outcomes = self.buckets.run_each([release].into_iter().chain(refund).collect()).await;
        let outcomes = outcomes.into_iter().collect::<Result<Vec<_>>>()?;
        let refunded = outcomes.get(1).is_some_and(|outcome| outcome.applied && !outcome.replayed);
        Ok(ReleaseResponse {
            released: outcomes.first().and_then(first_to_lapse).is_some(),
            cost_refunded: part.filter(|_| refunded).unwrap_or(0).into(),
        })
    }

    pub async fn cancel(&self, owner: &str, request: CancelRequest) -> Result<()> {
        let plan = self.plans.get(owner, &request.plan_id).await?;
        // First, since a replay would be allowed in spite of the refund.
        if let Some(key) = text::idempotency_key(request.idempotency_key)? {
            self.buckets.unpin(Key::pin(plan.space, "", &key)).await?;
        }
        if request.consume_token.is_empty() {
            return Ok(());
        }
        let verified = self.verify(plan, request.subject, request.action, &request.consume_token).await?;
        // A whole refund frees the slots too, but only within the refund window.
        if !self.buckets.run(self.refund_of(&verified, None)).await?.applied {
            self.buckets.run(self.on_slots(&verified, Effect::Give(verified.charge.expires_at))).await?;
        }
        Ok(())
    }

    pub async fn renew(&self, owner: &str, request: RenewRequest) -> Result<RenewResponse> {
        let plan = self.plans.get(owner, &request.plan_id).await?;
        let verified = self.verify(plan, request.subject, request.action, &request.consume_token).await?;
        let outcome = self.buckets.run(self.on_slots(&verified, Effect::Renew(verified.charge.expires_at))).await?;
        let expires_at =
            first_to_lapse(&outcome).ok_or_else(|| gone("holds no slot: it has lapsed or was released"))?;
        Ok(RenewResponse { expires_at: snug_proto::timestamp(expires_at) })
    }

    /// Gives back `part` to the limits that count cost, or without one all that the check took from each. It runs once.
    fn refund_of(
        &self,
        VerifiedToken { plan, target, token, charge, terms }: &VerifiedToken,
        part: Option<u32>,
    ) -> Operation {
        let amount = |limit: &Limit| match part {
            None => Some(limit.measure(charge.cost)),
            Some(part) => limit.counts_cost().then_some(part),
        };
        let effect = Effect::Give(charge.expires_at);
        let operation = self.operation(plan, target, terms, effect, |limit| amount(limit).map(Part::giving));
        let marker = Once::marker(operation.stripe, plan.space, token.as_u128(), charge.expires_at);
        Operation { once: Some(marker), ..operation }
    }

    /// It moves no counter.
    fn on_slots(&self, VerifiedToken { plan, target, terms, .. }: &VerifiedToken, effect: Effect) -> Operation {
        let mut operation =
            self.operation(plan, target, terms, effect, |limit| limit.is_slots().then(|| Part::giving(1)));
        operation.steps[0].counted_in = None;
        operation
    }

    async fn verify(&self, plan: Arc<Plan>, subject: String, action: String, token: &str) -> Result<VerifiedToken> {
        let target = plan.target(subject, action)?;
        text::name("consume_token", token, usize::MAX)?;
        let token = Uuid::parse_str(token).map_err(|_| gone("is not a UUID"))?;
        let charge = plan.signer.verify(&target, token);
        let charge = charge.ok_or_else(|| gone("was not issued for this plan, subject and action"))?;
        Ok(VerifiedToken { terms: self.terms(&plan, &target.subject).await, plan, target, token, charge })
    }
}

impl VerifiedToken {
    /// What a refund of `cost` gives back.
    fn part(&self, cost: i64, least: u32) -> Result<u32> {
        // A shadow plan's caller cannot know that nothing was spent, so it may settle for any cost.
        let most = if self.charge.cost == 0 { MAX_COST } else { self.charge.cost };
        Ok(check_cost("cost, at most what was spent,", cost, least..=most)?.min(self.charge.cost))
    }
}

/// Of the slots that an operation found.
fn first_to_lapse(outcome: &Outcome) -> Option<Micros> {
    outcome.readings.iter().filter_map(|reading| reading.entry_ends_at).min()
}

fn gone(why: &str) -> Error {
    Code::TokenNotFoundOrExpired.because(format!("the consume token {why}"))
}
