//! The statements. A row is never changed or removed.

use sea_orm::ConnectionTrait;
use serde::{Deserialize, Serialize};
use snug_api::Result;
use snug_base::time::Micros;
use snug_sql::Sql;

use crate::store::bulk;
use crate::store::pages::{self, Seek};
use crate::store::query::{self, Parameters, Row, from_json, row, to_json};
use crate::values::calendar::{DAY, Window};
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
        let Window { start, end } = self.within;
        // None is made before its period has ended. The day allows for clocks that differ.
        let closed_since = if self.exactly { end } else { start } - DAY;
        let mut parameters = Parameters::from([start.into(), end.into(), closed_since.into()]);
        // The `+` keeps the primary key, which is in another order, from being used.
        let period = match (self.exactly, &self.whose) {
            (true, Whose::Everyone) => "+to_at = $2 AND (from_at = $1 OR for_all = 1)",
            (true, _) => "from_at = $1 AND +to_at = $2",
            (false, _) => "from_at >= $1 AND +to_at <= $2",
        };
        let index = if let Whose::Everyone = self.whose { "for_all >= 0" } else { "customer >= 0" };
        let only = parameters.only(&self.whose);
        (format!("FROM {TABLE} WHERE closed_at >= $3 AND {period} {only} AND {index}"), parameters)
    }
}

pub async fn count(sql: &Sql, selection: &Selection) -> Result<i64> {
    let (rows, parameters) = selection.rows();
    pages::count(sql, &rows, parameters).await
}

/// Newest first.
pub async fn list(sql: &Sql, selection: &Selection, after: Option<Position>, limit: i64) -> Result<Vec<Statement>> {
    let (rows, mut parameters) = selection.rows();
    let ranges = match after {
        None => vec![rows],
        Some(Position { closed_at, user, currency, id }) => {
            let at = parameters.add(closed_at);
            let [user, currency, id] = [user.as_ref(), currency.name(), &id].map(|part| parameters.add(part));
            let later = match selection.whose {
                Whose::User(_) => format!("(currency, id) > ({currency}, {id})"),
                _ => format!("(user_id, currency, id) > ({user}, {currency}, {id})"),
            };
            vec![format!("{rows} AND closed_at = {at} AND {later}"), format!("{rows} AND closed_at < {at}")]
        }
    };
    let seek = Seek { ranges, order: "closed_at DESC, user_id, currency, id", limit, offset: 0, parameters };
    seek.read(sql).await?.into_iter().map(StatementRow::statement).collect()
}
