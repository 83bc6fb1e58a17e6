//! Reads a page of a list from indexes that have its order, so that it costs what it holds.

use sea_orm::sea_query::{Asterisk, PostgresQueryBuilder, Query, SelectStatement, SqliteQueryBuilder, UnionType};
use snug_api::Result;
use snug_api::list::Page;
use snug_sql::{Scan, Sql, Transaction};

use super::entity::*;
use super::query::{self, Parameters, Read};

/// Without statistics PostgreSQL takes any range for a few rows, and would read and sort all of it for each page. Under
/// a generic plan it can use only the partial index whose condition a query repeats.
const BY_INDEX: &str = "SELECT set_config('enable_sort', 'off', true), set_config('enable_seqscan', 'off', true), \
    set_config('jit', 'off', true), set_config('plan_cache_mode', 'force_generic_plan', true)";

/// Citus has no generic plans. Its workers get a setting only from a `SET` that is sent alone.
const BY_INDEX_ON_CITUS: [&str; 3] =
    ["SET LOCAL citus.propagate_set_commands = local", "SET LOCAL enable_sort = off", "SET LOCAL jit = off"];

/// Where a page begins.
pub enum PageStart<Position> {
    Offset(i64),
    After(Position),
}

impl<Position> PageStart<Position> {
    pub fn offset(&self) -> i64 {
        if let Self::Offset(offset) = self { *offset } else { 0 }
    }
}

/// The query for one page.
pub struct Seek<E: EntityTrait> {
    /// Each is one stretch of an index. No row is in two.
    pub ranges: Vec<Select<E>>,
    pub order: Vec<(E::Column, Order)>,
    pub limit: i64,
    /// Only for a single range.
    pub offset: i64,
}

impl<E: EntityTrait> Seek<E> {
    pub fn numbered(range: Select<E>, order: Vec<(E::Column, Order)>, page: Page) -> Self {
        Self { ranges: vec![range], order, limit: page.size, offset: page.offset() }
    }

    pub fn select(self) -> SelectStatement {
        let Self { ranges, order, limit, offset } = self;
        let first = |mut rows: SelectStatement| rows.order_by_columns(order.clone()).limit(limit as u64).take();
        let mut ranges: Vec<_> = ranges.into_iter().map(|range| first(range.into_query())).collect();
        if let [range] = &mut ranges[..] {
            return range.offset(offset as u64).take();
        }
        assert!(offset == 0, "an offset is into one range");
        let parts =
            ranges.into_iter().map(|range| Query::select().column(Asterisk).from_subquery(range, "part").take());
        first(parts.reduce(|mut all, part| all.union(UnionType::All, part).take()).expect("a page has a range"))
    }
}

/// Its cost is that of the whole range, so a list that has cursors asks only for its first page.
pub fn counting(range: Select<impl EntityTrait>) -> SelectStatement {
    range.select_only().expr(Expr::cust("count(*)")).into_query()
}

pub async fn count(sql: &Sql, range: Select<impl EntityTrait>) -> Result<i64> {
    Ok(read(sql, counting(range)).await?.pop().unwrap_or(0))
}

pub async fn read<R: Read>(sql: &Sql, select: SelectStatement) -> Result<Vec<R>> {
    let (select, parameters) = build(&select, sql.is_postgres());
    by_index(sql, &select, parameters).await
}

pub async fn scan<R: Read>(scan: &mut Scan, select: SelectStatement) -> Result<Vec<R>> {
    let (select, parameters) = build(&select, scan.is_postgres());
    scan_by_index(scan, select, parameters).await
}

/// Visits a result of any size, in whatever way the database finds best.
pub async fn each<R: Read>(scan: &mut Scan, select: SelectStatement, visit: impl FnMut(R) -> Result<()>) -> Result<()> {
    let (select, parameters) = build(&select, scan.is_postgres());
    query::each(scan, select, parameters, visit).await
}

fn build(select: &SelectStatement, is_postgres: bool) -> (String, Parameters) {
    let (text, values) =
        if is_postgres { select.build(PostgresQueryBuilder) } else { select.build(SqliteQueryBuilder) };
    // A limit is unsigned, which a scan cannot bind.
    let signed = |value| match value {
        Value::BigUnsigned(number) => Value::BigInt(number.map(|number| number as i64)),
        other => other,
    };
    (text, Parameters(values.into_iter().map(signed).collect()))
}

/// A transaction whose statements go by index too. It may write.
pub async fn begin(sql: &Sql) -> Result<Transaction> {
    let (first, others) = settings(sql.is_distributed()).split_first().expect("there is a setting");
    let transaction = sql.begin_with(first).await?;
    for setting in others {
        transaction.execute_unprepared(setting).await?;
    }
    Ok(transaction)
}

fn settings(is_distributed: bool) -> &'static [&'static str] {
    if is_distributed { &BY_INDEX_ON_CITUS } else { &[BY_INDEX] }
}

pub async fn by_index<R: Read>(sql: &Sql, select: &str, parameters: Parameters) -> Result<Vec<R>> {
    if !sql.is_postgres() {
        return query::all(sql.reader(), select, parameters).await;
    }
    let transaction = begin(sql).await?;
    let rows = query::all(&transaction, select, parameters).await?;
    transaction.commit().await?;
    Ok(rows)
}

pub async fn scan_by_index<R: Read>(scan: &mut Scan, select: String, parameters: Parameters) -> Result<Vec<R>> {
    if scan.is_postgres() {
        for &setting in settings(scan.is_distributed()) {
            scan.each(setting.to_owned(), Vec::new(), |_| Ok(())).await?;
        }
    }
    let mut rows = Vec::new();
    let keep = |row| {
        rows.push(row);
        Ok(())
    };
    query::each(scan, select, parameters, keep).await?;
    Ok(rows)
}
