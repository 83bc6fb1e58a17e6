//! The service's state, and what it does to buckets besides checking them.

use std::sync::Arc;

use snug_bucket::{Effect, Key, Once, Operation, Step, Store, Stripe};
use snug_proto::throttle::{GetStatsResponse, PeekRequest, PeekResponse, RefundRequest, RefundResponse, ResetRequest};
use snug_runtime::auth::{Principal, Scope};
use snug_runtime::telemetry::Decisions;
use snug_runtime::{Code, Context, Error, Result, text};
use uuid::Uuid;

use crate::config::Config;
use crate::decision::glimpse;
use crate::plan::{Plan, check_cost};
use crate::store::{self, Plans};
use crate::subject::Target;
use crate::token::MAX_COST;

pub struct Throttle {
    pub config: Config,
    pub plans: Plans,
    pub buckets: Arc<Store>,
    pub decisions: Decisions,
}

impl Throttle {
    pub async fn start(context: &Context) -> anyhow::Result<Self> {
        let config = Config::new(&context.settings)?;
        let buckets = Arc::new(Store::open(context, "throttle")?);
        let plans = Plans::open(context, &config).await?;
        store::start_sweeper(context, buckets.clone());
        Ok(Self { config, plans, buckets, decisions: Decisions::new("throttle") })
    }

    pub fn operation(&self, plan: &Plan, target: &Target, effect: Effect) -> Operation {
        let stripe = Stripe::of(&[&plan.owner, target.root()]);
        let key = Key::bucket(stripe, plan.space, &target.subject, &target.action);
        let idle_seconds = self.config.bucket_ttl_seconds;
        Operation::single(
            stripe,
            Step { key, policy: plan.policy(&target.subject), effect, idle_seconds, counted_in: Some(plan.space) },
        )
    }

    pub async fn peek(&self, owner: &str, request: PeekRequest) -> Result<PeekResponse> {
        let plan = self.plans.get(owner, &request.plan_id).await?;
        let target = plan.target(request.subject, request.action)?;
        let outcome = self.buckets.run(self.operation(&plan, &target, Effect::Look)).await?;
        Ok(glimpse(outcome.now, outcome.readings[0]))
    }

    pub async fn refund(&self, owner: &str, request: RefundRequest) -> Result<RefundResponse> {
        let plan = self.plans.get(owner, &request.plan_id).await?;
        let target = plan.target(request.subject, request.action)?;
        text::name("consume_token", &request.consume_token, usize::MAX)?;
        let gone = |why: &str| Code::TokenNotFoundOrExpired.because(format!("the consume token {why}"));
        let token = Uuid::parse_str(&request.consume_token).map_err(|_| gone("is not a UUID"))?;
        let charge = plan.signer.verify(&target, token);
        let charge = charge.ok_or_else(|| gone("was not issued for this plan, subject and action"))?;

        // A shadow plan's caller cannot know that nothing was spent, so it may settle for any cost.
        let most = if charge.cost == 0 { MAX_COST } else { charge.cost };
        let cost = request
            .cost
            .map_or(Ok(most), |cost| check_cost("cost, at most what was spent,", cost, most))?
            .min(charge.cost);
        let mut operation = self.operation(&plan, &target, Effect::Give(cost));
        let key = Key::memo(operation.stripe, plan.space, token.as_u128());
        operation.once = Some(Once { key, nonce: rand::random(), deadline: Some(charge.expires_at), keep: 0 });
        match self.buckets.run(operation).await? {
            outcome if outcome.replayed => Err(gone("has been refunded already")),
            outcome if !outcome.applied => Err(gone("has expired")),
            _ => Ok(RefundResponse { refunded: true, cost_refunded: cost.into() }),
        }
    }

    pub async fn reset(&self, caller: &Principal, request: ResetRequest) -> Result<()> {
        let plan = self.plans.get(&caller.owner, &request.plan_id).await?;
        caller.require(Scope::ThrottleAdmin)?;
        if request.all_actions && !request.action.is_empty() {
            return Err(Error::invalid("give action or all_actions, not both"));
        }
        let target = plan.target(request.subject, request.action)?;
        let mut operation = self.operation(&plan, &target, Effect::Fill);
        for action in plan.definition.actions.keys().filter(|_| request.all_actions) {
            let target = Target { subject: target.subject.clone(), action: action.clone() };
            operation.steps.extend(self.operation(&plan, &target, Effect::Fill).steps);
        }
        self.buckets.run(operation).await.map(drop)
    }

    pub async fn stats(&self, owner: &str, plan_id: &str) -> Result<GetStatsResponse> {
        let counters = self.buckets.counters(self.plans.get(owner, plan_id).await?.space).await?;
        Ok(GetStatsResponse {
            total_checks: counters.allowed + counters.denied,
            total_allowed: counters.allowed,
            total_denied: counters.denied,
            total_refunded: counters.refunded,
        })
    }
}
