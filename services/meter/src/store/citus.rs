//! Has Citus distribute the ledger by customer.

use anyhow::Context;
use sea_orm::Statement;
use snug_sql::Sql;

use super::entity::*;
use super::locks;
use super::tables::accounts;

/// Those that have a customer, and are not distributed yet. The others are colocated with the first.
const UNDISTRIBUTED: &str = "SELECT relname::text FROM pg_class JOIN pg_attribute ON attrelid = oid \
    WHERE relkind = 'r' AND relname LIKE 'meter\\_%' AND pg_table_is_visible(oid) AND attname = 'customer' \
    AND oid NOT IN (SELECT logicalrelid FROM pg_dist_partition WHERE partmethod = 'h') ORDER BY relname <> $1, 1";

/// What to do with a ledger that is on the coordinator, and has rows.
#[derive(Clone, Copy, PartialEq)]
pub enum Existing {
    /// Nothing can be written while it is copied, so the operator chooses when.
    Leave,
    Move,
}

/// Does nothing without the extension. It is one transaction, so one that is cut short leaves the tables as they were.
pub async fn distribute(sql: &Sql, existing: Existing) -> anyhow::Result<()> {
    let work = async {
        if !sql.has_citus().await? || undistributed(sql.reader()).await?.is_empty() {
            return Ok(());
        }
        let transaction = sql.begin_with(locks::NO_TIMEOUTS).await?;
        let is_local = undistributed(&transaction).await?.iter().any(|table| table == locks::TABLE);
        if existing == Existing::Leave && is_local && accounts::Entity::find().one(&transaction).await?.is_some() {
            tracing::warn!(
                "the database has Citus, but the meter's tables are on one server until `snug migrate` runs"
            );
            return Ok(());
        }
        locks::take_catalog(&transaction).await?;
        for table in undistributed(&transaction).await? {
            tracing::info!("distributing {table}");
            let colocated = if table == locks::TABLE { "none" } else { locks::TABLE };
            transaction
                .execute_unprepared(&format!(
                    "SELECT create_distributed_table('{table}', 'customer', colocate_with => '{colocated}'); \
                     SELECT truncate_local_data_after_distributing_table('{table}')"
                ))
                .await?;
        }
        transaction.commit().await
    };
    work.await.with_context(|| format!("cannot distribute the meter tables in {}", sql.place))
}

async fn undistributed(on: &impl Connection) -> Result<Vec<String>, DbErr> {
    let select = Statement::from_sql_and_values(on.get_database_backend(), UNDISTRIBUTED, [locks::TABLE.into()]);
    on.query_all_raw(select).await?.iter().map(|row| row.try_get_by_index(0)).collect()
}
