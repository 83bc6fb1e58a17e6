//! Has Citus distribute the ledger by customer, and reads what its workers that are up can give.

use std::time::Duration;

use anyhow::Context;
use sea_orm::Statement;
use snug_api::Result;
use snug_base::time::Micros;
use snug_sql::Sql;

use super::entity::*;
use super::query::{self, Row};
use super::tables::accounts;
use super::{locks, pages};

const SETTINGS: &str =
    "SET LOCAL lock_timeout = 0; SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0";

/// For a worker that does not answer.
const PATIENCE: Duration = Duration::from_millis(1500);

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
        let transaction = sql.begin_with(SETTINGS).await?;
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

/// The first rows whose `time` has come. Such work goes on while a worker is down, without that worker's rows.
pub async fn due<R: Row>(
    sql: &Sql,
    table: &str,
    condition: &str,
    time: &str,
    now: Micros,
    limit: usize,
) -> Result<Vec<R>> {
    let (columns, first) = (R::columns(), format!("ORDER BY {time} LIMIT {limit}"));
    let select = |table, now: &str| {
        format!("SELECT {columns}, {time} FROM {table} WHERE {condition} AND {time} <= {now} {first}")
    };
    let of_all = async { pages::by_index(sql, &select(table, "$1"), [now.into()].into()).await };
    if !sql.is_distributed() {
        return of_all.await;
    }
    if let Ok(Ok(found)) = tokio::time::timeout(PATIENCE, of_all).await {
        return Ok(found);
    }
    // This way connects anew to each worker, so it is not the usual one.
    let of_shard = format!("({})", select("%s", &now.to_string()));
    let select = format!(
        "WITH worker AS (SELECT nodename, nodeport, \
         string_agg(format($1, shard_name(logicalrelid, shardid)), ' UNION ALL ') AS due FROM pg_dist_shard \
         JOIN pg_dist_shard_placement USING (shardid) WHERE logicalrelid = '{table}'::regclass GROUP BY 1, 2) \
         SELECT {columns} FROM (SELECT array_agg(nodename) AS hosts, array_agg(nodeport) AS ports, \
         array_agg('SELECT json_agg(due) FROM (' || due || ') due') AS commands FROM worker) asked, \
         master_run_on_worker(hosts, ports, commands, true), \
         json_populate_recordset(NULL::{table}, CASE WHEN success THEN nullif(result, '')::json END) {first}"
    );
    let transaction =
        sql.begin_with(&format!("SET LOCAL citus.node_connection_timeout = {}", PATIENCE.as_millis())).await?;
    let found = query::all(&transaction, &select, [of_shard.into()]).await?;
    transaction.commit().await?;
    Ok(found)
}
