//! The service's state, and what it does to limits without a check or its token.

use std::sync::Arc;

use snug_api::principal::{Principal, Scope};
use snug_api::{Error, Result};
use snug_base::time::Clock;
use snug_bucket::{Claim, Effect, Operation, Redis, Step, Store, Stripe};
use snug_proto::throttle::{GetStatsResponse, PeekRequest, PeekResponse, ResetRequest};
use snug_sql::Context;
use snug_standings::{Entitlement, Standings};
use snug_telemetry::Decisions;

use crate::activity::Activity;
use crate::config::Config;
use crate::decision::StepOutcome;
use crate::limit::Limit;
use crate::plan::Plan;
use crate::store::{self, PlanOwners, Plans};
use crate::subject::Target;
use crate::terms::{Part, Terms};

pub struct Throttle {
    pub config: Config,
    pub plans: Plans,
    pub buckets: Arc<Store>,
    pub decisions: Decisions,
    pub activity: Arc<Activity>,
    standings: Arc<Standings>,
    clock: Clock,
}

impl Throttle {
    pub async fn start(context: &Context, redis: Option<Redis>) -> anyhow::Result<Self> {
        let config = Config::new(&context.settings)?;
        let buckets = Arc::new(Store::open(context, redis, "throttle").await?);
        let plans = Plans::open(context, &config).await?;
        buckets.share_among(PlanOwners(context.sql.clone()), &context.tasks);
        store::start_sweeper(context, buckets.clone());
        Ok(Self {
            activity: Activity::start(context, buckets.clone()),
            decisions: Decisions::new("throttle"),
            standings: Standings::open(context).await?,
            clock: context.clock.clone(),
            config,
            plans,
            buckets,
        })
    }

    /// A subject's limits, for a usual check.
    pub async fn terms(&self, plan: &Plan, subject: &str) -> Terms {
        match plan.customer(subject) {
            Some(customer) => plan.terms(subject, &self.standings.entitlement(&customer).await),
            None => plan.terms(subject, &Entitlement::default()),
        }
    }

    /// One step, on each of the limits for which `part` gives one.
    pub fn operation(
        &self,
        plan: &Plan,
        target: &Target,
        terms: &Terms,
        effect: Effect,
        part: impl Fn(&Limit) -> Option<Part>,
    ) -> Operation {
        let stripe = Stripe::of(&[&plan.owner, target.root()]);
        let claim = |limit: &Limit| {
            let Part { need, amount } = part(limit)?;
            let rule = limit.rule(terms.since, &self.clock);
            let idle_seconds = if limit.is_bucket() { self.config.bucket_ttl_seconds } else { 0 };
            Some(Claim { key: limit.key(stripe, plan.space, target, &rule), rule, need, amount, idle_seconds })
        };
        let limits = terms.limits.all();
        let mut claims = Vec::with_capacity(limits.len());
        claims.extend(limits.iter().filter_map(claim));
        let step = Step { effect, claims, counted_in: Some(plan.space) };
        Operation { owner: Some(plan.owner_id), ..Operation::single(stripe, step) }
    }

    /// Reads each limit, and whether it has room for `need`.
    pub fn look(&self, plan: &Plan, target: &Target, terms: &Terms, need: u32) -> Operation {
        self.operation(plan, target, terms, Effect::Look, |_| Some(Part::needing(terms.need(need))))
    }

    pub async fn peek(&self, owner: &str, request: PeekRequest) -> Result<PeekResponse> {
        let plan = self.plans.get(owner, &request.plan_id).await?;
        let target = plan.target(request.subject, request.action)?;
        let terms = self.terms(&plan, &target.subject).await;
        let outcome = self.buckets.run(self.look(&plan, &target, &terms, 1)).await?;
        Ok(StepOutcome::new(&outcome, &terms, 0)?.peek())
    }

    pub async fn reset(&self, caller: &Principal, request: ResetRequest) -> Result<()> {
        let plan = self.plans.get(&caller.owner, &request.plan_id).await?;
        caller.require(Scope::ThrottleAdmin)?;
        if request.all_actions && !request.action.is_empty() {
            return Err(Error::invalid("give action or all_actions, not both"));
        }
        let target = plan.target(request.subject, request.action)?;
        let terms = self.terms(&plan, &target.subject).await;
        let fill = |target: &Target| self.operation(&plan, target, &terms, Effect::Fill, |_| Some(Part::needing(0)));
        let mut operation = fill(&target);
        for action in plan.definition.actions.keys().filter(|_| request.all_actions) {
            operation.steps.extend(fill(&Target { subject: target.subject.clone(), action: action.clone() }).steps);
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
