//! Throttle: token-bucket plans that users define, and check from their own code.
//!
//! Invariants:
//! - A check touches no SQL once its plan is cached, and stores nothing but its bucket unless it has a key.
//! - A plan is reached only through its owner, so anyone else's is simply not found.
//! - A consume token refunds once, and only for the plan, subject and action that it was issued for.

mod check;
mod config;
mod decision;
mod envoy;
mod grpc;
pub mod normalise;
mod overrides;
mod plan;
mod store;
mod subject;
#[cfg(test)]
mod tests;
mod throttle;
mod token;

use std::sync::Arc;

use snug_proto::envoy::rate_limit_service_server::{RateLimitService, RateLimitServiceServer};
use snug_proto::throttle::throttle_service_server::{ThrottleService, ThrottleServiceServer};
use snug_runtime::{Context, MAX_MESSAGE_BYTES};

/// Opens the stores, starts the background work, and returns the service in Snug's protocol and in Envoy's.
pub async fn start(
    context: &Context,
) -> anyhow::Result<(
    ThrottleServiceServer<impl ThrottleService + use<>>,
    RateLimitServiceServer<impl RateLimitService + use<>>,
)> {
    let throttle = throttle::Throttle::start(context).await?;
    let service = Arc::new(grpc::Grpc { throttle, verifier: context.verifier.clone() });
    let envoy = RateLimitServiceServer::from_arc(service.clone()).max_decoding_message_size(MAX_MESSAGE_BYTES);
    Ok((ThrottleServiceServer::from_arc(service).max_decoding_message_size(MAX_MESSAGE_BYTES), envoy))
}
