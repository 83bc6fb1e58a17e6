//! `KeyService`. A key never allows more than its maker could do, and none that opens anything in Snug expires later than a
//! key that made it.

mod grpc;
mod revocation;
mod spec;
mod store;

pub use grpc::Grpc;
pub use store::Store;
