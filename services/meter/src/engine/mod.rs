//! What runs: the queues in front of the store, closes and erasures, and the background work.

mod balance_reads;
mod closing;
mod config;
mod erasure;
mod holders;
mod queue;
pub mod rating;
mod reckoning;
mod running;
pub mod sweeps;
mod webhook;

pub use closing::Closing;
pub use config::MAX_RESERVATION_SECONDS;
pub use erasure::Eraser;
pub use queue::Order;
pub use running::Engine;
