//! What the meter keeps in SQL. A statement is the same on both databases unless it asks which it is on.

pub mod balance_read;
mod budget_links;
mod bulk;
mod catalog;
mod count;
pub mod desk;
mod locks;
mod metric_cache;
mod parts;
pub mod payers;
mod planning;
pub mod purge;
mod query;
mod recount;
mod schema;
pub mod tables;
mod transaction;
pub mod usage;

pub use catalog::Catalog;
pub use locks::LockKey;
pub use transaction::LedgerStore;
