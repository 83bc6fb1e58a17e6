//! What the meter keeps in SQL. A statement is the same on both databases unless it asks which it is on.

mod bulk;
mod catalog;
mod locks;
mod parts;
pub mod purge;
mod query;
mod recount;
mod schema;
pub mod tables;
mod transaction;
pub mod usage;

pub use catalog::Catalog;
pub use locks::lock_of;
pub use transaction::{Books, Snapshot};
