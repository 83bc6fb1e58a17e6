//! A file for each table: its entity or row, and the statements on it alone.
//!
//! A row or a page goes through the entity. A batch goes through `bulk`, in one statement for all its accounts.

pub mod accounts;
pub mod alarms;
pub mod charges;
pub mod closes;
pub mod erasures;
pub mod events;
pub mod fired;
pub mod grants;
pub(super) mod keys;
pub mod metrics;
pub mod outbox;
pub mod own_prices;
pub mod packages;
pub mod payers;
pub mod periods;
pub mod profiles;
pub mod purges;
pub mod refusals;
pub mod reservations;
pub mod sender;
pub mod settlements;
pub mod statements;
pub mod sums;
mod webhook;
