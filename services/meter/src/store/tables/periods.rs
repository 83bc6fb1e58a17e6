//! Each payer's closed periods, with what they have been billed. An adjustment is the difference from that.

use sea_orm::ConnectionTrait;
use snug_api::Result;
use snug_base::time::Micros;

use super::keys::{ByUser, OF_USER, UserWithin};
use crate::store::bulk;
use crate::store::query::{self, Parameters, Row, from_json, row, to_json};
use crate::values::calendar::Window;
use crate::values::names::UserId;
use crate::values::statement::ClosedPeriod;

const TABLE: &str = "meter_periods";

row! {
    struct PeriodRow {
        customer: i64,
        user_id: String,
        to_at: i64,
        from_at: i64,
        for_all: i64,
        statements: String,
        billed: String,
    }
}

row! {
    struct Named { user_id: String }
}

impl PeriodRow {
    fn new(ClosedPeriod { user, period, for_all, statements, billed }: &ClosedPeriod) -> Result<Self> {
        Ok(Self {
            customer: user.customer().into(),
            user_id: user.into(),
            to_at: period.end,
            from_at: period.start,
            for_all: (*for_all).into(),
            statements: to_json(statements)?,
            billed: to_json(&Vec::from_iter(billed))?,
        })
    }

    fn period(self) -> Result<ClosedPeriod> {
        Ok(ClosedPeriod {
            user: UserId::trusted(self.user_id),
            period: Window { start: self.from_at, end: self.to_at },
            for_all: self.for_all != 0,
            statements: from_json(&self.statements)?,
            billed: from_json::<Vec<_>>(&self.billed)?.into_iter().collect(),
        })
    }
}

/// For each key, those that overlap its range.
pub async fn overlapping(on: &impl ConnectionTrait, keys: Vec<UserWithin>) -> Result<Vec<Vec<ClosedPeriod>>> {
    let count = keys.len();
    let condition = format!("{OF_USER} AND stored.to_at > given.start_at AND stored.from_at < given.end_at");
    bulk::by_place(count, bulk::matching(on, TABLE, keys, &condition).await?, PeriodRow::period)
}

pub async fn first_ending_after(on: &impl ConnectionTrait, user: &UserId, at: Micros) -> Result<Option<Window>> {
    let mut parameters = Parameters::of(ByUser::new(user));
    let select = format!(
        "SELECT {} FROM {TABLE} WHERE customer = $1 AND user_id = $2 AND to_at > {} ORDER BY to_at LIMIT 1",
        PeriodRow::columns(),
        parameters.add(at)
    );
    Ok(query::first(on, &select, parameters).await?.map(|row: PeriodRow| Window { start: row.from_at, end: row.to_at }))
}

pub async fn save(on: &impl ConnectionTrait, periods: &[ClosedPeriod]) -> Result<()> {
    let rows = periods.iter().map(PeriodRow::new).collect::<Result<_>>()?;
    bulk::insert(on, TABLE, rows, &bulk::replacing("customer, user_id, to_at", &["billed"])).await
}

/// They stay closed.
pub async fn forget_billing(on: &impl ConnectionTrait, user: &UserId) -> Result<()> {
    let update = format!("UPDATE {TABLE} SET billed = '[]' WHERE customer = $1 AND user_id = $2");
    query::execute(on, &update, Parameters::of(ByUser::new(user))).await.map(drop)
}

/// The first of the users that a close for all leaves out, for a period of their own in its way.
pub async fn in_the_way(
    on: &impl ConnectionTrait,
    period: Window,
    follows_own: bool,
    limit: i64,
) -> Result<Vec<String>> {
    // A close that was given no start takes up each user where its own period ends.
    let after = if follows_own { period.end - 1 } else { period.start };
    let select = format!(
        "SELECT DISTINCT user_id FROM {TABLE} WHERE for_all = 0 AND to_at > $4 AND from_at < $2 \
         AND (from_at <> $1 OR to_at <> $2) ORDER BY 1 LIMIT $3"
    );
    let found = query::all(on, &select, [period.start.into(), period.end.into(), limit.into(), after.into()]).await?;
    Ok(found.into_iter().map(|Named { user_id }| user_id).collect())
}
