//! The meter: usage events, budgets, reservations and alarms. People bill from it.
//!
//! Invariants:
//! - What is acknowledged is in SQL, and every decision about a quota is made in the transaction that records it.
//! - Used and reserved units together never pass the hard limit, unless a caller allows overage or the limit is lowered.
//! - An event counts once for its metric, user and key, however often it is sent.
//! - Amounts never pass through a float.

mod amount;
mod check;
mod config;
mod copies;
mod event;
mod grpc;
mod holders;
mod ingest;
mod ledger;
mod meter;
mod metric;
mod queue;
mod quota;
mod reads;
mod reservations;
mod store;
#[cfg(test)]
mod tests;
mod users;
mod webhook;
mod window;

use std::sync::Arc;

use snug_proto::meter::meter_service_server::MeterService;
use snug_runtime::Context;

/// Opens the stores, starts the background work, and returns the service.
pub async fn start(context: &Context) -> anyhow::Result<Arc<impl MeterService + use<>>> {
    let meter = meter::Meter::open(context).await?;
    meter.start_sweeper(&context.tasks);
    Ok(Arc::new(grpc::Grpc { meter, verifier: context.verifier.clone() }))
}

/// Checks a metric without a server, and gives it as one would store it.
pub fn normalise(message: snug_proto::meter::Metric) -> snug_runtime::Result<snug_proto::meter::Metric> {
    metric::check_name(&message.name)?;
    Ok((&metric::Metric { name: message.name.clone(), id: 0, definition: message.try_into()?, updated_at: 0 }).into())
}
