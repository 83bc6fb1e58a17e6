//! Removes the rows of deleted metrics, in steps short enough to hold up no one.

use sea_orm::{ConnectionTrait, DbBackend};
use snug_runtime::Result;
use snug_runtime::sql::Sql;
use snug_runtime::time::Micros;

use super::query::{self, Parameters};
use super::tables::{OF_ACCOUNTS, purges};
use crate::values::names::{MetricId, Whose};

const ROWS_AT_ONCE: u64 = 5000;

/// Takes one step, and returns whether there was one to take.
pub async fn deleted_metric(sql: &Sql, now: Micros) -> Result<bool> {
    let Some(metric) = purges::due(sql.reader(), now).await? else { return Ok(false) };
    if remove_some(sql.writer(), metric, &Whose::Everyone).await? {
        purges::remove(sql.writer(), metric).await?;
    }
    Ok(true)
}

/// Returns whether none is left.
async fn remove_some(on: &impl ConnectionTrait, metric: MetricId, whose: &Whose) -> Result<bool> {
    let mut parameters = Parameters::from([metric.0.into()]);
    let condition = format!("metric_id = $1 {} LIMIT {ROWS_AT_ONCE}", parameters.only(whose));
    for table in OF_ACCOUNTS {
        let some = match on.get_database_backend() {
            // As an array, PostgreSQL goes straight to the rows.
            DbBackend::Postgres => format!("ctid = ANY (ARRAY(SELECT ctid FROM {table} WHERE {condition}))"),
            _ => format!("rowid IN (SELECT rowid FROM {table} WHERE {condition})"),
        };
        if query::execute(on, &format!("DELETE FROM {table} WHERE {some}"), parameters.clone()).await? > 0 {
            return Ok(false);
        }
    }
    Ok(true)
}
