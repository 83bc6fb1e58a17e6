//! Which limits apply to a principal's request.

use snug_bucket::Policy;
use snug_proto::platform_limiter::Source;
use snug_standings::Entitlement;

use crate::custom::CustomLimit;
use crate::principal::Metered;
use crate::rules::{Assignment, Kind, Rule, Rules};
use crate::strictness::by_strictness;
use crate::target::Target;

/// Rules, or custom limits, for one request.
const MAX_APPLIED: usize = 8;

/// A limit, and why it applies.
#[derive(Clone, Copy)]
pub struct Applied<'a> {
    pub source: Source,
    /// The tier, module or pattern; empty for the default tier.
    pub name: &'a str,
    pub policy: Policy,
    pub bucket: Bucket<'a>,
}

/// One of a principal's buckets.
#[derive(Clone, Copy, PartialEq)]
pub enum Bucket<'a> {
    Tier,
    Preflight,
    Rule { name: &'a str },
    Custom { endpoint: &'a str, number: usize },
}

pub struct Resolution<'a> {
    pub tier: Option<&'a str>,
    /// The tier's limit. Under a bypass it is shown, but never charged.
    pub base: Applied<'a>,
    /// The rules that are charged as well as the tier, or the custom limits that are charged in its place.
    pub specific: Vec<Applied<'a>>,
}

impl<'a> Resolution<'a> {
    pub fn is_custom(&self) -> bool {
        self.specific.first().is_some_and(|limit| limit.source == Source::CustomLimit)
    }

    pub fn charged(&self) -> impl Iterator<Item = Applied<'a>> {
        let base = Some(self.base).filter(|base| base.source != Source::Bypass && !self.is_custom());
        base.into_iter().chain(self.specific.iter().copied())
    }
}

pub fn resolve<'a>(rules: &'a Rules, principal: &Metered, customer: &Entitlement, target: &Target) -> Resolution<'a> {
    let user = rules.assignment_of(principal);
    let base = tier_of(rules, user, customer);
    let tier = Some(base.name).filter(|_| base.source == Source::Tier);
    let alone = |base| Resolution { tier, base, specific: Vec::new() };
    if principal.bypass || user.is_some_and(|user| user.bypass) {
        return alone(Applied { source: Source::Bypass, ..base });
    }
    if target.preflight {
        return alone(Applied { bucket: Bucket::Preflight, ..base });
    }

    let mut specific = user.map(|user| custom_limits(user, target)).unwrap_or_default();
    if specific.is_empty() {
        let applying = rules.matching(target).into_iter().filter(|rule| rule.applies_under(base.policy.limits));
        specific.extend(applying.map(Applied::from));
    }
    // Both sorts are stable, so that of equal limits every replica charges the same.
    specific.sort_by(|a, b| by_strictness(a.policy.limits, b.policy.limits));
    if specific.len() > MAX_APPLIED {
        specific[1..].sort_by_key(|limit| limit.policy.limits.max_requests());
        specific.truncate(MAX_APPLIED);
    }
    Resolution { tier, base, specific }
}

/// The user's tier, or else that of its package, or else the default.
pub fn tier_of<'a>(rules: &'a Rules, user: Option<&Assignment>, customer: &Entitlement) -> Applied<'a> {
    let name = user.and_then(|user| user.tier.as_deref()).or(customer.tiers.platform_tier.as_deref());
    let tier = name.and_then(|name| rules.of(Kind::Tier).get(name));
    let default = Applied { source: Source::Default, name: "", policy: rules.default, bucket: Bucket::Tier };
    let mut limit = tier.map_or(default, |tier| Applied::from(&**tier));
    limit.policy.since = limit.policy.since.max(user.map_or(0, |user| user.updated_at)).max(customer.since);
    limit
}

/// Those of the user's own limits that match. One can be generous, so it must match however a server reads the path.
pub fn custom_limits<'a>(user: &'a Assignment, target: &Target) -> Vec<Applied<'a>> {
    if user.custom_limits.is_empty() {
        return Vec::new();
    }
    let readings: Vec<_> = target.path.readings().collect();
    let matches = |custom: &&CustomLimit| readings.iter().all(|reading| custom.pattern.matches_exactly(reading));
    let for_method = user.custom_limits.iter().filter(|custom| custom.pattern.methods.contains(target.method));
    let applied = for_method.filter(matches).map(|custom| Applied {
        source: Source::CustomLimit,
        name: &custom.endpoint,
        policy: Policy { limits: custom.limits, since: user.updated_at },
        bucket: Bucket::Custom { endpoint: &custom.endpoint, number: custom.bucket },
    });
    applied.collect()
}

impl<'a> From<&'a Rule> for Applied<'a> {
    fn from(rule: &'a Rule) -> Self {
        let name = &rule.name;
        let (source, bucket) = match rule.kind {
            Kind::Tier => (Source::Tier, Bucket::Tier),
            Kind::Module => (Source::Module, Bucket::Rule { name }),
            Kind::Endpoint => (Source::Endpoint, Bucket::Rule { name }),
        };
        Self { source, name, policy: Policy { limits: rule.limits, since: rule.updated_at }, bucket }
    }
}

#[cfg(test)]
mod tests {
    use snug_bucket::Limits;

    use super::*;
    use crate::pattern::Pattern;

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
            let rule = Rule {
                kind,
                id: name.clone(),
                name,
                pattern,
                limits: limits(max, window),
                always: false,
                created_at,
                updated_at: 0,
            };
            rules.set(kind, rule.id.clone(), Some(rule));
        }
        let custom = |endpoint: &str, max| CustomLimit {
            endpoint: endpoint.into(),
            pattern: Pattern::new(endpoint).unwrap(),
            limits: limits(max, 60),
            bucket: 0,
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
            rules.set_user(id.into(), Some(user));
        }
        rules
    }

    #[test]
    fn limits_resolve_in_order_of_priority() {
        use Source::{CustomLimit, Default, Endpoint, Module, Tier};
        let rules = rules();
        let named = |id: &str| Metered::named(id.into());
        for (principal, path, wanted) in [
            (named("anyone"), "/", &[(Default, 100)][..]),
            (named("gold"), "/", &[(Tier, 1000)]),
            (named("free"), "/api/v1/meter/x", &[]),
            (named("custom"), "/api/v1/meter/m/top", &[(CustomLimit, 9000)]),
            (named("custom"), "/api/v1/meter/x", &[(CustomLimit, 7), (CustomLimit, 9000)]),
            (named("custom"), "/api/v1/meter/a;v=1/b.c", &[(CustomLimit, 9000)]),
            (named("custom"), "/api/v1/meter/..;/generous", &[(Tier, 1000), (Module, 50), (Module, 500)]),
            (named("custom"), "/api/v1/generous/../meter/y", &[(Tier, 1000), (Module, 50), (Module, 500)]),
            (named("custom"), "/api/v1/meter%2Fy", &[(Tier, 1000), (Module, 50)]),
            (Metered { bypass: true, ..named("custom") }, "/api/v1/meter/x", &[]),
            (named("custom"), "/api/v1/METER/x", &[(Tier, 1000), (Module, 50)]),
            (named("custom"), "/api/v1/generous", &[(Tier, 1000), (Module, 500)]),
            (named("anyone"), "/api/v1/generous", &[(Default, 100)]),
            (named("anyone"), "/api/v1/meter", &[(Default, 100), (Module, 50)]),
            (named("anyone"), "/api/v1/meters", &[(Default, 100)]),
            (named("anyone"), "/api/v1/meter/m.n;o/top", &[(Default, 100), (Endpoint, 5), (Module, 50)]),
            (named("anyone"), "/api/v1/meter/loose", &[(Default, 100), (Module, 50), (Endpoint, 70)]),
            (named("anyone"), "/api/v1/meter/tie", &[(Default, 100), (Module, 50), (Endpoint, 50)]),
            (named("anyone"), "/smaller-burst", &[(Default, 100), (Endpoint, 10)]),
            (named("anyone"), "/larger-burst", &[(Default, 100)]),
            (named("anyone"), "/equal", &[(Default, 100)]),
            (named("anyone"), "/slower", &[(Default, 100), (Endpoint, 1000)]),
            (Metered::address([10, 0, 0, 1].into()), "/", &[]),
            (named("ip:10.0.0.1"), "/", &[(Default, 100)]),
        ] {
            let found = resolve(&rules, &principal, &Entitlement::default(), &Target::supposed("", path).unwrap());
            let charged: Vec<_> =
                found.charged().map(|limit| (limit.source, limit.policy.limits.max_requests())).collect();
            assert_eq!(charged, wanted, "{} at {path}", principal.id);
        }
    }
}
