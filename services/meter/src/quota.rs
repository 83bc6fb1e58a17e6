//! A metric's quota, users' own terms, and the limits that result.

use std::collections::BTreeMap;

use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use snug_proto::meter::{self as proto, NO_LIMIT, Window as Period};
use snug_runtime::time::{Micros, SECOND};
use snug_runtime::{Error, Result, text};

use crate::amount::Amount;
use crate::window::{self, END_OF_TIME, Window};

const MAX_TIERS: usize = 100;
const MAX_TIER_NAME_BYTES: usize = 64;

#[derive(Clone, Serialize, Deserialize)]
pub struct Quota {
    pub enabled: bool,
    pub period: Period,
    #[serde(with = "jiff::fmt::serde::tz::required")]
    pub zone: TimeZone,
    pub limits: Limits,
    pub tiers: BTreeMap<String, OwnLimits>,
    /// Ascending.
    pub alert_percents: Vec<u32>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Limits {
    pub soft: Option<Amount>,
    pub hard: Option<Amount>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OwnLimit {
    #[default]
    Inherited,
    Unlimited,
    Of(Amount),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct OwnLimits {
    pub soft: OwnLimit,
    pub hard: OwnLimit,
}

/// What an admin has set for one user.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Terms {
    pub limits: OwnLimits,
    pub anchor: Option<Micros>,
    pub tier: Option<String>,
}

/// What sets one user's budget apart from the others'.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Standing {
    pub terms: Option<Terms>,
    pub granted: Amount,
}

impl Standing {
    pub fn anchor(&self) -> Option<Micros> {
        self.terms.as_ref()?.anchor
    }
}

impl Quota {
    /// How a metric without a quota is counted.
    pub const NONE: Self = Self {
        enabled: false,
        period: Period::Month,
        zone: TimeZone::UTC,
        limits: Limits { soft: None, hard: None },
        tiers: BTreeMap::new(),
        alert_percents: Vec::new(),
    };

    pub fn window(&self, at: Micros, anchor: Option<Micros>) -> Window {
        Window::around(at, self.period, &self.zone, anchor)
    }

    /// A user's own limits beat the tier's, which beat the quota's.
    pub fn limits_for(&self, standing: &Standing) -> Limits {
        let terms = standing.terms.as_ref();
        let tier = terms.and_then(|terms| self.tiers.get(terms.tier.as_ref()?));
        let layers = tier.into_iter().chain(terms.map(|terms| &terms.limits));
        let mut limits = layers
            .fold(self.limits, |base, own| Limits { soft: own.soft.over(base.soft), hard: own.hard.over(base.hard) });
        if self.period == Period::Prepaid {
            limits.hard = Some(limits.hard.unwrap_or_default() + standing.granted);
        }
        limits
    }
}

impl OwnLimit {
    fn parse(field: &str, text: &str) -> Result<Self> {
        match text {
            "" => Ok(Self::Inherited),
            NO_LIMIT => Ok(Self::Unlimited),
            _ => Amount::parse(field, text).map(Self::Of),
        }
    }

    fn text(self) -> String {
        match self {
            Self::Inherited => String::new(),
            Self::Unlimited => NO_LIMIT.to_owned(),
            Self::Of(amount) => amount.to_string(),
        }
    }

    fn over(self, inherited: Option<Amount>) -> Option<Amount> {
        match self {
            Self::Inherited => inherited,
            Self::Unlimited => None,
            Self::Of(amount) => Some(amount),
        }
    }
}

impl OwnLimits {
    fn parse(soft: &str, hard: &str) -> Result<Self> {
        Ok(Self { soft: OwnLimit::parse("soft_limit", soft)?, hard: OwnLimit::parse("hard_limit", hard)? })
    }
}

pub fn limit_text(limit: Option<Amount>) -> String {
    limit.map(String::from).unwrap_or_default()
}

impl TryFrom<proto::Quota> for Quota {
    type Error = Error;

    fn try_from(quota: proto::Quota) -> Result<Self> {
        let period = text::choice("window", quota.window, Period::Month)?;
        let own = OwnLimits::parse(&quota.soft_limit, &quota.hard_limit)?;
        let limits = Limits { soft: own.soft.over(None), hard: own.hard.over(None) };
        text::count("tiers", quota.tiers.len(), MAX_TIERS)?;
        let tiers = quota.tiers.into_iter().map(|(name, tier)| {
            text::name("a tier's name", &name, MAX_TIER_NAME_BYTES)?;
            Ok((name, OwnLimits::parse(&tier.soft_limit, &tier.hard_limit)?))
        });
        let percents =
            quota.alert_percents.iter().map(|&percent| text::number("each of alert_percents", percent, 1..=100));
        Ok(Self {
            enabled: quota.enabled.unwrap_or(true),
            period,
            zone: window::zone(&quota.timezone)?,
            limits,
            tiers: tiers.collect::<Result<_>>()?,
            alert_percents: percents.collect::<Result<std::collections::BTreeSet<_>>>()?.into_iter().collect(),
        })
    }
}

impl From<&Quota> for proto::Quota {
    fn from(quota: &Quota) -> Self {
        let tier = |own: &OwnLimits| proto::Tier { soft_limit: own.soft.text(), hard_limit: own.hard.text() };
        Self {
            enabled: Some(quota.enabled),
            window: quota.period.into(),
            soft_limit: limit_text(quota.limits.soft),
            hard_limit: limit_text(quota.limits.hard),
            timezone: quota.zone.iana_name().unwrap_or("UTC").to_owned(),
            tiers: quota.tiers.iter().map(|(name, own)| (name.clone(), tier(own))).collect(),
            alert_percents: quota.alert_percents.iter().map(|&percent| percent.into()).collect(),
        }
    }
}

impl Terms {
    pub fn new(user: proto::User, quota: &Quota) -> Result<Self> {
        let anchor = user
            .billing_anchor
            .map(|time| time.seconds.saturating_mul(SECOND).saturating_add((time.nanos / 1000).into()));
        if anchor.is_some_and(|anchor| !(0..END_OF_TIME).contains(&anchor)) {
            return Err(Error::invalid("billing_anchor must be in the years 1970 to 8999"));
        }
        let tier = user.tier.filter(|tier| !tier.is_empty());
        if let Some(tier) = tier.as_ref().filter(|tier| !quota.tiers.contains_key(*tier)) {
            return Err(Error::invalid(format!("the metric's quota has no tier {tier:?}")));
        }
        Ok(Self { limits: OwnLimits::parse(&user.soft_limit, &user.hard_limit)?, anchor, tier })
    }

    pub fn message(self, user_id: &str) -> proto::User {
        proto::User {
            user_id: user_id.to_owned(),
            soft_limit: self.limits.soft.text(),
            hard_limit: self.limits.hard.text(),
            billing_anchor: self.anchor.and_then(snug_proto::timestamp),
            tier: self.tier,
        }
    }
}
