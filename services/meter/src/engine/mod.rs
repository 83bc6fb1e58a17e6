//! What runs: the queues in front of the store, the copies in Redis, and the background work.

mod config;
mod copies;
mod holders;
mod queue;
mod running;
pub mod sweeps;
mod webhook;

pub use config::MAX_RESERVATION_SECONDS;
pub use queue::Order;
pub use running::Engine;
