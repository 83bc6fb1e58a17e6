//! Logs and metrics. No label takes a value that a user chooses.

use std::fmt::Display;
use std::io::IsTerminal;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicI64, Ordering};

use opentelemetry::KeyValue;
use opentelemetry::metrics::{BoundCounter, Meter};
use opentelemetry_sdk::metrics::SdkMeterProvider;
use serde::Serialize;
use tracing_subscriber::EnvFilter;

use crate::Settings;
use crate::auth::Principal;
use crate::time::{SECOND, system_time};

static METRICS: LazyLock<(prometheus::Registry, SdkMeterProvider)> = LazyLock::new(|| {
    let registry = prometheus::Registry::new();
    let exporter = opentelemetry_prometheus::exporter().with_registry(registry.clone());
    let exporter = exporter.scope_info_enabled(false).without_target_info().build().expect("the registry is new");
    (registry, SdkMeterProvider::builder().with_reader(exporter).build())
});

/// Starts logging, to standard error.
pub fn init(settings: &Settings) -> anyhow::Result<()> {
    let filter = settings.read("SNUG_LOG", "a log filter, such as debug", |text| EnvFilter::try_new(text).ok())?;
    tracing_subscriber::fmt()
        .with_env_filter(filter.unwrap_or_else(|| EnvFilter::new("warn,snug=info")))
        .with_ansi(std::io::stderr().is_terminal())
        .with_writer(std::io::stderr)
        .init();
    Ok(())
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
pub(crate) fn render() -> String {
    prometheus::TextEncoder::new().encode_to_string(&METRICS.0.gather()).unwrap_or_default()
}

/// Logs a write to the configuration. `before` is `None` for a creation, and `after` for a deletion.
pub fn audit<T: Serialize>(who: &Principal, what: &str, id: &str, before: Option<T>, after: Option<T>) {
    let json = |thing| serde_json::to_string(&thing).unwrap_or_default();
    tracing::info!(target: "snug::audit", who = who.id, what, id, before = %json(before), after = %json(after), "configuration changed");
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

pub fn store_failed(store: Store, error: &dyn Display) {
    static FAILURES: LazyLock<[(&str, BoundCounter<u64>, Occasionally); 3]> = LazyLock::new(|| {
        ["redis", "sql", "in_process"].map(|store| {
            (
                store,
                counter("snug_store_errors", "Calls to a store that failed", &[("store", store)]),
                Occasionally::default(),
            )
        })
    });
    let (store, counter, log) = &FAILURES[store as usize];
    counter.add(1);
    if log.is_due() {
        tracing::warn!(store, %error, "a store call failed");
    }
}
