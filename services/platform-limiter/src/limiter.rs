//! Charges and reads a principal's buckets.

use std::cmp::Reverse;
use std::sync::Arc;

use snug_api::{Error, Result};
use snug_base::time::{Micros, SECOND, ceil_seconds};
use snug_bucket::{Charge, Claim, Effect, Key, Operation, Outcome, Reading, Redis, Rule, Space, Step, Store, Stripe};
use snug_proto::platform_limiter::{AdmitResponse, GetBudgetResponse, MatchedLimit, ResolveResponse, Source};
use snug_sql::Context;
use snug_standings::{Entitlement, Standings};
use snug_telemetry::Decisions;

use crate::config::Config;
use crate::explain::{self, Verdict};
use crate::principal::Metered;
use crate::resolve::{Applied, Bucket, Resolution, resolve};
use crate::rules::Rules;
use crate::store::Catalog;
use crate::target::Target;

/// With the time that a change takes to reach this replica, that is within a second.
const REUSABLE: Micros = SECOND / 2;

pub struct Limiter {
    pub config: Config,
    pub catalog: Catalog,
    standings: Arc<Standings>,
    buckets: Store,
    decisions: Decisions,
}

impl Limiter {
    pub async fn start(context: &Context, redis: Option<Redis>) -> anyhow::Result<Self> {
        let config = Config::new(&context.settings)?;
        let buckets = Store::open(context, redis, "platform-limiter").await?;
        Ok(Self {
            catalog: Catalog::open(context, &config).await?,
            standings: Standings::open(context).await?,
            config,
            buckets,
            decisions: Decisions::new("platform-limiter"),
        })
    }

    async fn customer(&self, principal: &Metered) -> Entitlement {
        match principal.anonymous || !self.config.enabled {
            true => Entitlement::default(),
            false => self.standings.platform_entitlement(&principal.id).await,
        }
    }

    /// The rules are locked for no longer than `read` takes.
    fn resolved<T>(
        &self,
        principal: &Metered,
        customer: &Entitlement,
        target: &Target,
        read: impl FnOnce(Resolution<'_>, &Rules) -> T,
    ) -> T {
        let rules = self.catalog.rules();
        let mut resolution = resolve(&rules, principal, customer, target);
        if !self.config.enabled {
            resolution.base.source = Source::Bypass;
            resolution.specific.clear();
        }
        read(resolution, &rules)
    }

    pub async fn admit(&self, principal: &Metered, target: &Target) -> Result<AdmitResponse> {
        let customer = self.customer(principal).await;
        let charge = self.resolved(principal, &customer, target, |found, _| {
            operation(principal, found.charged(), Effect::Take(Charge::default()))
        });
        let reusable = if principal.provisional { 0 } else { REUSABLE };
        if charge.claims().next().is_none() {
            return Ok(AdmitResponse {
                allowed: true,
                bypass: true,
                reusable_ms: reusable / 1000,
                ..Default::default()
            });
        }
        let Outcome { now, applied: allowed, readings, .. } = self.buckets.run(charge).await?;
        self.decisions.count(allowed);

        let step = tightest(&readings, now)?;
        let reading = readings[step];
        let reset_at = reading.reset_at(now);
        let reset_after_seconds = ceil_seconds(reset_at - now);
        let explained = || {
            self.resolved(principal, &customer, target, |found, _| explain::denial(&found, step, reset_after_seconds))
        };
        Ok(AdmitResponse {
            allowed,
            bypass: false,
            limit: reading.capacity.into(),
            remaining: reading.remaining.into(),
            reset_at: ceil_seconds(reset_at),
            reset_after_seconds,
            msg: if allowed { String::new() } else { explained() },
            // A denial spends nothing, and reads the same until its wait is a whole second shorter.
            reusable_ms: if allowed { 0 } else { ((reset_at - now - 1) % SECOND).min(reusable) / 1000 },
        })
    }

    /// Of the rules or custom limits that apply, the one with the fewest left; or else the tier.
    pub async fn budget(&self, principal: Metered, method: &str, endpoint: String) -> Result<GetBudgetResponse> {
        let (endpoint, customer) = (or_root(endpoint), self.customer(&principal).await);
        let (mut budgets, look) =
            self.resolved(&principal, &customer, &Target::supposed(method, &endpoint)?, |found, _| {
                let candidates = if found.specific.is_empty() { &[found.base] } else { found.specific.as_slice() };
                let describe = |&Applied { source, name, policy, bucket }| GetBudgetResponse {
                    principal_id: principal.id.clone(),
                    bypass: source == Source::Bypass,
                    limit: policy.limits.max_requests().into(),
                    window_seconds: policy.limits.window_seconds().into(),
                    remaining: policy.limits.max_requests().into(),
                    endpoint: endpoint.clone(),
                    endpoint_override_active: matches!(bucket, Bucket::Rule { .. }),
                    tier: found.tier.map(Into::into),
                    source: source.into(),
                    rule: (bucket != Bucket::Tier).then(|| name.into()),
                };
                let budgets: Vec<_> = candidates.iter().map(describe).collect();
                (budgets, operation(&principal, candidates.iter().copied(), Effect::Look))
            });
        if budgets[0].bypass {
            return Ok(budgets.swap_remove(0));
        }
        let Outcome { now, readings, .. } = self.buckets.run(look).await?;
        let step = tightest(&readings, now)?;
        Ok(GetBudgetResponse { remaining: readings[step].remaining.into(), ..budgets.swap_remove(step) })
    }

    pub async fn explain(&self, principal: Metered, method: &str, endpoint: String) -> Result<ResolveResponse> {
        let (endpoint, customer) = (or_root(endpoint), self.customer(&principal).await);
        let target = Target::supposed(method, &endpoint)?;
        let (mut limits, look) = self.resolved(&principal, &customer, &target, |found, rules| {
            let verdicts = explain::verdicts(rules, &principal, &customer, &target, &found);
            let charged = verdicts.iter().filter(|verdict| verdict.charged).map(|verdict| verdict.limit);
            let describe = |&Verdict { limit: Applied { source, name, policy, .. }, charged, reason }| MatchedLimit {
                source: source.into(),
                name: name.into(),
                max_requests: policy.limits.max_requests().into(),
                window_seconds: policy.limits.window_seconds().into(),
                charged,
                reason: reason.into(),
                remaining: None,
            };
            (verdicts.iter().map(describe).collect::<Vec<_>>(), operation(&principal, charged, Effect::Look))
        });
        let bypass = look.claims().next().is_none();
        if !bypass {
            for (limit, reading) in limits.iter_mut().zip(self.buckets.run(look).await?.readings) {
                limit.remaining = Some(reading.remaining.into());
            }
        }
        Ok(ResolveResponse { principal_id: principal.id, endpoint, bypass, limits })
    }
}

fn or_root(endpoint: String) -> String {
    if endpoint.is_empty() { "/".to_owned() } else { endpoint }
}

/// The place of the bucket with the fewest left, and of those the one with the longest wait.
fn tightest(readings: &[Reading], now: Micros) -> Result<usize> {
    let rank = |&step: &usize| (readings[step].remaining, Reverse(readings[step].reset_at(now)));
    (0..readings.len()).min_by_key(rank).ok_or_else(|| Error::internal("an operation had no reading"))
}

/// All of a principal's buckets share a stripe, and so a cluster slot.
fn operation<'a>(principal: &Metered, limits: impl Iterator<Item = Applied<'a>>, effect: Effect) -> Operation {
    let stripe = Stripe::of(&[&principal.id]);
    let space = Space(principal.anonymous.into());
    let key = |what: &str| Key::bucket(stripe, space, &principal.id, what);
    let claim = |Applied { policy, bucket, .. }| {
        // No rule's name starts with `?` or `~`, no pattern with a digit, and only a pattern holds a `/`.
        let key = match bucket {
            Bucket::Tier => key(""),
            Bucket::Preflight => key("?"),
            Bucket::Rule { name } => key(name),
            Bucket::Custom { endpoint, number: 0 } => key(&format!("~{endpoint}")),
            Bucket::Custom { endpoint, number } => key(&format!("~{number}{endpoint}")),
        };
        Claim { key, rule: Rule::bucket(policy), need: 1, amount: 1, idle_seconds: 0 }
    };
    Operation::single(stripe, Step { effect, claims: limits.map(claim).collect(), counted_in: None })
}
