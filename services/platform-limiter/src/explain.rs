//! Says, for a person, why each limit that matches a path is charged or not, and why a request was denied.

use snug_proto::platform_limiter::Source;

use crate::principal::Metered;
use crate::resolve::{Applied, Resolution, by_strictness, custom_limits, tier_of};
use crate::rules::Rules;

pub struct Verdict<'a> {
    pub limit: Applied<'a>,
    pub charged: bool,
    pub reason: &'static str,
}

/// Every limit that matches: those that are charged, and then the others, strictest first.
pub fn verdicts<'a>(rules: &'a Rules, principal: &Metered, path: &[&[u8]], found: &Resolution<'a>) -> Vec<Verdict<'a>> {
    let user = rules.assignment_of(principal);
    let mut matching: Vec<_> = user.into_iter().flat_map(|user| custom_limits(user, path)).collect();
    matching.push(tier_of(rules, user));
    rules.overrides().each_match(path, &mut |rule| matching.push(Applied::from(&**rule)));

    // By place, since a principal can have two limits of its own for one pattern.
    let identity = |limit: &Applied<'a>| (limit.source, limit.name, limit.policy.limits);
    let place_of = |limit| matching.iter().position(|other| identity(other) == identity(&limit));
    let charged = [place_of(found.base), found.on_top.and_then(place_of)];
    let verdict = |(place, limit): (usize, Applied<'a>)| {
        let charged = charged.contains(&Some(place));
        let reason = match (found.base.source, limit.source) {
            (Source::Bypass, _) if user.is_some_and(|user| user.bypass) => "the principal bypasses every limit",
            (Source::Bypass, _) => "RATE_LIMIT_ENABLED is false",
            (_, Source::CustomLimit) if charged => "the principal's own limit for this path replaces all others",
            (_, Source::CustomLimit) => "another of the principal's own limits is at least as strict",
            (Source::CustomLimit, _) => "the principal's own limit for this path replaces it",
            (_, Source::Tier) => "the principal is assigned to this tier",
            (_, Source::Default) => "the principal has no tier",
            _ if charged => "it is the strictest rule that matches, and stricter than the tier",
            _ if by_strictness(limit.policy.limits, found.base.policy.limits).is_ge() => {
                "it is no stricter than the tier"
            }
            _ => "another rule that matches is at least as strict",
        };
        Verdict { limit, charged, reason }
    };
    let mut verdicts: Vec<_> = matching.into_iter().enumerate().map(verdict).collect();
    verdicts
        .sort_by(|a, b| b.charged.cmp(&a.charged).then(by_strictness(a.limit.policy.limits, b.limit.policy.limits)));
    verdicts
}

/// `step` is the bucket that ran out: 0 for the base, and 1 for the rule on top.
pub fn denial(found: &Resolution<'_>, step: usize, wait: i64) -> String {
    let Applied { source, name, policy } = found.on_top.filter(|_| step > 0).unwrap_or(found.base);
    let tier = found.tier.map_or("the default tier".to_owned(), |name| format!("the {name} tier"));
    let what = match source {
        Source::Module => format!("you are on {tier}, but the {name} module"),
        Source::Endpoint => format!("you are on {tier}, but {name}"),
        Source::CustomLimit => format!("you are on {tier}, but your own limit for {name}"),
        _ => tier,
    };
    let max = policy.limits.max_requests();
    let window = policy.limits.window_seconds();
    format!(
        "rate limit reached: {what} allows {max} requests in {window} s. Retry in {wait} s. \
         GET /api/v1/rate-limits/me, or `snug rate-limit me`, shows your budget"
    )
}
