//! Keeps a fault from flooding the log.

use std::sync::atomic::{AtomicI64, Ordering};

use snug_base::time::{SECOND, system_time};

/// Lets a repeating fault into the log every few seconds, and no more.
#[derive(Default)]
pub struct LogLimiter(AtomicI64);

impl LogLimiter {
    pub fn is_due(&self) -> bool {
        let now = system_time();
        let due = |last: i64| (now.abs_diff(last) >= 5 * SECOND as u64).then_some(now);
        self.0.try_update(Ordering::Relaxed, Ordering::Relaxed, due).is_ok()
    }
}
