//! Finds the rows that background work is due on. On Citus that work goes on while a worker is down, without its rows.

use std::time::Duration;

use snug_api::Result;
use snug_base::time::Micros;
use snug_sql::Sql;

use super::pages;
use super::query::{self, Row};

/// For a worker that does not answer.
const PATIENCE: Duration = Duration::from_millis(1500);

/// The first rows whose `time` has come.
pub async fn first<R: Row>(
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
