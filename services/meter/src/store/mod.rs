//! What the meter keeps in SQL. A statement is the same on both databases unless it asks which it is on.

mod bulk;
mod catalog;
mod count;
pub mod desk;
mod family;
pub mod glance;
mod locks;
mod parts;
pub mod payers;
mod planning;
pub mod purge;
mod query;
mod recount;
mod schema;
mod shelf;
pub mod tables;
mod transaction;
pub mod usage;

pub use catalog::Catalog;
pub use locks::Guarded;
pub use transaction::Books;
