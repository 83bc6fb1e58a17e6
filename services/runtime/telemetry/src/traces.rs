//! Traces, exported by OTLP as the `OTEL_*` variables say. Without an endpoint, no span is ever made.

use opentelemetry_sdk::Resource;
use opentelemetry_sdk::trace::SdkTracerProvider;
use snug_base::Settings;

use crate::exporter;

pub(crate) fn provider(settings: &Settings, service: &str) -> anyhow::Result<Option<SdkTracerProvider>> {
    let Some(exporter) = exporter::build(settings)? else { return Ok(None) };
    let mut resource = Resource::builder();
    if settings.text("OTEL_SERVICE_NAME")?.is_none()
        && !settings.text("OTEL_RESOURCE_ATTRIBUTES")?.is_some_and(|text| text.contains("service.name="))
    {
        resource = resource.with_service_name(service.to_owned());
    }
    Ok(Some(SdkTracerProvider::builder().with_resource(resource.build()).with_batch_exporter(exporter).build()))
}
