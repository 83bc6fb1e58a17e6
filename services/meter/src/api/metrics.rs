//! Making, reading, changing and deleting metrics.

use std::borrow::Cow;
use std::sync::Arc;

use prost_types::FieldMask;
use snug_api::principal::Principal;
use snug_api::{Audit, Editor, Error, Result, listing, mask};
use snug_proto::meter::{
    self as proto, CreateMetricRequest, CreateMetricResponse, DeleteMetricRequest, DeleteMetricResponse,
    GetMetricRequest, GetMetricResponse, ListMetricsRequest, ListMetricsResponse, UpdateMetricRequest,
    UpdateMetricResponse,
};

use super::abridge::abridge;
use super::definitions::{metric_message, parse_metric, unpriced_message};
use crate::engine::Engine;
use crate::store::Edit;
use crate::values::catalog::{Catalog, Order};
use crate::values::metric::{Metric, NewMetric, check_name};
use crate::values::money::Currency;

/// Checks a metric without a server, and gives it as one would store it.
pub fn normalise(message: proto::Metric) -> Result<proto::Metric> {
    let (name, new) = new_metric(message)?;
    Ok(metric_message(&new.into_metric(name, 0), 0))
}

pub(super) fn new_metric(message: proto::Metric) -> Result<(String, NewMetric)> {
    check_name(&message.name)?;
    Ok((message.name.clone(), parse_metric(message, &Currency::default())?))
}

pub async fn create(engine: &Engine, admin: &Principal, request: CreateMetricRequest) -> Result<CreateMetricResponse> {
    let message = request.metric.unwrap_or_default();
    engine.config.check_retain_days(message.retain_days)?;
    let (name, new) = new_metric(message)?;
    let metric = engine.catalog.create(name, new, audit(admin)).await?;
    Ok(CreateMetricResponse { metric: Some(metric_message(&metric, metric.updated_at)) })
}

pub async fn get(engine: &Engine, _: &Principal, request: GetMetricRequest) -> Result<GetMetricResponse> {
    let metric = engine.catalog.get(&request.name).await?;
    Ok(GetMetricResponse { metric: Some(metric_message(&metric, engine.clock.now())) })
}

pub async fn list(engine: &Engine, _: &Principal, request: ListMetricsRequest) -> Result<ListMetricsResponse> {
    let listing = listing!(request, &["name", "created_at", "updated_at"])?;
    let catalog = engine.catalog.fresh().await?;
    let mut found = Cow::from(catalog.sorted(match listing.sort_by {
        "created_at" => Order::Created,
        "updated_at" => Order::Updated,
        _ => Order::Name,
    }));
    if !request.q.is_empty() {
        found.to_mut().retain(|metric| listing.matches(&format!("{} {}", metric.name, metric.definition.description)));
    }
    let total = found.len() as i64;
    let places = (listing.page.offset()..total).take(listing.page.size as usize);
    let page = places.map(|place| &found[if listing.descending { total - 1 - place } else { place } as usize]);
    let metrics = page.map(|metric| metric_message(metric, engine.clock.now())).collect();
    Ok(ListMetricsResponse { metrics, total, page: listing.page.number, page_size: listing.page.size })
}

pub async fn update(engine: &Engine, admin: &Editor, request: UpdateMetricRequest) -> Result<UpdateMetricResponse> {
    let fields = request.update_mask.ok_or_else(|| Error::invalid("update_mask is required"))?;
    let changes = request.metric.unwrap_or_default();
    engine.config.check_retain_days(changes.retain_days)?;
    let metric = engine.catalog.update(admin, &request.name, patch(changes, fields), audit(admin)).await?;
    Ok(UpdateMetricResponse { metric: Some(metric_message(&metric, metric.updated_at)) })
}

pub(super) fn patch(changes: proto::Metric, fields: FieldMask) -> impl Edit {
    move |stored: &Metric, _: &Catalog, now| {
        // A large price is left alone unless it is named.
        let has_price = fields.paths.iter().any(|path| path == "price");
        let patched = mask::apply(unpriced_message(stored), changes, &fields)?;
        let NewMetric { definition, price } = parse_metric(patched, &stored.currency(now))?;
        let mut prices = stored.prices.clone();
        if has_price && prices.at(now).tariff != price.as_ref() {
            Arc::make_mut(&mut prices).set_now(now, price)?;
        }
        prices.ahead(now).filter_map(|dated| dated.tariff).try_for_each(|tariff| definition.check_tariff(tariff))?;
        Ok((definition, prices))
    }
}

pub async fn delete(engine: &Engine, admin: &Editor, request: DeleteMetricRequest) -> Result<DeleteMetricResponse> {
    engine.catalog.delete(admin, &request.name, request.force, audit(admin)).await?;
    Ok(DeleteMetricResponse { deleted: true })
}

fn audit(admin: &Principal) -> impl FnOnce(Option<&Metric>, Option<&Metric>) -> Audit {
    fn rules(message: &mut Option<proto::Metric>) -> Option<&mut Vec<proto::PriceRule>> {
        Some(&mut message.as_mut()?.price.as_mut()?.rules)
    }
    move |before, after| {
        let audit = Audit::new(admin, "meter metric", before.or(after).map_or("", |metric| &metric.name));
        let now = after.or(before).map_or(0, |metric| metric.updated_at);
        let [mut before, mut after] = [before, after].map(|metric| metric.map(|metric| metric_message(metric, now)));
        Audit { is_abridged: abridge(rules(&mut before), rules(&mut after)), ..audit }.change(before, after)
    }
}
