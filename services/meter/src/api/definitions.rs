//! Metrics, to and from their messages.

use snug_api::{Error, Result, text};
use snug_base::time::Micros;
use snug_proto::meter as proto;

use super::convert::{quota, quota_message};
use super::tariffs::{price_message, tariff};
use crate::values::metric::{Aggregation, Definition, Metric, NewMetric, convert_definition};
use crate::values::money::Currency;
use crate::values::retention::retain_days;
use crate::values::sources::{Measure, Sources};

/// A price that names no currency is in `usual`.
pub fn parse_metric(metric: proto::Metric, usual: &Currency) -> Result<NewMetric> {
    let aggregation = match text::choice("aggregation", metric.aggregation, proto::Aggregation::Sum)? {
        proto::Aggregation::Unspecified | proto::Aggregation::Sum => Aggregation::Sum,
        proto::Aggregation::Count => Aggregation::Count,
        proto::Aggregation::Max => Aggregation::Max,
        proto::Aggregation::Latest => Aggregation::Latest,
        proto::Aggregation::UniqueCount => Aggregation::UniqueCount,
    };
    let definition = convert_definition!(metric => Definition, {
        aggregation,
        quota: metric.quota.map(quota).transpose()?,
        sources: sources(metric.sources, metric.wallet)?,
        retain_days: retain_days(metric.retain_days)?,
    });
    let definition = definition.checked()?;
    let price = metric.price.map(|price| tariff(price, usual)).transpose()?;
    price.iter().try_for_each(|price| price.check_last().and(definition.check_tariff(price)))?;
    Ok(NewMetric { definition, price })
}

/// Its price is the one in force at `now`, or at its last change if that is later.
pub fn metric_message(metric: &Metric, now: Micros) -> proto::Metric {
    let now = now.max(metric.updated_at);
    proto::Metric {
        price: metric.prices.at(now).tariff.map(price_message),
        next_price_at: metric.prices.ahead(now).nth(1).and_then(|next| snug_proto::timestamp(next.from?)),
        etag: metric.etag(now).into(),
        ..unpriced_message(metric)
    }
}

pub fn unpriced_message(metric: &Metric) -> proto::Metric {
    let definition = metric.definition.clone();
    let aggregation = match definition.aggregation {
        Aggregation::Sum => proto::Aggregation::Sum,
        Aggregation::Count => proto::Aggregation::Count,
        Aggregation::Max => proto::Aggregation::Max,
        Aggregation::Latest => proto::Aggregation::Latest,
        Aggregation::UniqueCount => proto::Aggregation::UniqueCount,
    };
    convert_definition!(definition => proto::Metric, {
        name: metric.name.clone(),
        aggregation: aggregation.into(),
        quota: definition.quota.map(quota_message),
        price: None,
        next_price_at: None,
        etag: String::new(),
        sources: definition.sources.map(sources_message),
        wallet: metric.is_wallet(),
        retain_days: definition.retain_days.map(i64::from),
        created_at: snug_proto::timestamp(metric.id.0),
        updated_at: snug_proto::timestamp(metric.updated_at),
    })
}

fn sources(message: Option<proto::Sources>, wallet: bool) -> Result<Option<Sources>> {
    let no_wallet = || Error::invalid("a wallet needs sources, with the measure cost");
    let Some(message) = message else { return if wallet { Err(no_wallet()) } else { Ok(None) } };
    let measure = match text::optional_choice("sources.measure", message.measure)? {
        Some(proto::Measure::Cost) if wallet => {
            Measure::Wallet(Currency::optional(&message.currency)?.unwrap_or_default())
        }
        Some(proto::Measure::Cost) => Measure::Cost(Currency::optional(&message.currency)?.unwrap_or_default()),
        Some(_) if wallet => return Err(no_wallet()),
        Some(_) if message.currency.is_empty() => Measure::Units,
        Some(_) => return Err(Error::invalid("sources.currency is only for the measure cost")),
        None => return Err(Error::invalid("sources.measure is required: cost or units")),
    };
    Sources::new(message.metrics, measure).map(Some)
}

fn sources_message(Sources { metrics, measure }: Sources) -> proto::Sources {
    let currency = measure.currency().map(|currency| currency.name().to_owned());
    let measure = if currency.is_some() { proto::Measure::Cost } else { proto::Measure::Units };
    proto::Sources { metrics, measure: measure.into(), currency: currency.unwrap_or_default() }
}

#[test]
fn a_metric_gets_a_new_etag_as_a_price_begins() {
    let mut metric =
        parse_metric(proto::Metric::default(), &Currency::default()).unwrap().into_metric("calls".into(), 1);
    let price = tariff(proto::Price { per_unit: "2".into(), ..Default::default() }, &Currency::default()).unwrap();
    std::sync::Arc::make_mut(&mut metric.prices).set(100, Some(price), 1).unwrap();
    let [early, late, begun] = [2, 99, 100].map(|now| metric_message(&metric, now));
    assert_eq!((&early, late.next_price_at), (&late, snug_proto::timestamp(100)));
    assert!(begun.etag != late.etag && begun.price.is_some() && begun.next_price_at.is_none());
}
