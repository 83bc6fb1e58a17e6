//! API keys. Each process holds all that are live, so no secret, right or wrong, costs a query.

mod mirror;
mod ring;
pub mod row;

pub use ring::Keyring;
