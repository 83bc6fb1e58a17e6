//! Charges and reads a principal's buckets.

use std::cmp::Reverse;

use snug_bucket::{Effect, Key, Operation, Outcome, Reading, Space, Step, Store, Stripe};
use snug_proto::platform_limiter::{AdmitResponse, GetBudgetResponse, MatchedLimit, ResolveResponse, Source};
use snug_runtime::telemetry::Decisions;
use snug_runtime::time::ceil_seconds;
use snug_runtime::{Context, Result};

use crate::config::Config;
use crate::explain::{self, Verdict};
use crate::pattern::Path;
use crate::principal::Metered;
use crate::resolve::{Applied, Resolution, resolve};
use crate::rules::Rules;
use crate::store::Catalog;

pub struct Limiter {
    pub config: Config,
    pub catalog: Catalog,
    buckets: Store,
    decisions: Decisions,
}

impl Limiter {
    pub async fn start(context: &Context) -> anyhow::Result<Self> {
        let config = Config::new(&context.settings)?;
        let buckets = Store::open(context, "platform-limiter")?;
        Ok(Self {
            catalog: Catalog::open(context, &config).await?,
            config,
            buckets,
            decisions: Decisions::new("platform-limiter"),
        })
    }

    /// The rules are locked for no longer than `read` takes.
    fn resolved<T>(&self, principal: &Metered, path: &Path, read: impl FnOnce(Resolution<'_>, &Rules) -> T) -> T {
        let rules = self.catalog.rules();
        let mut resolution = resolve(&rules, principal, &path.segments());
        if !self.config.enabled {
            resolution.base.source = Source::Bypass;
            resolution.on_top = None;
        }
        read(resolution, &rules)
    }

    pub async fn admit(&self, principal: &Metered, path: &Path) -> Result<AdmitResponse> {
        let charge = self.resolved(principal, path, |Resolution { base, on_top, .. }, _| {
            (base.source != Source::Bypass)
                .then(|| operation(principal, [base].into_iter().chain(on_top), Effect::Take(1)))
        });
        let Some(charge) = charge else {
            return Ok(AdmitResponse { allowed: true, bypass: true, ..Default::default() });
        };
        let Outcome { now, applied: allowed, readings, .. } = self.buckets.run(charge).await?;
        self.decisions.count(allowed);

        let reset_at =
            |Reading { level, .. }: &Reading| if allowed { level.full_at() } else { level.holds_at(1).unwrap_or(now) };
        let tightest =
            (0..readings.len()).min_by_key(|&n| (readings[n].level.remaining(), Reverse(reset_at(&readings[n]))));
        let (tightest, reading) = tightest.map(|n| (n, readings[n])).expect("a charge has a step");
        let reset_at = reset_at(&reading);
        let reset_after_seconds = ceil_seconds(reset_at - now);
        let explained =
            || self.resolved(principal, path, |found, _| explain::denial(&found, tightest, reset_after_seconds));
        Ok(AdmitResponse {
            allowed,
            bypass: false,
            limit: reading.level.capacity().into(),
            remaining: reading.level.remaining().into(),
            reset_at: ceil_seconds(reset_at),
            reset_after_seconds,
            msg: if allowed { String::new() } else { explained() },
        })
    }

    pub async fn budget(&self, principal: Metered, endpoint: String) -> Result<GetBudgetResponse> {
        let endpoint = or_root(endpoint);
        let (mut budget, look) = self.resolved(&principal, &Path::new(endpoint.as_bytes()), |found, _| {
            let shown = found.on_top.unwrap_or(found.base);
            let budget = GetBudgetResponse {
                principal_id: principal.id.clone(),
                bypass: shown.source == Source::Bypass,
                limit: shown.policy.limits.max_requests().into(),
                window_seconds: shown.policy.limits.window_seconds().into(),
                remaining: shown.policy.limits.max_requests().into(),
                endpoint,
                endpoint_override_active: found.on_top.is_some(),
                tier: found.tier.map(Into::into),
                source: shown.source.into(),
                rule: matches!(shown.source, Source::CustomLimit | Source::Module | Source::Endpoint)
                    .then(|| shown.name.into()),
            };
            (budget, operation(&principal, [shown], Effect::Look))
        });
        if !budget.bypass {
            budget.remaining = self.buckets.run(look).await?.readings[0].level.remaining().into();
        }
        Ok(budget)
    }

    pub async fn explain(&self, principal: Metered, endpoint: String) -> Result<ResolveResponse> {
        let endpoint = or_root(endpoint);
        let path = Path::new(endpoint.as_bytes());
        let (mut limits, look) = self.resolved(&principal, &path, |found, rules| {
            let verdicts = explain::verdicts(rules, &principal, &path.segments(), &found);
            let charged = verdicts.iter().filter(|verdict| verdict.charged).map(|verdict| verdict.limit);
            let describe = |&Verdict { limit: Applied { source, name, policy }, charged, reason }| MatchedLimit {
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
        let bypass = look.steps.is_empty();
        if !bypass {
            for (limit, reading) in limits.iter_mut().zip(self.buckets.run(look).await?.readings) {
                limit.remaining = Some(reading.level.remaining().into());
            }
        }
        Ok(ResolveResponse { principal_id: principal.id, endpoint, bypass, limits })
    }
}

fn or_root(endpoint: String) -> String {
    if endpoint.is_empty() { "/".to_owned() } else { endpoint }
}

/// All of a principal's buckets share a stripe, and so a cluster slot.
fn operation<'a>(principal: &Metered, limits: impl IntoIterator<Item = Applied<'a>>, effect: Effect) -> Operation {
    let stripe = Stripe::of(&[&principal.id]);
    let space = Space(principal.anonymous.into());
    let step = |Applied { source, name, policy }| {
        // A module's name never starts with `/` or `~`, and a pattern always starts with `/`.
        let key = match source {
            Source::Module | Source::Endpoint => Key::bucket(stripe, space, &principal.id, name),
            Source::CustomLimit => Key::bucket(stripe, space, &principal.id, &format!("~{name}")),
            _ => Key::bucket(stripe, space, &principal.id, ""),
        };
        Step { key, policy, effect, idle_seconds: 0, counted_in: None }
    };
    Operation { stripe, steps: limits.into_iter().map(step).collect(), once: None }
}
