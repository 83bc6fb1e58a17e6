//! The limits that Throttle and the platform limiter share: token buckets, windows and slots.
//!
//! Invariants:
//! - An [`Operation`] is atomic, and gives the same [`Outcome`] on either store.
//! - No bucket admits more than its capacity, plus refill, plus refunds, with each charge counted at its turn. No window
//!   or set of slots admits more than it has room for.
//! - A limit whose key is absent holds nothing, so a key is kept for as long as that would be untrue.
//! - Nothing in use is evicted. An owner that holds its share of the store is refused instead, and no other is.

mod key;
mod kinds;
mod local;
mod monitor;
mod operation;
mod outcome;
mod redis;
mod remote;
mod rule;
mod shares;
mod store;
mod sweep;
#[cfg(test)]
mod tests;

pub use key::{Key, Space, Stripe};
pub use monitor::Owners;
pub use operation::{Charge, ChargeId, Claim, Effect, MemoFormat, Once, Operation, Step};
pub use outcome::{Blocked, Counters, Outcome, Reading};
pub use redis::Redis;
pub use rule::{Calendar, Limits, Policy, Rule};
pub use store::Store;
pub use sweep::Sweeps;
