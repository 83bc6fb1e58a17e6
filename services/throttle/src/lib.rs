//! Throttle: token-bucket plans that users define, and check from their own code.
//!
//! Invariants:
//! - A check touches no SQL once its plan is cached, and stores nothing but its bucket unless it has a key.
//! - A plan is reached only through its owner, so anyone else's is simply not found.
//! - A consume token refunds once, and only for the plan, subject and action that it was issued for.

mod check;
mod config;
mod decision;
mod grpc;
mod plan;
mod store;
mod subject;
#[cfg(test)]
mod tests;
mod throttle;
mod token;

use std::sync::Arc;

use snug_proto::throttle::throttle_service_server::{ThrottleService, ThrottleServiceServer};
use snug_runtime::{Context, MAX_MESSAGE_BYTES};

/// Opens the stores, starts the background work, and returns the service.
pub async fn start(context: &Context) -> anyhow::Result<ThrottleServiceServer<impl ThrottleService + use<>>> {
    let throttle = Arc::new(throttle::Throttle::start(context).await?);
    let service = grpc::Grpc { throttle, verifier: context.verifier.clone() };
    Ok(ThrottleServiceServer::new(service).max_decoding_message_size(MAX_MESSAGE_BYTES))
}
