//! Metrics, quotas and terms, to and from their messages.

use std::collections::{BTreeMap, BTreeSet};

use snug_proto::meter::{self as proto, INHERIT, NO_LIMIT};
use snug_runtime::time::SECOND;
use snug_runtime::{Error, Result, text};

use crate::values::calendar::{self, END_OF_TIME, Period};
use crate::values::metric::{Aggregation, Definition, Metric};
use crate::values::names::UserId;
use crate::values::price::Price;
use crate::values::quota::{Limits, OwnLimit, OwnLimits, Quota, Terms};
use crate::values::units::Units;

const MAX_TIERS: usize = 100;
const MAX_TIER_NAME_BYTES: usize = 64;

pub fn definition(metric: proto::Metric) -> Result<Definition> {
    let aggregation = match text::choice("aggregation", metric.aggregation, proto::Aggregation::Sum)? {
        proto::Aggregation::Unspecified | proto::Aggregation::Sum => Aggregation::Sum,
        proto::Aggregation::Count => Aggregation::Count,
        proto::Aggregation::Max => Aggregation::Max,
        proto::Aggregation::Latest => Aggregation::Latest,
        proto::Aggregation::UniqueCount => Aggregation::UniqueCount,
    };
    let definition = Definition {
        description: metric.description,
        unit: metric.unit,
        aggregation,
        dimensions: metric.dimensions,
        unique_by: metric.unique_by,
        quota: metric.quota.map(quota).transpose()?,
        price: metric.price.map(|price| Price::parse(&price.per_unit, &price.currency)).transpose()?,
        delegates_only: metric.delegates_only,
    };
    definition.checked()
}

pub fn metric_message(metric: &Metric) -> proto::Metric {
    let definition = metric.definition.clone();
    let aggregation = match definition.aggregation {
        Aggregation::Sum => proto::Aggregation::Sum,
        Aggregation::Count => proto::Aggregation::Count,
        Aggregation::Max => proto::Aggregation::Max,
        Aggregation::Latest => proto::Aggregation::Latest,
        Aggregation::UniqueCount => proto::Aggregation::UniqueCount,
    };
    let price = |price: Price| proto::Price {
        per_unit: price.per_unit().figure(),
        currency: price.per_unit().currency().name().into(),
    };
    proto::Metric {
        name: metric.name.clone(),
        description: definition.description,
        unit: definition.unit,
        aggregation: aggregation.into(),
        dimensions: definition.dimensions,
        quota: definition.quota.map(quota_message),
        price: definition.price.map(price),
        unique_by: definition.unique_by,
        delegates_only: definition.delegates_only,
        created_at: snug_proto::timestamp(metric.id.0),
        updated_at: snug_proto::timestamp(metric.updated_at),
    }
}

fn quota(quota: proto::Quota) -> Result<Quota> {
    let period = match text::choice("window", quota.window, proto::Window::Month)? {
        proto::Window::Day => Period::Day,
        proto::Window::Unspecified | proto::Window::Month => Period::Month,
        proto::Window::BillingCycle => Period::BillingCycle,
        proto::Window::Prepaid => Period::Prepaid,
    };
    let limits = own_limits(&quota.soft_limit, &quota.hard_limit)?.over(Limits::default());
    text::count("tiers", quota.tiers.len(), MAX_TIERS)?;
    let mut tiers = BTreeMap::new();
    for (name, tier) in quota.tiers {
        text::name("a tier's name", &name, MAX_TIER_NAME_BYTES)?;
        tiers.insert(name, own_limits(&tier.soft_limit, &tier.hard_limit)?);
    }
    let percent = |&percent| Ok(text::number("each of alert_percents", percent, 1..=100)? as u8);
    let percents: BTreeSet<_> = quota.alert_percents.iter().map(percent).collect::<Result<_>>()?;
    Ok(Quota {
        enabled: quota.enabled.unwrap_or(true),
        period,
        zone: calendar::zone(&quota.timezone)?,
        limits,
        tiers,
        alert_percents: percents.into_iter().collect(),
        rearm_alerts: quota.rearm_alerts,
        alert_on_reserve: quota.alert_on_reserve,
    })
}

fn quota_message(quota: Quota) -> proto::Quota {
    let window = match quota.period {
        Period::Day => proto::Window::Day,
        Period::Month => proto::Window::Month,
        Period::BillingCycle => proto::Window::BillingCycle,
        Period::Prepaid => proto::Window::Prepaid,
    };
    let tier = |own: OwnLimits| proto::Tier { soft_limit: own_text(own.soft), hard_limit: own_text(own.hard) };
    proto::Quota {
        enabled: Some(quota.enabled),
        window: window.into(),
        soft_limit: limit_text(quota.limits.soft),
        hard_limit: limit_text(quota.limits.hard),
        timezone: quota.zone.iana_name().unwrap_or("UTC").to_owned(),
        tiers: quota.tiers.into_iter().map(|(name, own)| (name, tier(own))).collect(),
        alert_percents: quota.alert_percents.into_iter().map(Into::into).collect(),
        rearm_alerts: quota.rearm_alerts,
        alert_on_reserve: quota.alert_on_reserve,
    }
}

/// Whether the quota has the tier is for the caller to check.
pub fn terms(user: proto::User) -> Result<Terms> {
    let micros = |seconds: i64, nanos: i32| seconds.saturating_mul(SECOND).saturating_add((nanos / 1000).into());
    let anchor = user.billing_anchor.map(|time| micros(time.seconds, time.nanos));
    if anchor.is_some_and(|anchor| !(0..END_OF_TIME).contains(&anchor)) {
        return Err(Error::invalid("billing_anchor must be in the years 1970 to 8999"));
    }
    let tier = user.tier.filter(|tier| !tier.is_empty());
    let own = |limit: String| if limit == INHERIT { String::new() } else { limit };
    Ok(Terms { limits: own_limits(&own(user.soft_limit), &own(user.hard_limit))?, anchor, tier })
}

pub fn user_message(user: &UserId, terms: Terms) -> proto::User {
    proto::User {
        user_id: user.into(),
        soft_limit: own_text(terms.limits.soft),
        hard_limit: own_text(terms.limits.hard),
        billing_anchor: terms.anchor.and_then(snug_proto::timestamp),
        tier: terms.tier,
    }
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
