//! Throttle: rate-limit plans that users define, and check from their own code.
//!
//! Invariants:
//! - A check touches no SQL once its plan and its customer are cached, and stores nothing but its limits unless it has a key.
//! - A plan is reached only through its owner, so anyone else's is simply not found.
//! - A consume token refunds once, and only for the plan, subject and action that it was issued for.

mod activity;
mod check;
mod config;
mod decision;
mod envoy;
mod grpc;
mod limit;
pub mod normalise;
mod overrides;
mod pin;
mod plan;
mod settle;
mod store;
mod subject;
mod terms;
#[cfg(test)]
mod tests;
mod throttle;
mod token;
mod versioned;

use std::sync::Arc;

use snug_bucket::Redis;
use snug_proto::envoy::rate_limit_service_server::RateLimitService;
use snug_proto::throttle::throttle_service_server::ThrottleService;
use snug_sql::{Context, Sql};

/// Opens the stores, starts the background work, and returns the service, which speaks Envoy's protocol too.
pub async fn start(
    context: &Context,
    redis: Option<Redis>,
) -> anyhow::Result<Arc<impl ThrottleService + RateLimitService + use<>>> {
    Ok(Arc::new(grpc::Grpc { throttle: throttle::Throttle::start(context, redis).await? }))
}

/// Brings its tables up to date, as starting it does.
pub async fn migrate(sql: &Sql) -> anyhow::Result<()> {
    sql.migrate::<store::Tables>().await
}
