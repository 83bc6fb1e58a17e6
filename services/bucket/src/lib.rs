//! The token bucket that Throttle and the platform limiter share.
//!
//! Invariants:
//! - An [`Operation`] is atomic, and gives the same [`Outcome`] on either store.
//! - No bucket admits more than its capacity, plus refill, plus refunds.
//! - A bucket that is absent is full, so one is kept for at least its window.

mod key;
mod level;
mod local;
mod operation;
mod remote;
mod store;
mod sweep;
#[cfg(test)]
mod tests;

pub use key::{Key, Space, Stripe};
pub use level::{Level, Limits, Policy};
pub use operation::{Counters, Effect, Once, Operation, Outcome, Reading, Step};
pub use store::Store;
pub use sweep::Sweep;
