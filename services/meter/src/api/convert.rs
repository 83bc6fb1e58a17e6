//! Quotas and terms, to and from their messages.

use std::collections::{BTreeMap, BTreeSet};

use snug_api::zone::{self, instant};
use snug_api::{Error, Result, text};
use snug_proto::meter::{self as proto, INHERIT, NO_LIMIT};

use crate::values::calendar::{WindowKind, Zone};
use crate::values::names::UserId;
use crate::values::quota::{AccountTerms, Limits, OwnLimit, OwnLimits, Quota, Tier, convert_quota};
use crate::values::refusal::Blocker;
use crate::values::units::Units;

/// The `reason` of a refusal that no limit is behind.
pub const SUSPENDED: &str = "suspended";
const MAX_TIERS: usize = 100;
const MAX_TIER_NAME_BYTES: usize = 64;

pub fn quota(quota: proto::Quota) -> Result<Quota> {
    let window_kind = match text::choice("window", quota.window, proto::Window::Month)? {
        proto::Window::Day => WindowKind::Day,
        proto::Window::Week => WindowKind::Week,
        proto::Window::Unspecified | proto::Window::Month => WindowKind::Month,
        proto::Window::BillingCycle => WindowKind::BillingCycle,
        proto::Window::Prepaid => WindowKind::Prepaid,
    };
    let limits = own_limits(&quota.soft_limit, &quota.hard_limit)?.over(Limits::default());
    text::count("tiers", quota.tiers.len(), MAX_TIERS)?;
    let mut tiers = BTreeMap::new();
    for (name, tier) in quota.tiers {
        text::name("a tier's name", &name, MAX_TIER_NAME_BYTES)?;
        let member = tier.member.map(|member| own_limits(&member.soft_limit, &member.hard_limit)).transpose()?;
        let OwnLimits { soft, hard } = own_limits(&tier.soft_limit, &tier.hard_limit)?;
        tiers.insert(name, Tier { soft, hard, member });
    }
    let percent = |&percent| Ok(text::number("each of alert_percents", percent, 1..=100)? as u8);
    let percents: BTreeSet<_> = quota.alert_percents.iter().map(percent).collect::<Result<_>>()?;
    if quota.member.as_ref().is_some_and(|member| member.member.is_some()) {
        return Err(Error::invalid("quota.member has no member of its own"));
    }
    let member = quota.member.map(|member| own_limits(&member.soft_limit, &member.hard_limit)).transpose()?;
    Ok(convert_quota!(quota => Quota, {
        member: member.map(|member| member.over(Limits::default())),
        enabled: quota.enabled.unwrap_or(true),
        window_kind,
        zone: Zone(zone::named(&quota.timezone)?),
        limits,
        tiers,
        alert_percents: percents.into_iter().collect(),
    }))
}

pub fn quota_message(quota: Quota) -> proto::Quota {
    let window = match quota.window_kind {
        WindowKind::Day => proto::Window::Day,
        WindowKind::Week => proto::Window::Week,
        WindowKind::Month => proto::Window::Month,
        WindowKind::BillingCycle => proto::Window::BillingCycle,
        WindowKind::Prepaid => proto::Window::Prepaid,
    };
    let own_member =
        |own: OwnLimits| proto::MemberLimits { soft_limit: own_text(own.soft), hard_limit: own_text(own.hard) };
    let tier = |Tier { soft, hard, member }| proto::Tier {
        soft_limit: own_text(soft),
        hard_limit: own_text(hard),
        member: member.map(own_member),
    };
    let member = |limits: Limits| proto::Tier {
        soft_limit: limit_text(limits.soft),
        hard_limit: limit_text(limits.hard),
        member: None,
    };
    convert_quota!(quota => proto::Quota, {
        member: quota.member.map(member),
        enabled: Some(quota.enabled),
        window: window.into(),
        soft_limit: limit_text(quota.limits.soft),
        hard_limit: limit_text(quota.limits.hard),
        timezone: quota.zone.0.iana_name().unwrap_or("UTC").to_owned(),
        tiers: quota.tiers.into_iter().map(|(name, own)| (name, tier(own))).collect(),
        alert_percents: quota.alert_percents.into_iter().map(Into::into).collect(),
    })
}

/// Whether the quota has the tier is for the caller to check.
pub fn terms(user: proto::User) -> Result<AccountTerms> {
    let anchor = instant("billing_anchor", user.billing_anchor)?;
    let tier = user.tier.filter(|tier| !tier.is_empty());
    let own = |limit: String| if limit == INHERIT { String::new() } else { limit };
    Ok(AccountTerms { limits: own_limits(&own(user.soft_limit), &own(user.hard_limit))?, anchor, tier })
}

pub fn user_message(user: &UserId, terms: AccountTerms) -> proto::User {
    proto::User {
        etag: terms.etag().into(),
        user_id: user.into(),
        soft_limit: own_text(terms.limits.soft),
        hard_limit: own_text(terms.limits.hard),
        billing_anchor: terms.anchor.and_then(snug_proto::timestamp),
        tier: terms.tier,
    }
}

pub fn blocked_by(Blocker { metric, user }: Blocker) -> proto::BlockedBy {
    proto::BlockedBy { metric, user_id: user.to_string() }
}

pub fn limit_text(limit: Option<Units>) -> String {
    limit.map(String::from).unwrap_or_default()
}

fn own_limits(soft: &str, hard: &str) -> Result<OwnLimits> {
    let limit = |field, text| match text {
        "" => Ok(OwnLimit::Inherited),
        NO_LIMIT => Ok(OwnLimit::Unlimited),
        _ => Units::parse(field, text).map(OwnLimit::Of),
    };
    Ok(OwnLimits { soft: limit("soft_limit", soft)?, hard: limit("hard_limit", hard)? })
}

fn own_text(limit: OwnLimit) -> String {
    match limit {
        OwnLimit::Inherited => String::new(),
        OwnLimit::Unlimited => NO_LIMIT.to_owned(),
        OwnLimit::Of(units) => units.to_string(),
    }
}
