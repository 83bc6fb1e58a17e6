//! The platform limiter: it meters every request by its principal's tier. It also serves API keys and the audit trail.
//!
//! Invariants:
//! - A decision touches no SQL, but to look up a new principal's package: each replica holds all of the configuration.
//! - A request's buckets are decided in one atomic operation, so a denial charges none of them.
//! - A token's `sub` never shares a bucket or an assignment with an address.

mod audit;
mod config;
mod custom;
mod explain;
mod grpc;
mod index;
mod keys;
mod limiter;
mod messages;
mod method;
pub mod normalise;
mod path;
mod pattern;
mod principal;
mod resolve;
mod rules;
mod store;
mod strictness;
mod target;

use std::sync::Arc;

use snug_auth::Verifier;
use snug_bucket::Redis;
use snug_keys::Keyring;
use snug_proto::audit::audit_service_server::AuditService;
use snug_proto::keys::key_service_server::KeyService;
use snug_proto::platform_limiter::platform_limiter_service_server::PlatformLimiterService;
use snug_sql::{Context, Sql};

/// Opens the stores, starts the background work, and returns the service.
pub async fn start(
    context: &Context,
    redis: Option<Redis>,
    verifier: Arc<Verifier>,
) -> anyhow::Result<Arc<impl PlatformLimiterService + use<>>> {
    Ok(Arc::new(grpc::Grpc { limiter: limiter::Limiter::start(context, redis).await?, verifier }))
}

pub fn key_service(context: &Context, ring: Arc<Keyring>) -> Arc<impl KeyService + use<>> {
    ring.serve_customers(context);
    Arc::new(keys::Grpc(keys::Store { ring, sql: context.sql.clone() }))
}

pub fn audit_service(context: &Context) -> Arc<impl AuditService + use<>> {
    Arc::new(audit::Grpc(context.sql.clone()))
}

/// Brings its tables up to date, as starting it does.
pub async fn migrate(sql: &Sql) -> anyhow::Result<()> {
    sql.migrate::<store::Tables>().await
}
