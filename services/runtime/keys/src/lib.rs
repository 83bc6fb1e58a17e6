//! API keys. Each process holds all that open anything in Snug, so no bearer token, right or wrong, costs a query.

mod creation;
mod customer_keys;
mod mirror;
mod ring;
mod spec;
mod table;

pub use creation::audit_of;
pub use customer_keys::CustomerKey;
pub use ring::Keyring;
pub use spec::KeySpec;
pub use table::{FOR_CUSTOMERS, FOR_SNUG, row};

/// Brings its tables up to date, as opening a keyring does.
pub async fn migrate(sql: &snug_sql::Sql) -> anyhow::Result<()> {
    sql.migrate::<table::Tables>().await
}
