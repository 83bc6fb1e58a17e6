//! Logs, metrics and traces. No label takes a value that a user chooses.

mod exporter;
mod spans;
mod traces;

use std::fmt::Display;
use std::io::IsTerminal;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use opentelemetry::KeyValue;
use opentelemetry::metrics::{AsyncInstrument, BoundCounter, Histogram, Meter};
use opentelemetry::trace::TracerProvider;
use opentelemetry_sdk::metrics::SdkMeterProvider;
use opentelemetry_sdk::trace::SdkTracerProvider;
use tracing::Level;
use tracing_subscriber::EnvFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

pub use self::spans::{finish_http_span, finish_rpc_span, http_span, inner_rpc_span, propagate, rpc_span, store_span};
use snug_base::Settings;
use snug_base::time::{SECOND, system_time};

static METRICS: LazyLock<(prometheus::Registry, SdkMeterProvider)> = LazyLock::new(|| {
    let registry = prometheus::Registry::new();
    let exporter = opentelemetry_prometheus::exporter().with_registry(registry.clone());
    let exporter = exporter.scope_info_enabled(false).without_target_info().build().expect("the registry is new");
    (registry, SdkMeterProvider::builder().with_reader(exporter).build())
});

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
    LazyLock::force(&FAILURES);
    Ok(Telemetry(provider))
}

impl Telemetry {
    pub async fn flush(self) {
        if let Some(provider) = self.0 {
            let _ = tokio::task::spawn_blocking(move || provider.shutdown_with_timeout(Duration::from_secs(2))).await;
        }
    }
}

pub fn durations(name: &'static str, help: &'static str) -> Histogram<f64> {
    let bounds = vec![0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5];
    meter().f64_histogram(name).with_description(help).with_boundaries(bounds).build()
}

/// Reports a queue's length whenever metrics are read.
pub fn queue_depth(queue: &'static str, depth: impl Fn() -> usize + Send + Sync + 'static) {
    let observe =
        move |gauge: &dyn AsyncInstrument<u64>| gauge.observe(depth() as u64, &[KeyValue::new("queue", queue)]);
    meter()
        .u64_observable_gauge("snug_queue_depth")
        .with_description("Work that is waiting or under way")
        .with_callback(observe)
        .build();
}

/// Counts one service's decisions.
pub struct Decisions([BoundCounter<u64>; 2]);

impl Decisions {
    pub fn new(service: &'static str) -> Self {
        Self(
            ["denied", "allowed"]
                .map(|outcome| counter("snug_decisions", "Decisions made", &[("part", service), ("outcome", outcome)])),
        )
    }

    pub fn count(&self, allowed: bool) {
        self.0[usize::from(allowed)].add(1);
    }
}

pub fn meter() -> Meter {
    opentelemetry::metrics::MeterProvider::meter(&METRICS.1, "snug")
}

/// A counter with its labels looked up once. It is exported from now on, so that its first rise shows in a rate.
pub fn counter(name: &'static str, help: &'static str, labels: &[(&'static str, &'static str)]) -> BoundCounter<u64> {
    let labels: Vec<_> = labels.iter().map(|&(name, value)| KeyValue::new(name, value)).collect();
    let counter = meter().u64_counter(name).with_description(help).build().bind(&labels);
    counter.add(0);
    counter
}

/// All metrics, in Prometheus's text format.
pub fn render() -> String {
    prometheus::TextEncoder::new().encode_to_string(&METRICS.0.gather()).unwrap_or_default()
}

/// Lets a repeating fault into the log every few seconds, and no more.
#[derive(Default)]
pub struct Occasionally(AtomicI64);

impl Occasionally {
    pub fn is_due(&self) -> bool {
        let now = system_time();
        let due = |last: i64| (now.abs_diff(last) >= 5 * SECOND as u64).then_some(now);
        self.0.try_update(Ordering::Relaxed, Ordering::Relaxed, due).is_ok()
    }
}

#[derive(Clone, Copy)]
pub enum Store {
    Redis,
    Sql,
    InProcess,
}

static FAILURES: LazyLock<[(&str, BoundCounter<u64>, Occasionally); 3]> = LazyLock::new(|| {
    ["redis", "sql", "in_process"].map(|store| {
        (
            store,
            counter("snug_store_errors", "Calls to a store that failed", &[("store", store)]),
            Occasionally::default(),
        )
    })
});

pub fn store_failed(store: Store, error: &dyn Display) {
    let (store, counter, log) = &FAILURES[store as usize];
    counter.add(1);
    if log.is_due() {
        tracing::warn!(store, %error, "a store call failed");
    }
}
