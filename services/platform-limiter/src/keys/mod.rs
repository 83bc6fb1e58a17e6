//! `KeyService`. A key never allows more than its maker could do, or lasts longer than a key that made it.

mod grpc;
mod store;
mod wish;

pub use grpc::Grpc;
pub use store::Store;
