//! Checks, alone or in batches.

use std::sync::Arc;

use futures_util::future::join_all;
use snug_api::{Code, Error, Result, text};
use snug_base::time::{Micros, SECOND};
use snug_bucket::{Charge, Effect, Key, Operation, Outcome, Space};
use snug_proto::throttle::{BatchCheckRequest, BatchCheckResponse, CheckRequest, CheckResponse, CheckResult};
use snug_queue::CallerId;

use crate::decision::StepOutcome;
use crate::limit::Limit;
use crate::pin::{Attempt, Pinned};
use crate::plan::Plan;
use crate::terms::{Check, Manner, Terms};
use crate::throttle::Throttle;

const MAX_ALL_OR_NOTHING: usize = 16;
const MAX_WAIT_MS: u32 = 60_000;
/// For the keys of all-or-nothing calls, which are per owner. The platform limiter has 0 and 1.
const OWNERS_SPACE: Space = Space(2);

/// A check that is ready for its outcome.
pub struct Prepared {
    pub plan: Arc<Plan>,
    pub check: Check,
    pub with_headers: bool,
}

impl Throttle {
    pub async fn check(&self, owner: &str, request: CheckRequest) -> Result<CheckResponse> {
        let plan = self.plans.get(owner, &request.plan_id).await?;
        let (prepared, operation) = self.prepare_alone(plan, request).await?;
        self.decide_alone(&prepared, &self.buckets.run(operation).await?)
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
        let plans = self.plans.get_all(owner, requests.iter().map(|request| request.plan_id.as_str()).collect()).await;
        let prepare = |(plan, request): (Result<_>, _)| async move { self.prepare_alone(plan?, request).await };
        let prepared = join_all(plans.into_iter().zip(requests).map(prepare)).await;
        let mut operations = Vec::with_capacity(prepared.len());
        let mut take = |(prepared, operation)| {
            operations.push(operation);
            prepared
        };
        let checks: Vec<_> = prepared.into_iter().map(|item| item.map(&mut take)).collect();
        let mut outcomes = self.buckets.run_each(operations).await.into_iter();
        let decide = |item: Result<Prepared>| {
            let prepared = item?;
            let outcome = outcomes.next().ok_or_else(|| Error::internal("a check had no outcome"))??;
            self.decide_alone(&prepared, &outcome)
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
        if requests.iter().any(|request| !request.idempotency_key.is_empty()) {
            return Err(Error::invalid("with all_or_nothing, a check takes no idempotency_key; give the call one"));
        }
        // Each plan is read once, so that its claims on one key have one rule.
        let plans = self.plans.get_all(owner, requests.iter().map(|request| request.plan_id.as_str()).collect()).await;
        let mut checks = Vec::with_capacity(requests.len());
        for (plan, request) in plans.into_iter().zip(requests) {
            checks.push(self.prepare(plan?, request).await?);
        }
        if checks.iter().any(|other| other.check.ask.target.root() != checks[0].check.ask.target.root()) {
            return Err(Error::invalid("with all_or_nothing, the subjects must be equal up to their first /"));
        }
        let mut attempt = None;
        if let Some(key) = key {
            attempt = Some(self.pin_all(owner, &key, &mut checks).await?);
        }

        let mut operation = self.charge(&checks[0], attempt);
        operation.steps.extend(checks[1..].iter().flat_map(|prepared| self.charge(prepared, None).steps));
        let outcome = self.buckets.run(operation).await?;
        let mut steps = Vec::new();
        let mut first = 0;
        for Prepared { check, .. } in &checks {
            steps.push(StepOutcome::new(&outcome, &check.terms, first)?);
            first += check.terms.limits.all().len();
        }
        let items = || checks.iter().zip(&steps);
        let enforced = || items().filter(|(prepared, _)| !prepared.check.ask.shadow).map(|(_, step)| step);
        let blocker = enforced().find_map(|step| step.blocker());
        let wait_ms = outcome.applied.then(|| enforced().map(|step| step.wait_ms()).max().unwrap_or(0));
        let decide = |(prepared, &step): (&Prepared, &StepOutcome)| CheckResponse {
            blocking: step.blocker().is_some() && !prepared.check.ask.shadow,
            wait_ms,
            ..self.decide(prepared, step, step.blocker().or(blocker))
        };
        Ok(items().map(decide).collect())
    }

    /// Puts the checks of the first call that had this key in place of `checks`.
    async fn pin_all(&self, owner: &str, key: &str, checks: &mut Vec<Prepared>) -> Result<Attempt> {
        let asks = checks.iter().map(|Prepared { plan, check, .. }| (plan.id.clone(), check.ask.clone())).collect();
        let terms = checks.iter().map(|prepared| prepared.check.terms.clone()).collect();
        let Pinned::<Vec<_>> { asks, attempt } =
            self.pin(CallerId::of(owner), Key::pin(OWNERS_SPACE, owner, key), asks, terms).await?;
        let plans = self.plans.get_all(owner, asks.iter().map(|(id, _)| id.as_str()).collect()).await;
        let pinned = |(place, (plan, (_, ask))): (usize, (Result<Arc<Plan>>, _))| {
            let plan = plan?;
            let with_headers = checks.get(place).is_some_and(|prepared| prepared.with_headers);
            Ok(Prepared { check: attempt.check(place, &plan, ask), plan, with_headers })
        };
        *checks = plans.into_iter().zip(asks).enumerate().map(pinned).collect::<Result<_>>()?;
        Ok(attempt)
    }

    async fn prepare(&self, plan: Arc<Plan>, request: CheckRequest) -> Result<Prepared> {
        let target = plan.target(request.subject, request.action)?;
        let manner = if request.force { Manner::Forced } else { Manner::Usual };
        let max_wait_ms = text::number("max_wait_ms", request.max_wait_ms, 0..=MAX_WAIT_MS)?;
        let terms = Terms { manner, max_wait_ms, ..self.terms(&plan, &target.subject).await };
        let check = plan.check(target, request.cost, terms, &self.config)?;
        Ok(Prepared { plan, check, with_headers: request.with_headers })
    }

    async fn prepare_alone(&self, plan: Arc<Plan>, mut request: CheckRequest) -> Result<(Prepared, Operation)> {
        let key = std::mem::take(&mut request.idempotency_key);
        let mut prepared = self.prepare(plan, request).await?;
        let mut attempt = None;
        if let Some(key) = text::idempotency_key(key)? {
            let Prepared { plan, check: Check { ask, terms }, .. } = &prepared;
            // Boxed, so that a check without a key does not carry its state.
            let pinned =
                Box::pin(self.pin(plan.owner_id, Key::pin(plan.space, "", &key), ask.clone(), vec![terms.clone()]))
                    .await?;
            prepared.check = pinned.attempt.check(0, plan, pinned.asks);
            attempt = Some(pinned.attempt);
        }
        let operation = self.charge(&prepared, attempt);
        Ok((prepared, operation))
    }

    pub fn charge(&self, Prepared { plan, check, .. }: &Prepared, attempt: Option<Attempt>) -> Operation {
        let refundable = Micros::from(check.ask.refund_window_seconds) * SECOND;
        let charge = Charge { refundable, max_wait_ms: check.terms.max_wait_ms };
        let effect = if check.ask.shadow { Effect::Try(charge) } else { Effect::Take(charge) };
        let operation = self.operation(plan, &check.ask.target, &check.terms, effect, |limit| Some(check.part(limit)));
        Operation { once: attempt.map(|attempt| attempt.once(operation.stripe, plan.space)), ..operation }
    }

    pub fn decide_alone(&self, prepared: &Prepared, outcome: &Outcome) -> Result<CheckResponse> {
        let step = StepOutcome::new(outcome, &prepared.check.terms, 0)?;
        Ok(self.decide(prepared, step, step.blocker()))
    }

    /// `blocker` is the limit that denied it, or that would have.
    fn decide(&self, prepared: &Prepared, step: StepOutcome<'_>, blocker: Option<&Limit>) -> CheckResponse {
        let Prepared { plan, check, with_headers } = prepared;
        let outcome = step.outcome;
        if !outcome.replayed {
            self.decisions.count(outcome.applied);
            self.activity.note(plan, outcome.now, &check.ask.target.subject, blocker.map(Limit::name));
        }
        let mut decision = step.decision(plan, check);
        if *with_headers {
            decision.headers = decision.http_headers().into_iter().map(|(name, value)| (name.into(), value)).collect();
        }
        decision
    }
}
