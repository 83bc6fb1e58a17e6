//! Checks, and their idempotency keys.

use serde::{Serialize, de::DeserializeOwned};
use snug_bucket::{Effect, Key, Once, Space, Stripe};
use snug_proto::throttle::{CheckRequest, CheckResponse};
use snug_runtime::time::{Micros, SECOND};
use snug_runtime::{Error, Result, text};

use crate::decision::{Check, decision};
use crate::throttle::Throttle;

/// A decision outlives its pin, so that whoever has read the pin still finds it.
const DECISION_GRACE: Micros = 10 * SECOND;

impl Throttle {
    pub async fn check(&self, owner: &str, request: CheckRequest) -> Result<CheckResponse> {
        let plan = self.plans.get(owner, &request.plan_id).await?;
        let target = plan.target(request.subject, request.action)?;
        let cost = plan.cost(&target, request.cost, &self.config)?;
        let mut check = Check { target, cost, refund_window_seconds: plan.definition.refund_window_seconds };

        let mut attempt = None;
        if let Some(key) = text::idempotency_key(request.idempotency_key)? {
            let pinned = Box::pin(self.pin(Key::pin(plan.space, "", &key), check)).await?;
            (attempt, check) = (Some(pinned.0), pinned.1);
        }
        let mut operation = self.operation(&plan, &check.target, Effect::Take(check.cost));
        operation.once = attempt.map(|attempt| self.once(operation.stripe, plan.space, attempt));
        let outcome = self.buckets.run(operation).await?;
        if !outcome.replayed {
            self.decisions.count(outcome.applied);
        }
        Ok(decision(&plan, &check, &outcome, outcome.readings[0]))
    }

    /// Ties a key to the first request that came with it, and to a random attempt id. Returns those.
    ///
    /// A key and its bucket are in different cluster slots, so this is a step of its own. Both steps can be repeated
    /// by anyone, so there is no "in progress" state to get stuck in.
    async fn pin<T: Serialize + DeserializeOwned>(&self, key: Key, request: T) -> Result<(u128, T)> {
        let ours = (rand::random(), request);
        let bytes = postcard::to_stdvec(&ours).map_err(Error::internal)?;
        match self.buckets.pin(key, &bytes, self.config.idempotency_ttl).await? {
            Some(first) => postcard::from_bytes(&first).map_err(Error::internal),
            None => Ok(ours),
        }
    }

    fn once(&self, stripe: Stripe, space: Space, attempt: u128) -> Once {
        let keep = self.config.idempotency_ttl.as_micros() as Micros + DECISION_GRACE;
        Once { key: Key::memo(stripe, space, attempt), nonce: rand::random(), deadline: None, keep }
    }
}
