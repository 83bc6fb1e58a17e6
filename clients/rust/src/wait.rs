//! Waiting for a check to pass: in Snug's line for a token bucket, and by asking again for the other limits.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBackoff};
use tokio::time::Instant;

use crate::decision::{Decision, milliseconds};
use crate::link::BACKOFF;

/// Snug refuses a longer `max_wait_ms`.
const LONGEST_LINE: Duration = Duration::from_secs(60);

/// Which denials are followed by another check, while there is time.
#[derive(Clone, Copy)]
pub(crate) enum AskAgain {
    Never,
    /// Those that would end in time.
    IfInReach,
    /// All that could end, since a refund may make room.
    Always,
}

/// One caller's.
pub(crate) struct Wait {
    started: Instant,
    limit: Duration,
    ask_again: AskAgain,
    pauses: ExponentialBackoff,
    /// Until the latest check.
    pub waited: Duration,
}

impl Wait {
    pub fn new(limit: Duration, ask_again: AskAgain) -> Self {
        Self { started: Instant::now(), limit, ask_again, pauses: BACKOFF.build(), waited: Duration::ZERO }
    }

    pub fn max_wait_ms(&self) -> i64 {
        self.left().min(LONGEST_LINE).as_micros().div_ceil(1000) as i64
    }

    pub fn may_outlast(&self, denial: &Decision) -> bool {
        // Only a slot is worth asking for long before its reset.
        let lacks_slot = denial.retry_after_ms <= 1000 && denial.reset_after_seconds > 1;
        let is_worth_it = match self.ask_again {
            AskAgain::Never => false,
            AskAgain::IfInReach => {
                !denial.overloaded && (lacks_slot || milliseconds(denial.retry_after_ms) <= self.left())
            }
            AskAgain::Always => true,
        };
        is_worth_it && !denial.exceeds_capacity && !denial.is_suspended() && !self.left().is_zero()
    }

    pub async fn pause_after(&mut self, denial: &Decision) {
        let (left, retry) = (self.left(), milliseconds(denial.retry_after_ms));
        let until_in_reach = if retry <= left { retry.saturating_sub(LONGEST_LINE) } else { Duration::ZERO };
        let pause = self.pauses.next().unwrap_or(left).max(until_in_reach).min(left);
        tokio::time::sleep(pause).await;
        self.waited = self.started.elapsed();
    }

    fn left(&self) -> Duration {
        self.limit.saturating_sub(self.started.elapsed())
    }
}
