//! Metrics, exported in Prometheus's format. No label takes a value that a user chooses.

use std::sync::LazyLock;

use opentelemetry::KeyValue;
use opentelemetry::metrics::{AsyncInstrument, BoundCounter, Histogram, Meter, MeterProvider};
use opentelemetry_sdk::metrics::SdkMeterProvider;

static METRICS: LazyLock<(prometheus::Registry, SdkMeterProvider)> = LazyLock::new(|| {
    let registry = prometheus::Registry::new();
    let exporter = opentelemetry_prometheus::exporter().with_registry(registry.clone());
    let exporter = exporter.scope_info_enabled(false).without_target_info().build().expect("the registry is new");
    (registry, SdkMeterProvider::builder().with_reader(exporter).build())
});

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

/// OpenTelemetry's maker of instruments, for the kinds that have no function here.
pub fn meter() -> Meter {
    METRICS.1.meter("snug")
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
