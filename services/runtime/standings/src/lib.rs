//! How rate limits follow subscriptions. The meter publishes each customer's standing, and the limiters cache it.
//!
//! Invariants:
//! - A standing has the changes that are due, so each holds from its instant with no word from the meter.
//! - A customer that is known costs no SQL, and stays known while SQL is down.
//! - The time of a customer's tiers never goes back, so a bucket always takes the later limits.

mod cache;
mod publisher;
mod standing;
mod tables;

pub use cache::Standings;
pub use publisher::Publisher;
pub use standing::{Entitlement, Standing, Stay, Tiers};

/// Brings its tables up to date, as opening either side does.
pub async fn migrate(sql: &snug_sql::Sql) -> anyhow::Result<()> {
    sql.migrate::<tables::Tables>().await
}
