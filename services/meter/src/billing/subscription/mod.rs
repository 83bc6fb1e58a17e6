//! Subscriptions. A [`History`] is data, and a [`Timeline`] says what holds at any instant, so no job has to run for
//! credit to renew or for a change to take effect.
//!
//! Invariants:
//! - Cycles follow each other with no gap, from the first subscription on.
//! - A change alters nothing before its own instant but the shares of the cycle that it is in, which is still open.
//! - Each fee starts at an instant of its own, so one time says which have been billed.

mod change;
mod credits;
mod cycles;
mod fees;
mod history;
mod subscriber;
mod timeline;

pub use change::{Change, Wanted, When};
pub use credits::CycleTerms;
pub use subscriber::{Details, Past, Profile, Subscriber};
pub use timeline::{Held, Stamp, Timeline};
