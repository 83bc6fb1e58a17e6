//! Plans, and the rules for what one may hold.

use std::collections::BTreeMap;

use prost_types::FieldMask;
use serde::{Deserialize, Serialize};
use snug_bucket::{Limits, Policy, Space};
use snug_proto::throttle::{self as proto, Enforcement, HeadersMode};
use snug_runtime::time::{DAY_SECONDS, Micros};
use snug_runtime::{Code, Error, Result, mask, text};

use crate::config::Config;
use crate::overrides::Overrides;
use crate::subject::{self, MAX_ACTION_BYTES, Target};
use crate::token::{MAX_COST, Signer};

const MAX_ID_BYTES: usize = 64;
const MAX_LIST_ENTRIES: usize = 50;
const MAX_TAG_BYTES: usize = 128;

/// A stored plan.
pub struct Plan {
    pub owner: String,
    pub id: String,
    pub definition: Definition,
    pub overrides: Overrides,
    pub space: Space,
    pub signer: Signer,
    pub limits_since: Micros,
    pub created_at: Micros,
    pub updated_at: Micros,
}

/// Declares [`Definition`] and its message from one list, so that no field can be lost on the way out, or by an update.
macro_rules! definition {
    ($($(#[$attribute:meta])* $name:ident: $type:ty $(=> $to_message:expr)?,)*) => {
        /// What the owner sets. It is stored as JSON, so a field that is added needs `#[serde(default)]`.
        #[derive(Clone, Serialize, Deserialize)]
        pub struct Definition {
            $($(#[$attribute])* pub $name: $type,)*
        }

        impl From<Definition> for proto::Plan {
            fn from(Definition { $($name),* }: Definition) -> Self {
                $($(let $name = $to_message($name);)?)*
                Self { $($name,)* id: String::new(), owner: String::new(), created_at: None, updated_at: None }
            }
        }
    };
}

definition! {
    description: String,
    limits: Limits => limits_message,
    actions: BTreeMap<String, u32> => actions_message,
    subject_namespaces: Vec<String>,
    tags: Vec<String>,
    enforcement: Enforcement => i32::from,
    headers_mode: HeadersMode => i32::from,
    refund_window_seconds: u32 => |seconds| Some(i64::from(seconds)),
    max_cost: Option<u32> => |cost: Option<u32>| cost.map(i64::from),
    strict_actions: bool,
    shadow: bool,
}

/// A valid check. It holds all that its decision depends on, so that a replay gives the same one after a plan changes.
#[derive(Clone, Serialize, Deserialize)]
pub struct Check {
    pub target: Target,
    pub cost: u32,
    pub refund_window_seconds: u32,
    pub shadow: bool,
}

pub fn is_valid_id(id: &str) -> bool {
    (1..=MAX_ID_BYTES).contains(&id.len())
        && !id.starts_with('-')
        && id.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
}

pub fn check_id(id: &str) -> Result<()> {
    if is_valid_id(id) {
        return Ok(());
    }
    let rule = format!("1 to {MAX_ID_BYTES} of a-z, 0-9 and -, starting with a letter or digit");
    Err(Code::InvalidPlanId.because(format!("a plan id must be {rule}, not {id:?}")))
}

pub fn check_cost(field: &str, cost: i64, ceiling: u32) -> Result<u32> {
    text::number(field, cost, 1..=ceiling).map_err(|error| Code::InvalidCost.because(error.message))
}

pub fn limits(limits: Option<proto::Limits>) -> Result<Limits> {
    let limits = limits.ok_or_else(|| Error::invalid("limits is required, with max_requests and window_seconds"))?;
    Limits::new(limits.max_requests, limits.window_seconds)
}

pub fn limits_message(limits: Limits) -> Option<proto::Limits> {
    Some(proto::Limits { max_requests: limits.max_requests().into(), window_seconds: limits.window_seconds().into() })
}

fn actions_message(actions: BTreeMap<String, u32>) -> BTreeMap<String, proto::Action> {
    actions.into_iter().map(|(name, cost)| (name, proto::Action { cost: Some(cost.into()) })).collect()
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
        text::count("actions", plan.actions.len(), config.max_actions_per_plan)?;
        let max_cost = plan.max_cost.map(|cost| text::number("max_cost", cost, 1..=MAX_COST)).transpose()?;
        let actions = plan.actions.into_iter().map(|(name, action)| {
            text::name("an action's name", &name, MAX_ACTION_BYTES)?;
            let cost = check_cost(
                &format!("the cost of action {name:?}"),
                action.cost.unwrap_or(1),
                max_cost.unwrap_or(config.max_cost),
            )?;
            Ok((name, cost))
        });
        let refund_window = plan.refund_window_seconds.unwrap_or(config.refund_window_seconds.into());
        Ok(Self {
            description: plan.description,
            limits: limits(plan.limits)?,
            actions: actions.collect::<Result<_>>()?,
            subject_namespaces: plan.subject_namespaces,
            tags: plan.tags,
            enforcement: text::choice("enforcement", plan.enforcement, Enforcement::Soft)?,
            headers_mode: text::choice("headers_mode", plan.headers_mode, HeadersMode::Both)?,
            refund_window_seconds: text::number("refund_window_seconds", refund_window, 1..=DAY_SECONDS)?,
            max_cost,
            strict_actions: plan.strict_actions,
            shadow: plan.shadow,
        })
    }
}

impl Plan {
    pub fn policy(&self, subject: &str) -> Policy {
        self.overrides.policy(subject, Policy { limits: self.definition.limits, since: self.limits_since })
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
    pub fn check(&self, subject: String, action: String, cost: Option<i64>, config: &Config) -> Result<Check> {
        let target = self.target(subject, action)?;
        let definition = &self.definition;
        let listed = definition.actions.get(&target.action).copied();
        if definition.strict_actions && listed.is_none() && !target.action.is_empty() {
            return Err(Error::invalid(format!(
                "the plan has no action {:?}, and strict_actions is on",
                target.action
            )));
        }
        let cost =
            cost.map(|cost| check_cost("cost", cost, definition.max_cost.unwrap_or(config.max_cost))).transpose()?;
        let refund_window_seconds = definition.refund_window_seconds;
        let shadow = definition.shadow;
        Ok(Check { target, cost: cost.or(listed).unwrap_or(1), refund_window_seconds, shadow })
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
            ..plan.definition.clone().into()
        }
    }
}
