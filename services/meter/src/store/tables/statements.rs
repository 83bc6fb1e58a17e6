//! The statements. A row is never changed or removed.

use sea_orm::ConnectionTrait;
use serde::{Deserialize, Serialize};
use snug_runtime::Result;
use snug_runtime::time::Micros;

use crate::store::bulk;
use crate::store::query::{self, Parameters, Row, from_json, row, to_json};
use crate::values::calendar::Window;
use crate::values::money::Currency;
use crate::values::names::{UserId, Whose};
use crate::values::statement::Statement;

pub const TABLE: &str = "meter_statements";

row! {
    pub struct StatementRow {
        customer: i64,
        for_all: i64,
        id: String,
        user_id: String,
        from_at: i64,
        to_at: i64,
        currency: String,
        closed_at: i64,
        /// JSON.
        lines: String,
    }
}

impl StatementRow {
    fn new(statement: &Statement) -> Result<Self> {
        Ok(Self {
            customer: statement.user.customer().into(),
            for_all: statement.for_all.into(),
            id: statement.id.clone(),
            user_id: statement.user.to_string(),
            from_at: statement.period.start,
            to_at: statement.period.end,
            currency: statement.currency.name().to_owned(),
            closed_at: statement.closed_at,
            lines: to_json(&statement.lines)?,
        })
    }

    fn statement(self) -> Result<Statement> {
        Ok(Statement {
            id: self.id,
            user: UserId::trusted(self.user_id),
            period: Window { start: self.from_at, end: self.to_at },
            currency: self.currency.into(),
            for_all: self.for_all != 0,
            closed_at: self.closed_at,
            lines: from_json(&self.lines)?,
        })
    }
}

pub async fn save(on: &impl ConnectionTrait, statements: &[Statement]) -> Result<()> {
    bulk::insert(on, TABLE, statements.iter().map(StatementRow::new).collect::<Result<_>>()?, "").await
}

pub async fn find(on: &impl ConnectionTrait, id: &str) -> Result<Option<Statement>> {
    let select = format!("SELECT {} FROM {TABLE} WHERE id = $1", StatementRow::columns());
    query::first(on, &select, [id.into()]).await?.map(StatementRow::statement).transpose()
}

/// Which statements to list.
pub struct Selection {
    pub whose: Whose,
    /// Those whose periods lie within it.
    pub within: Window,
    /// Only those that closing that very period made. In a close for all, a user's can have another start.
    pub exactly: bool,
}

/// A statement's place in the list. It never changes, so no page repeats or misses one.
#[derive(Serialize, Deserialize)]
pub struct Position {
    closed_at: Micros,
    user: UserId,
    currency: Currency,
    id: String,
}

impl From<&Statement> for Position {
    fn from(Statement { closed_at, user, currency, id, .. }: &Statement) -> Self {
        Self { closed_at: *closed_at, user: user.clone(), currency: currency.clone(), id: id.clone() }
    }
}

impl Selection {
    fn rows(&self) -> (String, Parameters) {
        let mut parameters = Parameters::from([self.within.start.into(), self.within.end.into()]);
        let period = match (self.exactly, &self.whose) {
            // None is made before its period has ended. The day allows for clocks that differ.
            (true, Whose::Everyone) => "closed_at >= $2 - 86400000000 AND to_at = $2 AND (from_at = $1 OR for_all = 1)",
            (true, _) => "from_at = $1 AND to_at = $2",
            (false, _) => "from_at >= $1 AND to_at <= $2",
        };
        (format!("FROM {TABLE} WHERE {period} {}", parameters.only(&self.whose)), parameters)
    }
}

pub async fn count(on: &impl ConnectionTrait, selection: &Selection) -> Result<i64> {
    let (rows, parameters) = selection.rows();
    query::count(on, &rows, parameters).await
}

/// Newest first.
pub async fn list(
    on: &impl ConnectionTrait,
    selection: &Selection,
    after: Option<Position>,
    limit: i64,
) -> Result<Vec<Statement>> {
    let (mut rows, mut parameters) = selection.rows();
    if let Some(Position { closed_at, user, currency, id }) = after {
        let at = parameters.add(closed_at);
        let rest = [user.as_ref(), currency.name(), &id].map(|part| parameters.add(part)).join(", ");
        rows += &format!(" AND closed_at <= {at} AND (closed_at < {at} OR (user_id, currency, id) > ({rest}))");
    }
    let order = "ORDER BY closed_at DESC, user_id, currency, id";
    let select = format!("SELECT {} {rows} {order} LIMIT {}", StatementRow::columns(), parameters.add(limit));
    query::all(on, &select, parameters).await?.into_iter().map(StatementRow::statement).collect()
}
