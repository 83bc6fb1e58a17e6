//! API keys. Each process holds all that are live, so no secret, right or wrong, costs a query.

mod mirror;
mod ring;
mod table;

pub use ring::Keyring;
pub use table::row;
