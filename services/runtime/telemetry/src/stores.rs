//! Counts and logs the calls to a store that failed.

use std::fmt::Display;
use std::sync::LazyLock;

use opentelemetry::metrics::BoundCounter;

use crate::log_limiter::LogLimiter;
use crate::metrics::counter;

#[derive(Clone, Copy)]
pub enum Store {
    Redis,
    Sql,
    InProcess,
}

pub(crate) static FAILURES: LazyLock<[(&str, BoundCounter<u64>, LogLimiter); 3]> = LazyLock::new(|| {
    ["redis", "sql", "in_process"].map(|store| {
        (
            store,
            counter("snug_store_errors", "Calls to a store that failed", &[("store", store)]),
            LogLimiter::default(),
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
