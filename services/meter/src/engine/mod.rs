//! What runs: the queues in front of the store, long reads, closes and erasures, and the background work.

pub mod budget_usage;
mod closing;
mod config;
pub mod cycles;
pub mod erasure;
mod lanes;
pub mod price_check;
mod queue;
pub mod rating;
mod refusals;
pub mod retention;
mod running;
pub mod sweeps;
mod webhook;

pub use closing::Closing;
pub use config::MAX_RESERVATION_SECONDS;
pub use running::Engine;
