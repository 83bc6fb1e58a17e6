//! A metric's quota, users' own terms, and the limits that result. Each is stored as JSON.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use snug_api::{Etag, with_plain_fields};
use snug_base::time::Micros;

use super::calendar::{Calendar, WindowKind, Zone};
use super::units::Units;

with_plain_fields! {
    /// The default is how a metric without a quota is counted.
    #[derive(Clone, Default, Serialize, Deserialize)]
    pub struct Quota {
        pub enabled: bool,
        #[serde(rename = "period")]
        pub window_kind: WindowKind,
        pub zone: Zone,
        pub limits: Limits,
        pub tiers: BTreeMap<String, Tier>,
        /// Ascending.
        pub alert_percents: Vec<u8>,
        plain rearm_alerts: bool,
        plain alert_on_reserve: bool,
        plain alert_on_credit_spent: bool,
        pub member: Option<Limits>,
    }
    pub macro convert_quota;
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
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

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Tier {
    pub soft: OwnLimit,
    pub hard: OwnLimit,
    /// For everyone below a root that is on it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub member: Option<OwnLimits>,
}

/// What an admin has set for one user.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AccountTerms {
    pub limits: OwnLimits,
    pub anchor: Option<Micros>,
    pub tier: Option<String>,
}

impl AccountTerms {
    pub fn etag(&self) -> Etag {
        Etag::of(self)
    }
}

impl Quota {
    /// `terms` are those of a team's root, whose anchor holds for everyone.
    pub fn calendar(&self, terms: Option<&AccountTerms>) -> Calendar {
        let anchor = terms.and_then(|terms| terms.anchor).filter(|_| self.window_kind == WindowKind::BillingCycle);
        Calendar { window_kind: self.window_kind, zone: self.zone.clone(), anchor }
    }

    /// The billing cycles from an anchor, whatever its own window is.
    pub fn cycles(&self, anchor: Micros) -> Calendar {
        Calendar { window_kind: WindowKind::BillingCycle, zone: self.zone.clone(), anchor: Some(anchor) }
    }

    pub fn has_member_limits(&self) -> bool {
        self.member.is_some() || self.tiers.values().any(|tier| tier.member.is_some())
    }

    /// A user's own limits beat its tier's, which beat the quota's. Its own tier beats its package's.
    ///
    /// The hard limit is the window's own allowance, without credit. A prepaid quota has none unless it says so.
    pub fn limits_for(&self, terms: Option<&AccountTerms>, package_tier: Option<&str>) -> Limits {
        let limits = self.layered(self.limits, terms, package_tier);
        Limits { hard: limits.hard.or((self.window_kind == WindowKind::Prepaid).then_some(Units::ZERO)), ..limits }
    }

    /// For one who is below a team's root. The root's tier can change what every member starts from.
    pub fn member_limits(
        &self,
        terms: Option<&AccountTerms>,
        root: Option<&AccountTerms>,
        package_tier: Option<&str>,
    ) -> Limits {
        let usual = self.member.unwrap_or_default();
        let under_root = self.tier(root, package_tier).and_then(|tier| tier.member);
        self.layered(under_root.map_or(usual, |own| own.over(usual)), terms, None)
    }

    fn layered(&self, base: Limits, terms: Option<&AccountTerms>, package_tier: Option<&str>) -> Limits {
        let layers = self
            .tier(terms, package_tier)
            .map(|&Tier { soft, hard, .. }| OwnLimits { soft, hard })
            .into_iter()
            .chain(terms.map(|it| it.limits));
        layers.fold(base, |inherited, own| own.over(inherited))
    }

    fn tier(&self, terms: Option<&AccountTerms>, package_tier: Option<&str>) -> Option<&Tier> {
        let names = terms.and_then(|terms| terms.tier.as_deref()).into_iter().chain(package_tier);
        names.filter_map(|name| self.tiers.get(name)).next()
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
