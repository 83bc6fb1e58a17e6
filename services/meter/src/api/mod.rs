//! The calls. Only this layer knows of the contracts, of callers and their scopes, and of the words for a refusal.

mod access;
pub mod alarms;
pub mod check;
mod convert;
mod cursor;
pub mod events;
pub mod grants;
mod grpc;
pub mod ingest;
pub mod metrics;
mod range;
pub mod reads;
pub mod reservations;
pub mod users;

pub use grpc::Grpc;
