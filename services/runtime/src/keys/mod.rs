//! API keys. Each process holds all that are live, so no secret, right or wrong, costs a query.

mod mirror;
mod ring;
pub mod row;
mod secret;

pub use ring::Keyring;
pub use secret::{Digest, KeySecret};
