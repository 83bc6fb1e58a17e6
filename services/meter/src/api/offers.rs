//! Packages, to and from their messages.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::value::RawValue;
use snug_api::{Error, Result, text};
use snug_proto::meter as proto;

use super::tariffs::{price_message, tariff};
use crate::values::catalog::Catalog;
use crate::values::metric::check_name;
use crate::values::money::{Currency, Money};
use crate::values::names::{MetricId, PackageKey};
use crate::values::offer::{CycleCredit, Interval, MAX_ROLLOVER_CYCLES, Minimum, Named, Offer, PackagePrice, Trial};
use crate::values::package::{NewPackage, Package, Perks, check_id};
use crate::values::package_links::leads_to_a_trial;
use crate::values::price::Price;
use crate::values::units::Units;

const MAX_NAME_BYTES: usize = 256;
const MAX_TIER_BYTES: usize = 64;
const MAX_VALUE_NAME_BYTES: usize = 128;
const MAX_VALUES_BYTES: usize = 16 << 10;
const MAX_TRIAL_DAYS: u32 = 365;

/// Without a catalog, what it names is not looked up.
pub fn parse_package(package: proto::Package, catalog: Option<&Catalog>) -> Result<NewPackage> {
    check_id(&package.id)?;
    text::optional_name("name", &package.name, MAX_NAME_BYTES)?;
    let tier = |field, name: &str| {
        text::optional_name(field, name, MAX_TIER_BYTES).map(|()| (!name.is_empty()).then(|| Arc::from(name)))
    };
    let perks = Perks {
        name: if package.name.is_empty() { package.id.clone() } else { package.name.clone() },
        tier: tier("tier", &package.tier)?,
        platform_tier: tier("platform_tier", &package.platform_tier)?,
        features: features(&package.features)?,
    };
    Ok(NewPackage { id: package.id.clone(), perks, offer: offer(package, catalog)? })
}

fn offer(package: proto::Package, catalog: Option<&Catalog>) -> Result<Offer> {
    let currency = Currency::optional(&package.currency)?.unwrap_or_default();
    let money = |field, text: &str| Price::parse(field, if text.is_empty() { "0" } else { text }).map(Money::from);
    let metric = |name: String| {
        check_name(&name)?;
        let found = catalog.map(|catalog| catalog.named(&name).map_err(|missing| Error::invalid(missing.message)));
        Ok::<_, Error>(Named { id: found.transpose()?.map_or(MetricId(0), |metric| metric.id), name })
    };
    let credit = |credit: proto::PackageCredit| {
        let rollover_cycles = text::number("rollover_cycles", credit.rollover_cycles, 0..=MAX_ROLLOVER_CYCLES)?;
        let units = Units::parse("units", &credit.units)?;
        Ok::<_, Error>(CycleCredit {
            metric: metric(credit.metric)?,
            units,
            per_seat: credit.per_seat,
            rollover_cycles,
        })
    };
    let credits = package.credits.into_iter().enumerate();
    let credits = credits.map(|(place, it)| credit(it).map_err(|error| error.within(format_args!("credits[{place}]"))));
    let price = |(name, price): (String, _)| {
        let within = |error: Error| error.within(format_args!("prices.{name}"));
        let tariff = tariff(price, &currency).map_err(within)?;
        Ok(PackagePrice { metric: metric(name.clone()).map_err(within)?, tariff })
    };
    let minimum = |proto::Minimum { amount, wallet }| {
        let wallet = (!wallet.is_empty()).then(|| metric(wallet)).transpose()?;
        Ok::<_, Error>(Minimum { amount: Price::parse("amount", &amount)?.into(), wallet })
    };
    let offer = Offer {
        fee: money("fee", &package.fee)?,
        seat_fee: money("seat_fee", &package.seat_fee)?,
        interval: match text::choice("interval", package.interval, proto::Interval::Month)? {
            proto::Interval::Unspecified | proto::Interval::Month => Interval::Month,
            proto::Interval::Year => Interval::Year,
        },
        credits: credits.collect::<Result<_>>()?,
        prices: package.prices.into_iter().map(price).collect::<Result<_>>()?,
        minimum: package.minimum.map(minimum).transpose().map_err(|error| error.within("minimum"))?,
        waives_usage: package.waive_usage,
        trial: package.trial.map(|it| trial(it, &package.id, catalog)).transpose()?,
        currency,
    };
    if offer.trial.is_some() && offer.fee_for(1) != Money::ZERO {
        return Err(Error::invalid("a trial has no fee or seat_fee; give those to the package that it leads to"));
    }
    Ok(offer)
}

fn trial(proto::Trial { days, then }: proto::Trial, own: &str, catalog: Option<&Catalog>) -> Result<Trial> {
    let days = text::number("trial.days", days, 1..=MAX_TRIAL_DAYS)?;
    if then.is_empty() {
        return Ok(Trial { days, then: None });
    }
    if then == own {
        return Err(leads_to_a_trial(own));
    }
    let found = check_id(&then).and_then(|()| catalog.map(|catalog| catalog.packages.named(&then)).transpose());
    let id = found.map_err(|error| error.within("trial.then"))?.map_or(PackageKey(0), |package| package.key);
    Ok(Trial { days, then: Some(Named { name: then, id }) })
}

fn features(features: &BTreeMap<String, String>) -> Result<BTreeMap<String, String>> {
    let features = values("features", features)?;
    match features.iter().find(|(_, json)| json.starts_with(['{', '[', 'n'])) {
        Some((name, _)) => Err(Error::invalid(format!("features.{name} must be a boolean, a number or text"))),
        None => Ok(features),
    }
}

/// Checks a map whose values are JSON.
pub fn values(field: &str, values: &BTreeMap<String, String>) -> Result<BTreeMap<String, String>> {
    if values.iter().map(|(name, json)| name.len() + json.len()).sum::<usize>() > MAX_VALUES_BYTES {
        return Err(Error::invalid(format!("{field} can hold {} KiB at most", MAX_VALUES_BYTES >> 10)));
    }
    let value = |(name, json): (&String, &String)| {
        text::name(&format!("a name in {field}"), name, MAX_VALUE_NAME_BYTES)?;
        let wrong = |_| Error::invalid(format!("{field}.{name} must be written as JSON, so text needs its quotes"));
        Ok((name.clone(), serde_json::from_str::<&RawValue>(json).map_err(wrong)?.get().to_owned()))
    };
    values.iter().map(value).collect()
}

/// Its latest version.
pub fn package_message(package: &Package) -> proto::Package {
    version_message(package, package.latest().number)
}

pub fn version_message(package: &Package, number: u32) -> proto::Package {
    let Perks { name, tier, platform_tier, features } = package.perks.clone();
    let offer = &package.version(number).unwrap_or(package.latest()).offer;
    let credit = |credit: &CycleCredit| proto::PackageCredit {
        metric: credit.metric.name.clone(),
        units: credit.units.into(),
        per_seat: credit.per_seat,
        rollover_cycles: credit.rollover_cycles.into(),
    };
    let minimum = |Minimum { amount, wallet }: &Minimum| proto::Minimum {
        amount: amount.to_string(),
        wallet: wallet.as_ref().map(|wallet| wallet.name.clone()).unwrap_or_default(),
    };
    let trial = |Trial { days, then }: &Trial| proto::Trial {
        days: (*days).into(),
        then: then.as_ref().map(|then| then.name.clone()).unwrap_or_default(),
    };
    proto::Package {
        id: package.id.clone(),
        name,
        currency: offer.currency.name().into(),
        fee: offer.fee.to_string(),
        seat_fee: offer.seat_fee.to_string(),
        interval: interval_message(offer.interval).into(),
        credits: offer.credits.iter().map(credit).collect(),
        prices: offer.prices.iter().map(|price| (price.metric.name.clone(), price_message(&price.tariff))).collect(),
        minimum: offer.minimum.as_ref().map(minimum),
        waive_usage: offer.waives_usage,
        trial: offer.trial.as_ref().map(trial),
        tier: tier.as_deref().unwrap_or_default().into(),
        platform_tier: platform_tier.as_deref().unwrap_or_default().into(),
        features,
        version: number.into(),
        created_at: snug_proto::timestamp(package.key.0),
        updated_at: snug_proto::timestamp(package.updated_at),
        etag: package.etag().into(),
    }
}

pub fn interval_message(interval: Interval) -> proto::Interval {
    if interval == Interval::Year { proto::Interval::Year } else { proto::Interval::Month }
}
