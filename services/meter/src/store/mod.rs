//! What the meter keeps in SQL. A statement is the same on both databases unless it asks which it is on.

mod bulk;
mod catalog;
mod catalog_changes;
mod citus;
pub mod closing;
pub mod dropping;
mod dry_run;
mod due;
mod entity;
mod given;
pub mod known_bounds;
pub mod locks;
pub mod pages;
mod parts;
mod price_cache;
mod proposal;
mod query;
mod rated;
mod recount;
pub mod removal;
mod schema;
mod spans;
pub mod splits;
pub mod tables;
mod transaction;
mod upgrade;
pub mod usage;

pub use catalog::CatalogStore;
pub use dry_run::DryRun;
pub use proposal::Edit;
pub use transaction::LedgerStore;
