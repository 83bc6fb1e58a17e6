//! The statements. A row is never changed or removed.

use sea_orm::ExprTrait;
use serde::{Deserialize, Serialize};
use snug_api::Result;
use snug_base::time::Micros;
use snug_sql::Sql;

use crate::store::bulk;
use crate::store::entity::*;
use crate::store::pages::{self, Seek};
use crate::store::query::{from_json, to_json};
use crate::values::calendar::{DAY, Window};
use crate::values::money::Currency;
use crate::values::names::{UserId, Whose};
use crate::values::statement::Statement;

entity! {
    "meter_statements" key { customer: i64, user_id: String, to_at: i64, currency: String }
    id: String,
    from_at: i64,
    for_all: i64,
    closed_at: i64,
    /// JSON.
    lines: String,
}

impl Model {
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

pub async fn save(on: &impl Connection, statements: &[Statement]) -> Result<()> {
    bulk::insert(on, TABLE, statements.iter().map(Model::new).collect::<Result<_>>()?, "").await
}

pub async fn find(on: &impl Connection, id: &str) -> Result<Option<Statement>> {
    Entity::find().filter(Column::Id.eq(id)).one(on).await?.map(Model::statement).transpose()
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
    fn rows(&self) -> Select<Entity> {
        let Window { start, end } = self.within;
        // None is made before its period has ended. The day allows for clocks that differ.
        let closed_since = if self.exactly { end } else { start } - DAY;
        // The `+` keeps the primary key, which is in another order, from being used.
        let to_at = Expr::cust("+to_at");
        let period = match (self.exactly, &self.whose) {
            (true, Whose::Everyone) => to_at.eq(end).and(Column::FromAt.eq(start).or(Column::ForAll.eq(1_i64))),
            (true, _) => to_at.eq(end).and(Column::FromAt.eq(start)),
            (false, _) => to_at.lte(end).and(Column::FromAt.gte(start)),
        };
        let index = if let Whose::Everyone = self.whose { "for_all >= 0" } else { "customer >= 0" };
        let rows = Entity::find().filter(only(&self.whose)).filter(in_index(index));
        rows.filter(Column::ClosedAt.gte(closed_since)).filter(period)
    }
}

pub async fn count(sql: &Sql, selection: &Selection) -> Result<i64> {
    pages::count(sql, selection.rows()).await
}

/// Newest first.
pub async fn list(sql: &Sql, selection: &Selection, after: Option<Position>, limit: i64) -> Result<Vec<Statement>> {
    use Column::{ClosedAt, Currency, Id, UserId};
    let rows = selection.rows();
    let ranges = match after {
        None => vec![rows],
        Some(Position { closed_at, user, currency, id }) => {
            let later = match selection.whose {
                Whose::User(_) => follows([(Currency, currency.name()), (Id, id.as_str())]),
                _ => follows([(UserId, user.as_ref()), (Currency, currency.name()), (Id, id.as_str())]),
            };
            vec![rows.clone().filter(ClosedAt.eq(closed_at)).filter(later), rows.filter(ClosedAt.lt(closed_at))]
        }
    };
    let order = vec![(ClosedAt, Order::Desc), (UserId, Order::Asc), (Currency, Order::Asc), (Id, Order::Asc)];
    pages::read(sql, Seek { ranges, order, limit, offset: 0 }.select())
        .await?
        .into_iter()
        .map(Model::statement)
        .collect()
}
