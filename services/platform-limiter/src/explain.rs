//! Says, for a person, why each limit that matches a request is charged or not, and why a request was denied.

use snug_proto::platform_limiter::Source;
use snug_standings::Entitlement;

use crate::principal::Metered;
use crate::resolve::{Applied, Bucket, Resolution, custom_limits, tier_of};
use crate::rules::Rules;
use crate::strictness::by_strictness;
use crate::target::Target;

const TOO_MANY_APPLY: &str = "8 others apply, which is the most: the lowest rate, and then the lowest max_requests";

pub struct Verdict<'a> {
    pub limit: Applied<'a>,
    pub charged: bool,
    pub reason: &'static str,
}

/// Every limit that matches: those that are charged, and then the others, strictest first.
pub fn verdicts<'a>(
    rules: &'a Rules,
    principal: &Metered,
    customer: &Entitlement,
    target: &Target,
    found: &Resolution<'a>,
) -> Vec<Verdict<'a>> {
    let user = rules.assignment_of(principal);
    let verdict = |limit: Applied<'a>, by_itself: &'static str| {
        let charged = found.charged().any(|other| other.bucket == limit.bucket);
        let reason = match (found.base.source, limit.source) {
            (Source::Bypass, _) if user.is_some_and(|user| user.bypass) => "the principal bypasses every limit",
            (Source::Bypass, _) => "RATE_LIMIT_ENABLED is false",
            (_, Source::CustomLimit) if !charged => TOO_MANY_APPLY,
            _ if !charged && found.is_custom() => "the principal's own limit for this path replaces it",
            _ => by_itself,
        };
        Verdict { limit, charged, reason }
    };

    let mut verdicts = Vec::new();
    for limit in user.into_iter().flat_map(|user| custom_limits(user, target)) {
        verdicts.push(verdict(limit, "the principal's own limits for this path replace the tier and every rule"));
    }
    let tier = tier_of(rules, user, customer);
    let assigned = match (found.tier, user.and_then(|user| user.tier.as_ref())) {
        (None, _) => "the principal has no tier",
        (Some(_), None) => "the principal's package has this tier",
        (Some(_), Some(_)) => "the principal is assigned to this tier",
    };
    verdicts.push(verdict(tier, assigned));
    for rule in rules.matching(target) {
        let limit = Applied::from(rule);
        let reason = match found.specific.iter().any(|other| other.bucket == limit.bucket) {
            true if rule.always => "it applies whatever the tier",
            true => "it is stricter than the tier",
            false if rule.applies_under(tier.policy.limits) => TOO_MANY_APPLY,
            false => "it is no stricter than the tier, and is not marked always",
        };
        verdicts.push(verdict(limit, reason));
    }
    verdicts
        .sort_by(|a, b| b.charged.cmp(&a.charged).then(by_strictness(a.limit.policy.limits, b.limit.policy.limits)));
    verdicts
}

/// `step` is the place, among the limits that were charged, of the one that ran out.
pub fn denial(found: &Resolution<'_>, step: usize, wait: i64) -> String {
    let Applied { source, name, policy, bucket } = found.charged().nth(step).unwrap_or(found.base);
    let tier = found.tier.map_or("the default tier".to_owned(), |name| format!("the {name} tier"));
    let what = match source {
        Source::Module => format!("you are on {tier}, but the {name} module"),
        Source::Endpoint => format!("you are on {tier}, but {name}"),
        Source::CustomLimit => format!("you are on {tier}, but your own limit for {name}"),
        _ if bucket == Bucket::Preflight => format!("for CORS preflights, {tier}"),
        _ => tier,
    };
    let max = policy.limits.max_requests();
    let window = policy.limits.window_seconds();
    // A newcomer meets this one first, and may not know that Snug limits the calls that are made to it.
    let remedy = if source == Source::Default {
        ". An admin's key for its own backend has no such limit: `snug key create --name my-app --access use`"
    } else {
        ""
    };
    format!(
        "rate limit reached: {what} allows {max} requests in {window} s. Retry in {wait} s. \
         GET /api/v1/rate-limits/me, or `snug rate-limit me`, shows your budget{remedy}"
    )
}
