//! The meter: usage events, budgets, reservations, alarms, prices, subscriptions and statements. People bill from it.
//!
//! Each layer imports only those before it: `values`, `billing`, `ledger`, `store`, `engine`, `api`.
//!
//! Invariants:
//! - What is acknowledged is in SQL, and every decision about a quota is made in the transaction that records it.
//! - Only units are stored. Money is derived from them by `billing::rate` and `billing::allocate`, and frozen by a close.
//! - No window owes more than its hard limit, holds included, unless a caller allows overage or its terms change.
//! - An event counts once for its metric, user and key, however often it is sent.
//! - An event or a hold is taken by its metric, its budgets and each level of its team, or by none.
//! - A user's statements and the adjustments still to come add up to what the closed periods come to.
//! - Credit never becomes money, and is never lost.
//! - What a subscriber has at any instant follows from its history, so a job that runs late changes no bill.
//! - To drop events moves no figure. What would need one is refused.
//! - Amounts never pass through a float.

#![deny(clippy::disallowed_types, clippy::float_arithmetic)]

mod api;
mod billing;
mod engine;
mod ledger;
mod store;
#[cfg(test)]
mod tests;
mod values;

use std::sync::Arc;

use snug_keys::Keyring;
use snug_proto::meter::meter_service_server::MeterService;
use snug_sql::Context;

pub use crate::api::metrics::normalise;
pub use crate::api::packages::normalise_package;
pub use crate::api::prices::normalise_price;
pub use crate::api::sender::normalise_sender;

/// Opens the stores, starts the background work, and returns the service.
pub async fn start(context: &Context, keyring: Arc<Keyring>) -> anyhow::Result<Arc<impl MeterService + use<>>> {
    let engine = Arc::new(engine::Engine::open(context, keyring, api::ANNOUNCERS).await?);
    engine::sweeps::start(&engine, &context.tasks);
    engine.refusals.start(&context.tasks);
    engine::cycles::start(engine.clone(), &context.tasks);
    engine::retention::start(engine.clone(), &context.tasks);
    Ok(Arc::new(api::Grpc { engine }))
}

/// Brings its tables up to date, as starting it does. On Citus it also moves the rows that they have to the workers.
pub async fn migrate(context: &Context) -> anyhow::Result<()> {
    store::CatalogStore::migrate(context).await
}
