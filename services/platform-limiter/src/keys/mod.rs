//! `KeyService`.

mod grpc;
mod revocation;
mod store;

pub use grpc::Grpc;
pub use store::Store;
