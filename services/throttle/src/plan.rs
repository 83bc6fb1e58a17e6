//! Plans, and the rules for what one may hold.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use percent_encoding::percent_decode_str;
use prost_types::FieldMask;
use serde::{Deserialize, Serialize};
use snug_api::principal::{NO_OWNER, Principal, Scope};
use snug_api::{Code, Error, Etag, Result, mask, text, with_plain_fields};
use snug_base::time::{DAY_SECONDS, Micros};
use snug_bucket::{Limits, Space};
use snug_proto::throttle::{self as proto, Enforcement, HeadersMode};
use snug_queue::CallerId;
use snug_standings::Entitlement;

use crate::config::Config;
use crate::limit::{Limit, LimitSet};
use crate::overrides::{Choice, MAX_TIER_BYTES, Overrides};
use crate::subject::{self, MAX_ACTION_BYTES, Target};
use crate::terms::{Ask, Check, Manner, Terms};
use crate::token::{MAX_COST, Signer};

const MAX_LIST_ENTRIES: usize = 50;
const MAX_TAG_BYTES: usize = 128;

/// A stored plan.
pub struct Plan {
    pub owner: String,
    /// The owner, as the bucket store knows it.
    pub owner_id: CallerId,
    pub id: String,
    pub definition: Definition,
    /// The definition's own, ready to be shared with checks.
    pub limits: LimitSet,
    pub overrides: Overrides,
    pub space: Space,
    pub signer: Signer,
    /// When its limits or its tiers last changed.
    pub limits_since: Micros,
    pub created_at: Micros,
    pub updated_at: Micros,
}

with_plain_fields! {
    /// What the owner sets. A field that is added, unless it is plain, needs `#[serde(default)]`.
    #[derive(Clone, Serialize, Deserialize)]
    pub struct Definition {
        pub description: String,
        pub limits: Limit,
        #[serde(default)]
        pub extra_limits: Vec<Limit>,
        #[serde(default)]
        pub tiers: BTreeMap<String, LimitSet>,
        pub actions: BTreeMap<String, u32>,
        pub subject_namespaces: Vec<String>,
        pub tags: Vec<String>,
        pub enforcement: Enforcement,
        pub headers_mode: HeadersMode,
        pub refund_window_seconds: u32,
        pub max_cost: Option<u32>,
        plain strict_actions: bool,
        plain shadow: bool,
        plain customer_prefix: Option<String>,
    }
    pub macro convert_definition;
}

impl From<Definition> for proto::Plan {
    fn from(definition: Definition) -> Self {
        convert_definition!(definition => proto::Plan, {
            description: definition.description,
            limits: Some((&definition.limits).into()),
            extra_limits: definition.extra_limits.iter().map(Into::into).collect(),
            tiers: tiers_message(definition.tiers),
            actions: actions_message(definition.actions),
            subject_namespaces: definition.subject_namespaces,
            tags: definition.tags,
            enforcement: definition.enforcement.into(),
            headers_mode: definition.headers_mode.into(),
            refund_window_seconds: Some(definition.refund_window_seconds.into()),
            max_cost: definition.max_cost.map(Into::into),
            id: String::new(),
            owner: String::new(),
            etag: String::new(),
            created_at: None,
            updated_at: None,
        })
    }
}

pub fn check_id(id: &str) -> Result<()> {
    text::slug("a plan id", id).map_err(|error| Code::InvalidPlanId.because(error.message))
}

pub fn check_cost(field: &str, cost: i64, range: RangeInclusive<u32>) -> Result<u32> {
    text::number(field, cost, range).map_err(|error| Code::InvalidCost.because(error.message))
}

fn tiers(tiers: BTreeMap<String, proto::Tier>) -> Result<BTreeMap<String, LimitSet>> {
    text::count("tiers", tiers.len(), MAX_LIST_ENTRIES)?;
    let tier = |(name, proto::Tier { limits, extra_limits }): (String, _)| {
        text::name("a tier's name", &name, MAX_TIER_BYTES)?;
        let limits = LimitSet::new(limits, extra_limits).map_err(|error| error.within(format_args!("tiers.{name}")))?;
        Ok((name, limits))
    };
    tiers.into_iter().map(tier).collect()
}

fn tiers_message(tiers: BTreeMap<String, LimitSet>) -> BTreeMap<String, proto::Tier> {
    tiers.into_iter().map(|(name, limits)| (name, (&limits).into())).collect()
}

fn actions_message(actions: BTreeMap<String, u32>) -> BTreeMap<String, proto::Action> {
    actions.into_iter().map(|(name, cost)| (name, proto::Action { cost: Some(cost.into()) })).collect()
}

/// Refuses a caller who may make no plan.
pub fn check_maker(caller: &Principal, config: &Config) -> Result<()> {
    if caller.owner == NO_OWNER {
        return Err(Code::Forbidden.because("a key that an admin made for another sub can have no plans"));
    }
    config.plan_scope.as_ref().map_or(Ok(()), |scope| caller.require_named(scope))
}

impl Definition {
    pub fn new(plan: proto::Plan, config: &Config) -> Result<Self> {
        text::description(&plan.description)?;
        text::count("tags", plan.tags.len(), MAX_LIST_ENTRIES)?;
        plan.tags.iter().try_for_each(|tag| text::name("a tag", tag, MAX_TAG_BYTES))?;
        text::count("subject_namespaces", plan.subject_namespaces.len(), MAX_LIST_ENTRIES)?;
        for namespace in &plan.subject_namespaces {
            subject::check_subject("a subject namespace", namespace)?;
            if namespace.ends_with(':') {
                return Err(Error::invalid(format!(
                    "write the subject namespace {namespace:?} without its last colon"
                )));
            }
        }
        if let Some(prefix) = plan.customer_prefix.as_ref().filter(|prefix| !prefix.is_empty()) {
            subject::check_subject("customer_prefix", prefix)?;
        }
        text::count("actions", plan.actions.len(), config.max_actions_per_plan)?;
        let max_cost = plan.max_cost.map(|cost| text::number("max_cost", cost, 1..=MAX_COST)).transpose()?;
        let actions = plan.actions.into_iter().map(|(name, action)| {
            text::name("an action's name", &name, MAX_ACTION_BYTES)?;
            let cost = check_cost(
                &format!("the cost of action {name:?}"),
                action.cost.unwrap_or(1),
                1..=max_cost.unwrap_or(config.max_cost),
            )?;
            Ok((name, cost))
        });
        let refund_window = plan.refund_window_seconds.unwrap_or(config.refund_window_seconds.into());
        let limits = LimitSet::new(plan.limits, plan.extra_limits)?;
        Ok(convert_definition!(plan => Definition, {
            description: plan.description,
            limits: limits.first().clone(),
            extra_limits: limits.extra().to_vec(),
            tiers: tiers(plan.tiers)?,
            actions: actions.collect::<Result<_>>()?,
            subject_namespaces: plan.subject_namespaces,
            tags: plan.tags,
            enforcement: text::choice("enforcement", plan.enforcement, Enforcement::Soft)?,
            headers_mode: text::choice("headers_mode", plan.headers_mode, HeadersMode::Both)?,
            refund_window_seconds: text::number("refund_window_seconds", refund_window, 1..=DAY_SECONDS)?,
            max_cost,
        }))
    }

    /// Checks a plan that `caller` would create.
    pub fn first(caller: &Principal, plan: proto::Plan, config: &Config) -> Result<Self> {
        check_maker(caller, config)?;
        check_id(&plan.id)?;
        Self::new(plan, config)?.set_by(caller, None)
    }

    /// A plan that follows subscriptions shows what any customer is on, so not everyone can make one do that.
    pub fn set_by(self, caller: &Principal, before: Option<&Self>) -> Result<Self> {
        if self.customer_prefix.is_some() && before.is_none_or(|before| before.customer_prefix != self.customer_prefix)
        {
            caller.require(Scope::MeterDelegate).map_err(|error| error.within("customer_prefix"))?;
        }
        Ok(self)
    }

    /// The names of its tiers that `new` lacks.
    pub fn tiers_missing_from(&self, new: &Self) -> Vec<&str> {
        self.tiers.keys().filter(|name| !new.tiers.contains_key(*name)).map(String::as_str).collect()
    }

    pub fn limit_set(&self) -> LimitSet {
        LimitSet::of(self.limits.clone(), &self.extra_limits)
    }
}

impl Plan {
    pub fn etag(&self) -> Etag {
        Etag::of(&self.updated_at)
    }

    /// The customer that a subject names, if the plan follows subscriptions. Its id may be percent-encoded.
    pub fn customer<'a>(&self, subject: &'a str) -> Option<Cow<'a, str>> {
        let id = subject.strip_prefix(self.definition.customer_prefix.as_deref()?)?.split('/').next()?;
        Some(percent_decode_str(id).decode_utf8().unwrap_or(id.into()))
    }

    /// A subject's limits, for a usual check. An override beats its customer's package.
    pub fn terms(&self, subject: &str, customer: &Entitlement) -> Terms {
        let (choice, changed_at) = self.overrides.closest(subject);
        let latest = changed_at.max(self.limits_since);
        let (limits, since) = match choice {
            Some(Choice::Limits(own)) => (own, changed_at),
            // A stored override may name a tier that is gone: format 1 dropped the tiers of a plan that it updated.
            Some(Choice::Tier(name)) => (self.definition.tiers.get(&**name).unwrap_or(&self.limits), latest),
            None => {
                let tier = customer.tiers.tier.as_ref().and_then(|name| self.definition.tiers.get(&**name));
                (tier.unwrap_or(&self.limits), latest.max(customer.since))
            }
        };
        Terms { limits: limits.clone(), since, manner: Manner::Usual, max_wait_ms: 0, suspended: customer.suspended }
    }

    /// A target that this plan accepts.
    pub fn target(&self, subject: String, action: String) -> Result<Target> {
        let target = Target::new(subject, action)?;
        let namespaces = &self.definition.subject_namespaces;
        let within = |namespace: &String| target.subject.strip_prefix(namespace).is_some_and(|id| id.starts_with(':'));
        if !namespaces.is_empty() && !namespaces.iter().any(within) {
            let wanted = namespaces.join(": or ");
            return Err(Code::InvalidSubject.because(format!("subject {:?} must start with {wanted}:", target.subject)));
        }
        Ok(target)
    }

    /// Its cost is the one that was asked for, or else the catalog's, or else 1.
    pub fn check(&self, target: Target, cost: Option<i64>, terms: Terms, config: &Config) -> Result<Check> {
        let definition = &self.definition;
        let listed = definition.actions.get(&target.action).copied();
        if definition.strict_actions && listed.is_none() && !target.action.is_empty() {
            return Err(Error::invalid(format!(
                "the plan has no action {:?}, and strict_actions is on",
                target.action
            )));
        }
        let ceiling = if terms.manner == Manner::Forced {
            Limits::MAX_REQUESTS
        } else {
            definition.max_cost.unwrap_or(config.max_cost)
        };
        let cost = cost.map(|cost| check_cost("cost", cost, 1..=ceiling)).transpose()?.or(listed).unwrap_or(1);
        let Definition { refund_window_seconds, shadow, .. } = *definition;
        Ok(Check { ask: Ask { target, cost, refund_window_seconds, shadow }, terms })
    }

    /// The definition with the named fields taken from `changes`.
    pub fn patched(&self, changes: proto::Plan, fields: &FieldMask, config: &Config) -> Result<Definition> {
        Definition::new(mask::apply(self.into(), changes, fields)?, config)
    }
}

impl From<&Plan> for proto::Plan {
    fn from(plan: &Plan) -> Self {
        Self {
            id: plan.id.clone(),
            owner: plan.owner.clone(),
            created_at: snug_proto::timestamp(plan.created_at),
            updated_at: snug_proto::timestamp(plan.updated_at),
            etag: plan.etag().into(),
            ..plan.definition.clone().into()
        }
    }
}
