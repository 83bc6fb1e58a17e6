//! Reads a page of a list from indexes that have its order, so that it costs what it holds.

use sea_orm::DatabaseTransaction;
use snug_api::Result;
use snug_api::list::Page;
use snug_sql::{Scan, Sql};

use super::query::{self, Number, Parameters, Row};

/// Without statistics PostgreSQL takes any range for a few rows, and would read and sort all of it for each page. Under
/// a generic plan it can use only the partial index whose condition a query repeats.
const BY_INDEX: &str = "SELECT set_config('enable_sort', 'off', true), set_config('enable_seqscan', 'off', true), \
    set_config('jit', 'off', true), set_config('plan_cache_mode', 'force_generic_plan', true)";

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
pub struct Seek {
    /// Each is a `FROM … WHERE …` for one stretch of an index. No row is in two.
    pub ranges: Vec<String>,
    pub order: &'static str,
    pub limit: i64,
    /// Only for a single range.
    pub offset: i64,
    pub parameters: Parameters,
}

impl Seek {
    pub fn numbered(range: String, order: &'static str, page: Page, parameters: Parameters) -> Self {
        Self { ranges: vec![range], order, limit: page.size, offset: page.offset(), parameters }
    }

    pub async fn read<R: Row>(mut self, sql: &Sql) -> Result<Vec<R>> {
        let select = self.select::<R>();
        by_index(sql, &select, self.parameters).await
    }

    pub async fn scan<R: Row>(mut self, scan: &mut Scan) -> Result<Vec<R>> {
        let select = self.select::<R>();
        scan_by_index(scan, select, self.parameters).await
    }

    fn select<R: Row>(&mut self) -> String {
        assert!(self.offset == 0 || self.ranges.len() == 1, "an offset is into one range");
        let first = format!("ORDER BY {} LIMIT {}", self.order, self.parameters.add(self.limit));
        let select = |range: &String| format!("SELECT {} {range} {first}", R::columns());
        if let [range] = &self.ranges[..] {
            return format!("{} OFFSET {}", select(range), self.parameters.add(self.offset));
        }
        let parts: Vec<_> = self.ranges.iter().map(|range| format!("SELECT * FROM ({}) part", select(range))).collect();
        format!("{} {first}", parts.join(" UNION ALL "))
    }
}

/// Its cost is that of the whole range, so a list that has cursors asks only for its first page.
pub async fn count(sql: &Sql, range: &str, parameters: Parameters) -> Result<i64> {
    let counted = by_index(sql, &format!("SELECT count(*) {range}"), parameters).await?;
    Ok(counted.first().map_or(0, |&Number { number }| number))
}

/// A transaction whose statements go by index too. It may write.
pub async fn begin(sql: &Sql) -> Result<DatabaseTransaction> {
    Ok(sql.begin_with(BY_INDEX).await?)
}

pub async fn by_index<R: Row>(sql: &Sql, select: &str, parameters: Parameters) -> Result<Vec<R>> {
    if !sql.is_postgres() {
        return query::all(sql.reader(), select, parameters).await;
    }
    let transaction = begin(sql).await?;
    let rows = query::all(&transaction, select, parameters).await?;
    transaction.commit().await?;
    Ok(rows)
}

pub async fn scan_by_index<R: Row>(scan: &mut Scan, select: String, parameters: Parameters) -> Result<Vec<R>> {
    if scan.is_postgres() {
        scan.each(BY_INDEX.to_owned(), Vec::new(), |_| Ok(())).await?;
    }
    let mut rows = Vec::new();
    let keep = |row| {
        rows.push(row);
        Ok(())
    };
    query::each(scan, select, parameters, keep).await?;
    Ok(rows)
}
