//! API keys. Each process holds all that are live, so no secret, right or wrong, costs a query.

mod mirror;
mod ring;
mod table;

pub use ring::Keyring;
pub use table::row;

/// Brings its tables up to date, as opening a keyring does.
pub async fn migrate(sql: &snug_sql::Sql) -> anyhow::Result<()> {
    sql.migrate::<table::Tables>().await
}
