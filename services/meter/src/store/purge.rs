//! Removes the rows of deleted metrics and erased users, in steps short enough to hold up no one.

use sea_orm::{ConnectionTrait, DbBackend};
use snug_runtime::Result;
use snug_runtime::sql::Sql;
use snug_runtime::time::Micros;

use super::locks::{self, LockKey};
use super::planning;
use super::query::{self, Number, Parameters};
use super::tables::{OF_ACCOUNTS, balances, billed, indexed_by_user, metrics, purges};
use crate::values::metric::Metric;
use crate::values::names::{AccountId, MetricId, UserId, Whose};

const ROWS_AT_ONCE: u64 = 5000;

/// Takes one step, and returns whether there was one to take.
pub async fn deleted_metric(sql: &Sql, now: Micros) -> Result<bool> {
    let Some(metric) = purges::due(sql.reader(), now).await? else { return Ok(false) };
    if remove_some(sql.writer(), metric, &Whose::Everyone).await? {
        billed::purge(sql.writer(), metric).await?;
        purges::remove(sql.writer(), metric).await?;
    }
    Ok(true)
}

/// Those that have any row, under deleted metrics too.
pub async fn accounts_of(sql: &Sql, user: &UserId) -> Result<Vec<AccountId>> {
    // The limit makes each a probe of an index, where `EXISTS` could become one scan of the whole table.
    let any = |table| {
        let indexed = indexed_by_user(table);
        format!("(SELECT 1 FROM {table} WHERE metric_id = known.id AND user_id = $1 {indexed} LIMIT 1) = 1")
    };
    let known = format!("SELECT id FROM {} UNION SELECT metric_id FROM {}", metrics::TABLE, purges::TABLE);
    let select = format!("SELECT known.id FROM ({known}) known WHERE {}", OF_ACCOUNTS.map(any).join(" OR "));
    let found = query::all(sql.reader(), &select, [user.as_ref().into()]).await?;
    Ok(found.into_iter().map(|Number { number }| AccountId { metric: MetricId(number), user: user.clone() }).collect())
}

pub enum Erased {
    Partly,
    /// One transaction left every table without the account, so nothing that arrived meanwhile is half there.
    Wholly,
}

/// Takes one step, under the account's lock. `metric` is `None` if it has been deleted.
pub async fn account(sql: &Sql, account: &AccountId, metric: Option<&Metric>) -> Result<Erased> {
    let guarded = metric.map_or(LockKey::alone(account), |metric| LockKey::of(metric, &account.user));
    let transaction = sql.begin_with(planning::BY_INDEX).await?;
    locks::take(&transaction, [guarded.lock()].into()).await?;
    planning::afresh(&transaction).await?;
    let nested = metric.is_some_and(|metric| metric.definition.nested);
    let finished =
        remove_some(&transaction, account.metric, &Whose::User(account.user.clone()).with_members(nested)).await?;
    for user in std::iter::successors(account.user.parent().filter(|_| nested), UserId::parent) {
        balances::make_stale(&transaction, &AccountId { metric: account.metric, user }, &account.user).await?;
    }
    transaction.commit().await?;
    Ok(if finished { Erased::Wholly } else { Erased::Partly })
}

/// Returns whether none is left.
async fn remove_some(on: &impl ConnectionTrait, metric: MetricId, whose: &Whose) -> Result<bool> {
    let mut parameters = Parameters::from([metric.0.into()]);
    let only = parameters.only(whose);
    for table in OF_ACCOUNTS {
        let from = format!("FROM {table} WHERE metric_id = $1 {only} {} LIMIT {ROWS_AT_ONCE}", indexed_by_user(table));
        let some = match on.get_database_backend() {
            // As an array, PostgreSQL goes straight to the rows.
            DbBackend::Postgres => format!("ctid = ANY (ARRAY(SELECT ctid {from}))"),
            _ => format!("rowid IN (SELECT rowid {from})"),
        };
        if query::execute(on, &format!("DELETE FROM {table} WHERE {some}"), parameters.clone()).await? == ROWS_AT_ONCE {
            return Ok(false);
        }
    }
    Ok(true)
}
