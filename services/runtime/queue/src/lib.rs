//! Bounded queues that batch work, and share it fairly among callers.

pub mod batch;
mod caller_id;
mod fair_semaphore;

pub use self::caller_id::CallerId;
pub use self::fair_semaphore::{FairPermit, FairSemaphore};
