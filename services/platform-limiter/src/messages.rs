//! Converts between the configuration and its messages.

use snug_api::{Error, Etag, Result, text};
use snug_bucket::Limits;
use snug_proto::platform_limiter as proto;
use snug_proto::timestamp;

use crate::custom::CustomLimit;
use crate::pattern::Pattern;
use crate::principal::Metered;
use crate::rules::{Assignment, Kind, Rule, Rules, default_etag};

const MAX_CUSTOM_LIMITS: usize = 100;

/// What an admin sets on a rule.
pub struct Draft {
    name: String,
    max_requests: i64,
    window_seconds: i64,
    always: bool,
}

/// A message that stands for a [`Rule`].
pub trait RuleMessage: Default + for<'a> From<&'a Rule> {
    const KIND: Kind;
    const SORT_KEYS: &[&str];

    fn into_draft(self) -> Draft;

    /// The rule, with what follows from the rest of the configuration.
    fn among(rule: &Rule, _: &Rules) -> Self {
        rule.into()
    }

    /// A rule that the store has yet to give its times. `id` is that of the rule that it replaces.
    fn into_rule(self, id: Option<String>) -> Result<Rule> {
        let kind = Self::KIND;
        let Draft { name, max_requests, window_seconds, always } = self.into_draft();
        let (id, name) = match (kind, id) {
            (Kind::Endpoint, id) => (id.unwrap_or_else(|| uuid::Uuid::new_v4().to_string()), name),
            (_, Some(id)) => (id.clone(), same_name(kind.name(), id, &name)?),
            (_, None) => (name.clone(), name),
        };
        let pattern = kind.pattern(&name)?;
        let limits = Limits::new(max_requests, window_seconds)?;
        Ok(Rule { kind, id, name, pattern, limits, always, created_at: 0, updated_at: 0 })
    }
}

/// A replacement may leave its name out, but not change it.
pub fn same_name(what: &str, name: String, given: &str) -> Result<String> {
    if given.is_empty() || given == name {
        return Ok(name);
    }
    Err(Error::invalid(format!("the {what} {name:?} cannot be renamed to {given:?}")))
}

impl RuleMessage for proto::Tier {
    const KIND: Kind = Kind::Tier;
    const SORT_KEYS: &[&str] = &["name", "created_at", "updated_at"];

    fn into_draft(self) -> Draft {
        Draft { name: self.name, max_requests: self.max_requests, window_seconds: self.window_seconds, always: false }
    }
}

impl From<&Rule> for proto::Tier {
    fn from(rule: &Rule) -> Self {
        Self {
            name: rule.name.clone(),
            max_requests: rule.limits.max_requests().into(),
            window_seconds: rule.limits.window_seconds().into(),
            created_at: timestamp(rule.created_at),
            updated_at: timestamp(rule.updated_at),
            etag: Etag::of(&rule.updated_at).into(),
        }
    }
}

macro_rules! rule_message {
    ($message:ident, $kind:ident, $name:ident $(, $id:ident)?) => {
        impl RuleMessage for proto::$message {
            const KIND: Kind = Kind::$kind;
            const SORT_KEYS: &[&str] = &[stringify!($name), "created_at", "updated_at"];

            fn into_draft(self) -> Draft {
                let Self { $name: name, max_requests, window_seconds, always, .. } = self;
                Draft { name, max_requests, window_seconds, always }
            }

            fn among(rule: &Rule, rules: &Rules) -> Self {
                Self { ignored_for: rules.ignoring(rule), ..rule.into() }
            }
        }

        impl From<&Rule> for proto::$message {
            fn from(rule: &Rule) -> Self {
                Self {
                    $($id: rule.id.clone(),)?
                    $name: rule.name.clone(),
                    max_requests: rule.limits.max_requests().into(),
                    window_seconds: rule.limits.window_seconds().into(),
                    always: rule.always,
                    ignored_for: Vec::new(),
                    created_at: timestamp(rule.created_at),
                    updated_at: timestamp(rule.updated_at),
                    etag: Etag::of(&rule.updated_at).into(),
                }
            }
        }
    };
}

rule_message!(ModuleRule, Module, module);
rule_message!(EndpointRule, Endpoint, endpoint, id);

pub fn default_tier(limits: Limits) -> proto::Limit {
    proto::Limit {
        max_requests: limits.max_requests().into(),
        window_seconds: limits.window_seconds().into(),
        etag: default_etag(limits).into(),
    }
}

impl TryFrom<proto::User> for Assignment {
    type Error = Error;

    fn try_from(user: proto::User) -> Result<Self> {
        text::count("custom_limits", user.custom_limits.len(), MAX_CUSTOM_LIMITS)?;
        let tier = user.tier.filter(|tier| !tier.is_empty());
        tier.iter().try_for_each(|tier| Kind::Tier.pattern(tier).map(drop))?;
        let numbered = |(place, own): (usize, proto::CustomLimit)| {
            let part = format!("custom_limits[{place}], for {:?}", own.endpoint);
            CustomLimit::try_from(own).map_err(|error| error.within(part))
        };
        Ok(Self {
            principal_id: Metered::from_id(user.principal_id)?.id,
            tier,
            bypass: user.bypass,
            custom_limits: user.custom_limits.into_iter().enumerate().map(numbered).collect::<Result<_>>()?,
            created_at: 0,
            updated_at: 0,
        })
    }
}

impl TryFrom<proto::CustomLimit> for CustomLimit {
    type Error = Error;

    fn try_from(custom: proto::CustomLimit) -> Result<Self> {
        let limits = Limits::new(custom.max_requests, custom.window_seconds)?;
        Ok(Self { pattern: Pattern::new(&custom.endpoint)?, endpoint: custom.endpoint, limits, bucket: 0 })
    }
}

impl From<&Assignment> for proto::User {
    fn from(user: &Assignment) -> Self {
        let custom = |custom: &CustomLimit| proto::CustomLimit {
            endpoint: custom.endpoint.clone(),
            max_requests: custom.limits.max_requests().into(),
            window_seconds: custom.limits.window_seconds().into(),
        };
        Self {
            principal_id: user.principal_id.clone(),
            tier: user.tier.clone(),
            bypass: user.bypass,
            custom_limits: user.custom_limits.iter().map(custom).collect(),
            created_at: timestamp(user.created_at),
            updated_at: timestamp(user.updated_at),
            etag: Etag::of(&user.updated_at).into(),
        }
    }
}
