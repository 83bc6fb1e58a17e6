//! A metric's quota, users' own terms, and the limits that result. Each is stored as JSON.

use std::collections::BTreeMap;

use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use snug_runtime::time::Micros;

use super::calendar::{Period, Window};
use super::units::Units;

#[derive(Clone, Serialize, Deserialize)]
pub struct Quota {
    pub enabled: bool,
    pub period: Period,
    #[serde(with = "jiff::fmt::serde::tz::required")]
    pub zone: TimeZone,
    pub limits: Limits,
    pub tiers: BTreeMap<String, OwnLimits>,
    /// Ascending.
    pub alert_percents: Vec<u8>,
    #[serde(default)]
    pub rearm_alerts: bool,
    #[serde(default)]
    pub alert_on_reserve: bool,
    #[serde(default)]
    pub member: Option<Limits>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Limits {
    pub soft: Option<Units>,
    pub hard: Option<Units>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OwnLimit {
    #[default]
    Inherited,
    Unlimited,
    Of(Units),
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
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AccountTerms {
    pub terms: Option<Terms>,
    /// All that it has ever been granted. Release 0.1.0 adds this to a prepaid limit.
    pub granted: Units,
}

impl AccountTerms {
    /// That of a user for whom nothing was set.
    pub const PLAIN: Self = Self { terms: None, granted: Units::ZERO };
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
        rearm_alerts: false,
        alert_on_reserve: false,
        member: None,
    };

    pub fn window(&self, at: Micros, standing: &AccountTerms) -> Window {
        Window::around(at, self.period, &self.zone, standing.terms.as_ref().and_then(|terms| terms.anchor))
    }

    /// The hard limit is the window's own allowance, without credit. A prepaid quota has none unless it says so.
    pub fn limits_for(&self, standing: &AccountTerms) -> Limits {
        let limits = self.layered(self.limits, standing);
        Limits { hard: limits.hard.or((self.period == Period::Prepaid).then_some(Units::ZERO)), ..limits }
    }

    /// For one who is below a team's root.
    pub fn member_limits(&self, standing: &AccountTerms) -> Limits {
        self.layered(self.member.unwrap_or_default(), standing)
    }

    /// A user's own limits beat the tier's, which beat the quota's.
    fn layered(&self, base: Limits, standing: &AccountTerms) -> Limits {
        let terms = standing.terms.as_ref();
        let tier = terms.and_then(|terms| self.tiers.get(terms.tier.as_ref()?));
        let layers = tier.into_iter().chain(terms.map(|terms| &terms.limits));
        layers.fold(base, |inherited, own| own.over(inherited))
    }
}

impl OwnLimit {
    fn over(self, inherited: Option<Units>) -> Option<Units> {
        match self {
            Self::Inherited => inherited,
            Self::Unlimited => None,
            Self::Of(units) => Some(units),
        }
    }
}

impl OwnLimits {
    pub fn over(self, inherited: Limits) -> Limits {
        Limits { soft: self.soft.over(inherited.soft), hard: self.hard.over(inherited.hard) }
    }
}
