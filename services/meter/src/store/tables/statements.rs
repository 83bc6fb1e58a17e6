//! The statements. A row is never removed, and only its payment changes.

use std::ops::RangeInclusive;

use sea_orm::ExprTrait;
use serde::{Deserialize, Serialize};
use snug_api::Result;
use snug_api::zone::{self, END_OF_TIME};
use snug_base::time::Micros;
use snug_sql::{Scan, Sql};

use super::keys::{ByUser, OF_USER};
use crate::store::bulk::{self, Found};
use crate::store::entity::*;
use crate::store::pages::{self, Seek};
use crate::store::query::{from_json, from_json_or_empty, row, to_json, to_json_or_empty};
use crate::values::calendar::{DAY, Window};
use crate::values::money::Currency;
use crate::values::month::Month;
use crate::values::names::{UserId, Whose};
use crate::values::statement::{ClosedBy, Payment, PaymentStatus, Statement};

entity! {
    "meter_statements" key { customer: i64, user_id: String, number: i64 }
    id: String, from_at: i64, to_at: i64, zone: String, currency: String, for_all: i64, closed_at: i64,
    /// JSON, like `payment`.
    lines: String,
    payment: String,
    package: String,
    month: i64,
}

row! {
    struct LastNumber { number: i64 }
}

impl Model {
    fn new(statement: &Statement) -> Result<Self> {
        Ok(Self {
            customer: statement.user.customer().into(),
            number: statement.number.into(),
            for_all: statement.by as i64,
            zone: statement.zone.clone(),
            payment: to_json_or_empty(&statement.payment)?,
            package: statement.package.clone().unwrap_or_default(),
            month: Month::at(statement.last_instant(), &zone::named(&statement.zone)?).number(),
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
            number: self.number as u32,
            by: self.for_all.into(),
            zone: self.zone,
            payment: from_json_or_empty(&self.payment)?,
            package: Some(self.package).filter(|id| !id.is_empty()),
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

/// The same, where its user is known.
pub async fn find_of(on: &impl Connection, user: &UserId, id: &str) -> Result<Option<Statement>> {
    Entity::find().filter(of_user(user)).filter(Column::Id.eq(id)).one(on).await?.map(Model::statement).transpose()
}

/// For each user, that of its last statement, or 0.
pub async fn last_numbers(on: &impl Connection, users: &[UserId]) -> Result<Vec<u32>> {
    let last = format!("(SELECT max(number) FROM {TABLE} stored WHERE {OF_USER} {})", bulk::routed(on, "stored"));
    let select = |given: &str| format!("SELECT coalesce({last}, 0), given.place FROM {given}");
    let mut numbers = vec![0; users.len()];
    for Found { place, row: LastNumber { number } } in
        bulk::select(on, users.iter().map(ByUser::new).collect(), select).await?
    {
        numbers[place] = number as u32;
    }
    Ok(numbers)
}

pub async fn last_currency(on: &impl Connection, user: &UserId) -> Result<Option<Currency>> {
    let last =
        Entity::find().filter(of_user(user)).order_by_desc(Column::Number).select_only().column(Column::Currency);
    Ok(last.into_tuple::<String>().one(on).await?.map(Currency::from))
}

pub async fn set_payment(on: &impl Connection, statement: &Statement, payment: &Payment) -> Result<()> {
    let row =
        Entity::update_many().filter(of_user(&statement.user)).filter(Column::Number.eq(i64::from(statement.number)));
    Ok(row.col_expr(Column::Payment, Expr::val(to_json_or_empty(payment)?)).exec(on).await.map(drop)?)
}

/// Which statements to list.
pub struct Selection {
    pub whose: Whose,
    /// Those whose periods lie within it.
    pub within: Window,
    /// Only those that closing that very period made. In a close for all, a user's can have another start.
    pub exactly: bool,
    /// Only those whose periods end in these, each in its own zone.
    pub months: Option<RangeInclusive<Month>>,
    pub payment: Option<PaymentStatus>,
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
    pub fn all_of(whose: Whose) -> Self {
        Self { whose, within: Window { start: 0, end: END_OF_TIME }, exactly: false, months: None, payment: None }
    }

    fn rows(&self) -> Select<Entity> {
        let Window { start, end } = self.within;
        // None is made before its period has ended. The day allows for clocks that differ.
        let first = self.months.as_ref().map_or(start, |months| Ord::max(months.start().start() - DAY, start));
        let closed_since = if self.exactly { end } else { first } - DAY;
        let (to_at, by) = (Expr::col(Column::ToAt), |by: ClosedBy| Column::ForAll.eq(by as i64));
        let period = match (self.exactly, &self.whose) {
            (true, Whose::Everyone) => to_at
                .eq(end)
                .and(Column::FromAt.eq(start).and(by(ClosedBy::CloseForUser)).or(by(ClosedBy::CloseForAll))),
            (true, _) => to_at.eq(end).and(Column::FromAt.eq(start)),
            (false, _) => to_at.lte(end).and(Column::FromAt.gte(start)),
        };
        let index = if let Whose::Everyone = self.whose { "for_all >= 0" } else { "customer >= 0" };
        let rows = Entity::find().filter(only(&self.whose)).filter(in_index(index));
        let months = self.months.as_ref().map(|it| Column::Month.between(it.start().number(), it.end().number()));
        let more = Condition::all().add_option(months).add_option(self.payment.map(has_payment));
        rows.filter(Column::ClosedAt.gte(closed_since)).filter(period).filter(more)
    }
}

fn has_payment(status: PaymentStatus) -> Expr {
    let stored = Column::Payment.starts_with(format!(r#"{{"status":{},"#, serde_json::json!(status)));
    if status == PaymentStatus::Open { stored.or(Column::Payment.eq("")) } else { stored }
}

/// In no order, and as they were at one moment.
pub async fn each(
    scan: &mut Scan,
    selection: &Selection,
    mut visit: impl FnMut(Month, Statement) -> Result<()>,
) -> Result<()> {
    pages::each(scan, selection.rows().into_query(), |row: Model| visit(Month::numbered(row.month)?, row.statement()?))
        .await
}

/// A page at a time, for a call that must not fail for want of a scan.
pub async fn visit(sql: &Sql, selection: &Selection, mut visit: impl FnMut(Statement)) -> Result<()> {
    const AT_ONCE: usize = 1000;
    let mut after = None;
    loop {
        let page = list(sql, selection, after, AT_ONCE as i64).await?;
        after = page.get(AT_ONCE - 1).map(Position::from);
        page.into_iter().for_each(&mut visit);
        if after.is_none() {
            return Ok(());
        }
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
