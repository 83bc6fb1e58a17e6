//! Making, reading, changing and deleting metrics.

use snug_proto::meter::{
    self as proto, CreateMetricRequest, CreateMetricResponse, DeleteMetricRequest, DeleteMetricResponse,
    GetMetricRequest, GetMetricResponse, ListMetricsRequest, ListMetricsResponse, UpdateMetricRequest,
    UpdateMetricResponse,
};
use snug_runtime::auth::Principal;
use snug_runtime::{Error, Result, listing, mask, telemetry};

use super::convert::{definition, metric_message};
use crate::engine::Engine;
use crate::values::metric::{Metric, check_name};

/// Checks a metric without a server, and gives it as one would store it.
pub fn normalise(message: proto::Metric) -> Result<proto::Metric> {
    check_name(&message.name)?;
    let name = message.name.clone();
    Ok(metric_message(&Metric::new(name, definition(message)?, 0)))
}

pub async fn create(engine: &Engine, admin: &Principal, request: CreateMetricRequest) -> Result<CreateMetricResponse> {
    let message = request.metric.unwrap_or_default();
    check_name(&message.name)?;
    let metric = engine.catalog.create(message.name.clone(), definition(message)?, audit(admin)).await?;
    Ok(CreateMetricResponse { metric: Some(metric_message(&metric)) })
}

pub async fn get(engine: &Engine, _: &Principal, request: GetMetricRequest) -> Result<GetMetricResponse> {
    let metric = engine.catalog.get(&request.name).await?;
    Ok(GetMetricResponse { metric: Some(metric_message(&metric)) })
}

pub async fn list(engine: &Engine, _: &Principal, request: ListMetricsRequest) -> Result<ListMetricsResponse> {
    let listing = listing!(request, &["name", "created_at", "updated_at"])?;
    let mut metrics = engine.catalog.all().await?;
    metrics.retain(|metric| listing.matches(&format!("{} {}", metric.name, metric.definition.description)));
    let (page, total) = listing.page_by_name_or_time(metrics, |metric| (&metric.name, metric.id.0, metric.updated_at));
    let metrics = page.iter().map(metric_message).collect();
    Ok(ListMetricsResponse { metrics, total, page: listing.page.number, page_size: listing.page.size })
}

pub async fn update(engine: &Engine, admin: &Principal, request: UpdateMetricRequest) -> Result<UpdateMetricResponse> {
    let fields = request.update_mask.ok_or_else(|| Error::invalid("update_mask is required"))?;
    let changes = request.metric.unwrap_or_default();
    let patch = |stored: &Metric| definition(mask::apply(metric_message(stored), changes, &fields)?);
    let metric = engine.catalog.update(&request.name, patch, audit(admin)).await?;
    Ok(UpdateMetricResponse { metric: Some(metric_message(&metric)) })
}

pub async fn delete(engine: &Engine, admin: &Principal, request: DeleteMetricRequest) -> Result<DeleteMetricResponse> {
    engine.catalog.delete(&request.name, request.force, audit(admin)).await?;
    Ok(DeleteMetricResponse { deleted: true })
}

fn audit(admin: &Principal) -> impl FnOnce(Option<&Metric>, Option<&Metric>) {
    move |before, after| {
        let name = before.or(after).map_or("", |metric| &metric.name);
        telemetry::audit(admin, "meter metric", name, before.map(metric_message), after.map(metric_message));
    }
}
