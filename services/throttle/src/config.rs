//! The `THROTTLE_*` settings.

use std::time::Duration;

use snug_base::Settings;
use snug_base::time::DAY_SECONDS;

use crate::token;

pub struct Config {
    pub max_plans_per_owner: u64,
    /// What making a plan needs.
    pub plan_scope: Option<String>,
    pub max_actions_per_plan: usize,
    pub max_cost: u32,
    pub refund_window_seconds: u32,
    pub idempotency_ttl: Duration,
    pub bucket_ttl_seconds: u32,
    pub plan_cache_ttl: Duration,
}

const MAX_ACTIONS: usize = 1000;

impl Config {
    /// Refuses only what every server would.
    pub fn loosest() -> Self {
        let defaults = Self::new(&Settings::default()).expect("the defaults are valid");
        Self { max_actions_per_plan: MAX_ACTIONS, max_cost: token::MAX_COST, ..defaults }
    }

    pub fn new(settings: &Settings) -> anyhow::Result<Self> {
        let day = u64::from(DAY_SECONDS);
        let year = 366 * DAY_SECONDS;
        Ok(Self {
            max_plans_per_owner: settings.number("THROTTLE_MAX_PLANS_PER_OWNER", 100, 1..=100_000)?,
            plan_scope: settings.read("THROTTLE_PLAN_SCOPE", "one scope", |scope| {
                (!scope.is_empty() && !scope.contains(char::is_whitespace)).then(|| scope.to_owned())
            })?,
            max_actions_per_plan: settings.number("THROTTLE_MAX_ACTIONS_PER_PLAN", 50, 0..=MAX_ACTIONS)?,
            max_cost: settings.number("THROTTLE_MAX_COST", 10_000, 1..=token::MAX_COST)?,
            refund_window_seconds: settings.number("THROTTLE_REFUND_WINDOW_SECONDS", 60, 1..=DAY_SECONDS)?,
            idempotency_ttl: settings.seconds("THROTTLE_IDEMPOTENCY_TTL_SECONDS", 60, 1..=7 * day)?,
            bucket_ttl_seconds: settings.number("THROTTLE_BUCKET_TTL_SECONDS", 3600, 1..=year)?,
            plan_cache_ttl: settings.seconds("THROTTLE_PLAN_CACHE_TTL_SECONDS", 300, 0..=year.into())?,
        })
    }
}
