//! What the meter keeps in SQL. A statement is the same on both databases unless it asks which it is on.

mod load;
mod metrics;
mod outbox;
mod queries;
mod rollups;
mod rows;
mod save;
mod transaction;

pub use metrics::Metrics;
pub use outbox::Message;
pub use queries::Queries;
pub use rollups::{Split, Tally, Whose};
pub use transaction::{Books, Settled, lock_of, transact};

struct Tables;

impl snug_runtime::sql::Schema for Tables {
    const PREFIX: &str = "meter";
    const MIGRATIONS: &[(&str, &str)] = &[
        ("0001_ledger", include_str!("../../migrations/0001_ledger.sql")),
        ("0002_outbox", include_str!("../../migrations/0002_outbox.sql")),
    ];
}

/// A row's columns, by position.
fn columns<T: sea_orm::TryGetableMany>(row: &sea_orm::QueryResult) -> snug_runtime::Result<T> {
    Ok(row.try_get_many_by_index()?)
}

fn from_json<T: serde::de::DeserializeOwned>(text: &str) -> snug_runtime::Result<T> {
    serde_json::from_str(text).map_err(snug_runtime::Error::internal)
}

fn to_json(value: &impl serde::Serialize) -> snug_runtime::Result<String> {
    serde_json::to_string(value).map_err(snug_runtime::Error::internal)
}
