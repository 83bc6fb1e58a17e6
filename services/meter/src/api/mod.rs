//! The calls. Only this layer knows of the contracts, of callers and their scopes, and of the words for a refusal.

mod access;
mod admission;
pub mod alarms;
mod announcement;
pub mod charges;
pub mod check;
mod convert;
mod cursor;
mod customer_list;
pub mod customers;
mod definitions;
mod dry_run;
pub mod events;
pub mod grants;
mod grpc;
pub mod ingest;
pub mod metrics;
mod offers;
pub mod packages;
pub mod prices;
mod profiles;
mod range;
pub mod reads;
pub mod reservations;
mod search;
mod statement_lines;
pub mod statements;
mod tariffs;
mod user_list;
pub mod users;
mod webhooks;

pub use grpc::Grpc;

use crate::store::tables::outbox::Announcers;

pub const ANNOUNCERS: Announcers =
    Announcers { alarm: alarms::announce, statement: statement_lines::announce, subscription: profiles::announce };
