//! Bounded queues that batch work, and share it fairly among callers.

pub mod batch;
mod party;
pub mod turns;

pub use party::Party;
