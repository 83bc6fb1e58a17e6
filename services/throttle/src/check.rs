//! Checks, alone or in batches, and their idempotency keys.

use std::sync::Arc;

use futures_util::future::join_all;
use serde::{Serialize, de::DeserializeOwned};
use snug_bucket::{Effect, Key, Once, Operation, Outcome, Space, Stripe};
use snug_proto::throttle::{BatchCheckRequest, BatchCheckResponse, CheckRequest, CheckResponse, CheckResult};
use snug_runtime::time::{Micros, SECOND};
use snug_runtime::{Code, Error, Result, text};

use crate::decision::decision;
use crate::plan::{Check, Plan};
use crate::throttle::Throttle;

/// A decision outlives its pin, so that whoever has read the pin still finds it.
const DECISION_GRACE: Micros = 10 * SECOND;
const MAX_ALL_OR_NOTHING: usize = 16;
/// For the keys of all-or-nothing calls, which are per owner. The platform limiter has 0 and 1.
const OWNERS_SPACE: Space = Space(2);

impl Throttle {
    pub async fn check(&self, owner: &str, request: CheckRequest) -> Result<CheckResponse> {
        let (plan, check, operation) = self.prepare(owner, request).await?;
        Ok(self.decide(&plan, &check, &self.buckets.run(operation).await?, 0))
    }

    pub async fn batch(&self, owner: &str, request: BatchCheckRequest) -> Result<BatchCheckResponse> {
        text::batch("checks", request.checks.len())?;
        let decisions = match (request.all_or_nothing, text::idempotency_key(request.idempotency_key)?) {
            (true, key) => self.all_or_nothing(owner, request.checks, key).await?.into_iter().map(Ok).collect(),
            (false, None) => self.each(owner, request.checks).await,
            (false, _) => {
                return Err(Error::invalid(
                    "a key for the whole call needs all_or_nothing; give each check an idempotency_key",
                ));
            }
        };
        // If nothing was decided because a store is down, that is the answer.
        if let Some(outage) =
            decisions.iter().find_map(|result| result.as_ref().err().filter(|error| error.code == Code::Unavailable))
            && decisions.iter().all(Result::is_err)
        {
            return Err(outage.clone());
        }
        let all =
            |holds: fn(&CheckResponse) -> bool| decisions.iter().all(|decision| decision.as_ref().is_ok_and(holds));
        let allowed = all(|decision| decision.allowed);
        let replayed = all(|decision| decision.replayed);
        let result = |decision: Result<_>| match decision {
            Ok(decision) => CheckResult { decision: Some(decision), ..Default::default() },
            Err(error) => CheckResult { decision: None, error: error.code.name().into(), msg: error.message },
        };
        Ok(BatchCheckResponse { allowed, replayed, results: decisions.into_iter().map(result).collect() })
    }

    async fn each(&self, owner: &str, requests: Vec<CheckRequest>) -> Vec<Result<CheckResponse>> {
        let prepared = join_all(requests.into_iter().map(|request| self.prepare(owner, request))).await;
        let mut operations = Vec::with_capacity(prepared.len());
        let mut take = |(plan, check, operation)| {
            operations.push(operation);
            (plan, check)
        };
        let checks: Vec<_> = prepared.into_iter().map(|item| item.map(&mut take)).collect();
        let mut outcomes = self.buckets.run_each(operations).await.into_iter();
        let decide = |item: Result<(Arc<Plan>, Check)>| {
            let (plan, check) = item?;
            Ok(self.decide(
                &plan,
                &check,
                &outcomes.next().ok_or_else(|| Error::internal("a check had no outcome"))??,
                0,
            ))
        };
        checks.into_iter().map(decide).collect()
    }

    async fn all_or_nothing(
        &self,
        owner: &str,
        requests: Vec<CheckRequest>,
        key: Option<String>,
    ) -> Result<Vec<CheckResponse>> {
        text::count("checks, with all_or_nothing,", requests.len(), MAX_ALL_OR_NOTHING)?;
        let mut checks = Vec::new();
        for request in requests {
            if !request.idempotency_key.is_empty() {
                return Err(Error::invalid("with all_or_nothing, a check takes no idempotency_key; give the call one"));
            }
            let plan = self.plans.get(owner, &request.plan_id).await?;
            checks.push((request.plan_id, plan.check(request.subject, request.action, request.cost, &self.config)?));
        }
        if checks.iter().any(|(_, check)| check.target.root() != checks[0].1.target.root()) {
            return Err(Error::invalid("with all_or_nothing, the subjects must be equal up to their first /"));
        }
        let (attempt, checks) = self.pin(key.map(|key| Key::pin(OWNERS_SPACE, owner, &key)), checks).await?;

        // Each plan is read once, so that its steps on one bucket have one policy.
        let mut plans: Vec<Arc<Plan>> = Vec::new();
        for (id, _) in &checks {
            let known = plans.iter().find(|plan| plan.id == *id).cloned();
            plans.push(if let Some(plan) = known { plan } else { self.plans.get(owner, id).await? });
        }
        let items = || plans.iter().zip(checks.iter().map(|(_, check)| check));
        let mut operation = self.charge(&plans[0], &checks[0].1, attempt);
        operation.steps.extend(items().skip(1).flat_map(|(plan, check)| self.charge(plan, check, None).steps));
        let outcome = self.buckets.run(operation).await?;
        let decide = |(step, (plan, check)): (usize, (&Arc<Plan>, &Check))| CheckResponse {
            blocking: outcome.readings[step].lacked.is_some() && !check.shadow,
            ..self.decide(plan, check, &outcome, step)
        };
        Ok(items().enumerate().map(decide).collect())
    }

    async fn prepare(&self, owner: &str, request: CheckRequest) -> Result<(Arc<Plan>, Check, Operation)> {
        let plan = self.plans.get(owner, &request.plan_id).await?;
        let check = plan.check(request.subject, request.action, request.cost, &self.config)?;
        let key = text::idempotency_key(request.idempotency_key)?.map(|key| Key::pin(plan.space, "", &key));
        let (attempt, check) = self.pin(key, check).await?;
        let operation = self.charge(&plan, &check, attempt);
        Ok((plan, check, operation))
    }

    pub fn charge(&self, plan: &Plan, check: &Check, attempt: Option<u128>) -> Operation {
        let effect = if check.shadow { Effect::Try(check.cost) } else { Effect::Take(check.cost) };
        let operation = self.operation(plan, &check.target, effect);
        Operation { once: attempt.map(|attempt| self.once(operation.stripe, plan.space, attempt)), ..operation }
    }

    pub fn decide(&self, plan: &Plan, check: &Check, outcome: &Outcome, step: usize) -> CheckResponse {
        if !outcome.replayed {
            self.decisions.count(outcome.applied);
        }
        decision(plan, check, outcome, outcome.readings[step])
    }

    /// Ties a key, if there is one, to the first request that came with it and to a random attempt id. Returns those.
    ///
    /// A key and its bucket are in different cluster slots, so this is a step of its own. Both steps can be repeated
    /// by anyone, so there is no "in progress" state to get stuck in.
    async fn pin<T: Serialize + DeserializeOwned>(&self, key: Option<Key>, request: T) -> Result<(Option<u128>, T)> {
        let Some(key) = key else { return Ok((None, request)) };
        let ours = (Some(rand::random()), request);
        let bytes = postcard::to_stdvec(&ours).map_err(Error::internal)?;
        match Box::pin(self.buckets.pin(key, &bytes, self.config.idempotency_ttl)).await? {
            Some(first) => postcard::from_bytes(&first).map_err(Error::internal),
            None => Ok(ours),
        }
    }

    fn once(&self, stripe: Stripe, space: Space, attempt: u128) -> Once {
        let keep = self.config.idempotency_ttl.as_micros() as Micros + DECISION_GRACE;
        Once { key: Key::memo(stripe, space, attempt), nonce: rand::random(), deadline: None, keep }
    }
}
