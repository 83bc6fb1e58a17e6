//! The calls. Only this layer knows of the contracts, of callers and their scopes, and of the words for a refusal.

mod abridge;
mod access;
mod admission;
pub mod alarms;
mod announcement;
pub mod charges;
pub mod check;
pub mod closes;
mod convert;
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
mod overview;
pub mod packages;
mod portal;
pub mod prices;
mod profiles;
mod range;
pub mod reads;
mod refusals;
pub mod reservations;
mod revenue;
mod search;
pub mod sender;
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
