//! Each payer's closed periods, with what they have been billed. An adjustment is the difference from that.

use sea_orm::ExprTrait;
use snug_api::Result;
use snug_base::time::Micros;

use super::keys::{OF_USER, UserWithin};
use crate::store::bulk;
use crate::store::entity::*;
use crate::store::query::{from_json, to_json};
use crate::values::calendar::Window;
use crate::values::names::UserId;
use crate::values::statement::ClosedPeriod;

entity! {
    "meter_periods" key { customer: i64, user_id: String, to_at: i64 }
    from_at: i64, for_all: i64, statements: String, billed: String,
}

impl Model {
    fn new(ClosedPeriod { user, period, by, statements, billed }: &ClosedPeriod) -> Result<Self> {
        Ok(Self {
            customer: user.customer().into(),
            user_id: user.into(),
            to_at: period.end,
            from_at: period.start,
            for_all: *by as i64,
            statements: to_json(statements)?,
            billed: to_json(&Vec::from_iter(billed))?,
        })
    }

    fn period(self) -> Result<ClosedPeriod> {
        Ok(ClosedPeriod {
            user: UserId::trusted(self.user_id),
            period: Window { start: self.from_at, end: self.to_at },
            by: self.for_all.into(),
            statements: from_json(&self.statements)?,
            billed: from_json::<Vec<_>>(&self.billed)?.into_iter().collect(),
        })
    }
}

/// For each key, those that overlap its range.
pub async fn overlapping(on: &impl Connection, keys: Vec<UserWithin>) -> Result<Vec<Vec<ClosedPeriod>>> {
    let count = keys.len();
    let condition = format!("{OF_USER} AND stored.to_at > given.start_at AND stored.from_at < given.end_at");
    bulk::by_place(count, bulk::matching(on, TABLE, keys, &condition).await?, Model::period)
}

pub async fn first_ending_after(on: &impl Connection, user: &UserId, at: Micros) -> Result<Option<Window>> {
    let later = Entity::find().filter(of_user(user)).filter(Column::ToAt.gt(at)).order_by_asc(Column::ToAt);
    Ok(later.one(on).await?.map(|row| Window { start: row.from_at, end: row.to_at }))
}

pub async fn save(on: &impl Connection, periods: &[ClosedPeriod]) -> Result<()> {
    let rows = periods.iter().map(Model::new).collect::<Result<_>>()?;
    bulk::insert(on, TABLE, rows, &bulk::replacing(KEY, &["billed"])).await
}

/// They stay closed.
pub async fn forget_billing(on: &impl Connection, user: &UserId) -> Result<()> {
    let forgotten = Entity::update_many().col_expr(Column::Billed, Expr::val("[]"));
    Ok(forgotten.filter(of_user(user)).exec(on).await.map(drop)?)
}

/// The first of the users that a close for all leaves out, for a period of their own in its way.
pub async fn in_the_way(on: &impl Connection, period: Window, follows_own: bool, limit: i64) -> Result<Vec<String>> {
    // A close that was given no start takes up each user where its own period ends.
    let after = if follows_own { period.end - 1 } else { period.start };
    let rows = Entity::find()
        .filter(in_index("for_all = 0"))
        .filter(Column::ToAt.gt(after).and(Column::FromAt.lt(period.end)))
        .filter(Column::FromAt.ne(period.start).or(Column::ToAt.ne(period.end)));
    let users = rows.select_only().column(Column::UserId).distinct().order_by_asc(Column::UserId);
    Ok(users.limit(limit as u64).into_tuple().all(on).await?)
}
