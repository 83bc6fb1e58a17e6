//! Logs, metrics and traces.

mod exporter;
mod log_limiter;
mod metrics;
mod spans;
mod stores;
mod traces;

use std::io::IsTerminal;
use std::sync::LazyLock;
use std::time::Duration;

use opentelemetry::trace::TracerProvider;
use opentelemetry_sdk::trace::SdkTracerProvider;
use snug_base::Settings;
use tracing::Level;
use tracing_subscriber::EnvFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

pub use self::log_limiter::LogLimiter;
pub use self::metrics::{Decisions, counter, durations, meter, queue_depth, render};
pub use self::spans::{finish_http_span, finish_rpc_span, http_span, inner_rpc_span, propagate, rpc_span, store_span};
pub use self::stores::{Store, store_failed};

/// Holds the spans that are still to be exported.
pub struct Telemetry(Option<SdkTracerProvider>);

/// Starts logging, to standard error, and tracing. `service` names this process in traces.
pub fn init(settings: &Settings, service: &str) -> anyhow::Result<Telemetry> {
    let filter = settings.read("SNUG_LOG", "a log filter, such as debug", |text| EnvFilter::try_new(text).ok())?;
    let filter = filter.unwrap_or_else(|| EnvFilter::new("warn,snug=info"));
    let json = settings
        .read("SNUG_LOG_FORMAT", "text or json", |text| matches!(text, "text" | "json").then_some(text == "json"))?;
    let logs = tracing_subscriber::fmt::layer().with_writer(std::io::stderr);
    let logs = match json {
        Some(true) => logs.json().flatten_event(true).boxed(),
        _ => logs.with_ansi(std::io::stderr().is_terminal()).boxed(),
    };
    let provider = traces::provider(settings, service)?;
    let spans = provider.as_ref().map(|provider| {
        let layer = tracing_opentelemetry::layer()
            .with_tracer(provider.tracer("snug"))
            .with_location(false)
            .with_threads(false);
        layer.with_tracked_inactivity(false).with_filter(Targets::new().with_target(spans::TARGET, Level::DEBUG))
    });
    tracing_subscriber::registry().with(logs.with_filter(filter)).with(spans).init();
    let ignored = exporter::ignored(settings)?;
    if !ignored.is_empty() {
        tracing::warn!(ignored = ignored.join(", "), "some OpenTelemetry settings are not supported");
    }
    LazyLock::force(&stores::FAILURES);
    Ok(Telemetry(provider))
}

impl Telemetry {
    pub async fn flush(self) {
        if let Some(provider) = self.0 {
            let _ = tokio::task::spawn_blocking(move || provider.shutdown_with_timeout(Duration::from_secs(2))).await;
        }
    }
}
