//! Which limits apply to a principal at a path.

use std::cmp::Ordering;

use snug_bucket::{Limits, Policy};
use snug_proto::platform_limiter::Source;

use crate::principal::Metered;
use crate::rules::{Assignment, Kind, Rule, Rules};

/// A limit, and why it applies.
#[derive(Clone, Copy)]
pub struct Applied<'a> {
    pub source: Source,
    /// The tier, module or pattern; empty for the default tier.
    pub name: &'a str,
    pub policy: Policy,
}

pub struct Resolution<'a> {
    pub tier: Option<&'a str>,
    /// The tier's limit, or the custom limit that replaces it. Under a bypass it is shown, but never charged.
    pub base: Applied<'a>,
    /// A module or endpoint rule that is stricter, and is charged as well.
    pub on_top: Option<Applied<'a>>,
}

pub fn resolve<'a>(rules: &'a Rules, principal: &Metered, path: &[&[u8]]) -> Resolution<'a> {
    let user = rules.assignment_of(principal);
    let base = tier_of(rules, user);
    let tier = Some(base.name).filter(|_| base.source == Source::Tier);
    let alone = |base| Resolution { tier, base, on_top: None };

    if let Some(user) = user {
        if user.bypass {
            return alone(Applied { source: Source::Bypass, ..base });
        }
        if let Some(custom) = custom_limits(user, path).min_by(|a, b| by_strictness(a.policy.limits, b.policy.limits)) {
            return alone(custom);
        }
    }

    let mut strictest: Option<&Rule> = None;
    rules.overrides().each_match(path, &mut |rule| {
        // Of two equal rules the older applies, so that every replica charges the same bucket.
        if strictest.is_none_or(|best| {
            by_strictness(rule.limits, best.limits).then(rule.created_at.cmp(&best.created_at)).is_lt()
        }) {
            strictest = Some(rule);
        }
    });
    let on_top = strictest.filter(|rule| by_strictness(rule.limits, base.policy.limits).is_lt()).map(Applied::from);
    Resolution { on_top, ..alone(base) }
}

/// The user's tier, or else the default.
pub fn tier_of<'a>(rules: &'a Rules, user: Option<&Assignment>) -> Applied<'a> {
    let tier = user.and_then(|user| rules.of(Kind::Tier).get(user.tier.as_ref()?));
    let default = Applied { source: Source::Default, name: "", policy: rules.default };
    let mut limit = tier.map_or(default, |tier| Applied::from(&**tier));
    limit.policy.since = limit.policy.since.max(user.map_or(0, |user| user.updated_at));
    limit
}

/// Those of the user's own limits that match.
pub fn custom_limits<'a>(user: &'a Assignment, path: &[&[u8]]) -> impl Iterator<Item = Applied<'a>> {
    user.custom_limits.iter().filter(|custom| custom.pattern.matches(path)).map(|custom| Applied {
        source: Source::CustomLimit,
        name: &custom.endpoint,
        policy: Policy { limits: custom.limits, since: user.updated_at },
    })
}

impl<'a> From<&'a Rule> for Applied<'a> {
    fn from(rule: &'a Rule) -> Self {
        let source = match rule.kind {
            Kind::Tier => Source::Tier,
            Kind::Module => Source::Module,
            Kind::Endpoint => Source::Endpoint,
        };
        Self { source, name: &rule.name, policy: Policy { limits: rule.limits, since: rule.updated_at } }
    }
}

/// The lower rate first, and at one rate the smaller burst.
pub fn by_strictness(a: Limits, b: Limits) -> Ordering {
    let scaled = |x: Limits, y: Limits| (u64::from(x.max_requests()) * u64::from(y.window_seconds()), x.max_requests());
    scaled(a, b).cmp(&scaled(b, a))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pattern::{Path, Pattern};
    use crate::rules::CustomLimit;

    fn rules() -> Rules {
        let limits = |max, window| Limits::new(max, window).unwrap();
        let mut rules = Rules::new(Policy { limits: limits(100, 60), since: 0 });
        for (created_at, (kind, name, max, window)) in (0..).zip([
            (Kind::Tier, "gold", 1000, 60),
            (Kind::Module, "meter", 50, 60),
            (Kind::Module, "generous", 500, 60),
            (Kind::Endpoint, "/api/v1/meter/*/top", 5, 60),
            (Kind::Endpoint, "/api/v1/meter/loose", 70, 60),
            (Kind::Endpoint, "/api/v1/meter/tie", 50, 60),
            (Kind::Endpoint, "/smaller-burst", 10, 6),
            (Kind::Endpoint, "/larger-burst", 200, 120),
            (Kind::Endpoint, "/equal", 100, 60),
            (Kind::Endpoint, "/slower", 1000, 3600),
        ]) {
            let pattern = kind.pattern(name).unwrap();
            let name = name.to_owned();
            let rule =
                Rule { kind, id: name.clone(), name, pattern, limits: limits(max, window), created_at, updated_at: 0 };
            rules.set(kind, rule.id.clone(), Some(rule));
        }
        let custom = |endpoint: &str, max| CustomLimit {
            endpoint: endpoint.into(),
            pattern: Pattern::new(endpoint).unwrap(),
            limits: limits(max, 60),
        };
        let customs = vec![custom("/api/v1/meter/**", 9000), custom("/api/v1/meter/x", 7)];
        for (id, tier, bypass, custom_limits) in [
            ("gold", Some("gold"), false, vec![]),
            ("custom", Some("gold"), false, customs.clone()),
            ("free", None, true, customs),
            ("ip:10.0.0.1", None, true, vec![]),
        ] {
            let user = Assignment {
                principal_id: id.into(),
                tier: tier.map(Into::into),
                bypass,
                custom_limits,
                created_at: 0,
                updated_at: 0,
            };
            rules.users.insert(id.into(), user.into());
        }
        rules
    }

    #[test]
    fn limits_resolve_in_order_of_priority() {
        use Source::{Bypass, CustomLimit, Default, Endpoint, Module, Tier};
        let rules = rules();
        let named = |id: &str| Metered::named(id.into());
        for (principal, path, base, on_top) in [
            (named("anyone"), "/", (Default, 100), None),
            (named("gold"), "/", (Tier, 1000), None),
            (named("free"), "/api/v1/meter/x", (Bypass, 100), None),
            (named("custom"), "/api/v1/meter/m/top", (CustomLimit, 9000), None),
            (named("custom"), "/api/v1/meter/x", (CustomLimit, 7), None),
            (named("custom"), "/api/v1/generous", (Tier, 1000), Some((Module, 500))),
            (named("anyone"), "/api/v1/generous", (Default, 100), None),
            (named("anyone"), "/api/v1/meter", (Default, 100), Some((Module, 50))),
            (named("anyone"), "/api/v1/meters", (Default, 100), None),
            (named("anyone"), "/api/v1/meter/m/top", (Default, 100), Some((Endpoint, 5))),
            (named("anyone"), "/api/v1/meter/loose", (Default, 100), Some((Module, 50))),
            (named("anyone"), "/api/v1/meter/tie", (Default, 100), Some((Module, 50))),
            (named("anyone"), "/smaller-burst", (Default, 100), Some((Endpoint, 10))),
            (named("anyone"), "/larger-burst", (Default, 100), None),
            (named("anyone"), "/equal", (Default, 100), None),
            (named("anyone"), "/slower", (Default, 100), Some((Endpoint, 1000))),
            (Metered::address([10, 0, 0, 1].into()), "/", (Bypass, 100), None),
            (named("ip:10.0.0.1"), "/", (Default, 100), None),
        ] {
            let found = resolve(&rules, &principal, &Path::new(path.as_bytes()).segments());
            let brief = |applied: Applied<'_>| (applied.source, applied.policy.limits.max_requests());
            assert_eq!((brief(found.base), found.on_top.map(brief)), (base, on_top), "{} at {path}", principal.id);
        }
    }
}
