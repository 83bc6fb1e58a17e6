//! The periods that are closed.

use sea_orm::ConnectionTrait;
use snug_runtime::Result;

use crate::billing::{ClosedForAll, ClosedPeriods};
use crate::store::bulk;
use crate::store::query::{self, Parameters, Row, row};
use crate::values::calendar::Window;
use crate::values::names::{UserId, Whose};

pub const TABLE: &str = "meter_closures";

row! {
    struct ClosedPeriodRow {
        /// Empty for all users.
        user_id: String,
        from_at: i64,
        to_at: i64,
        resume_at: String,
        finished: i64,
    }
}

row! {
    struct Closer { user_id: String }
}

/// Those for all users, and those users' own.
pub async fn read(on: &impl ConnectionTrait, whose: &Whose) -> Result<ClosedPeriods> {
    let mut parameters = Parameters::default();
    let select = format!(
        "SELECT {} FROM {TABLE} WHERE user_id <> '' {} ORDER BY 1, 2",
        ClosedPeriodRow::columns(),
        parameters.only(whose)
    );
    let mut closures = ClosedPeriods { for_all: for_all(on).await?, ..ClosedPeriods::default() };
    for ClosedPeriodRow { user_id, from_at, to_at, .. } in query::all(on, &select, parameters).await? {
        closures.own.entry(user_id).or_default().push(Window { start: from_at, end: to_at });
    }
    Ok(closures)
}

pub async fn for_all(on: &impl ConnectionTrait) -> Result<Vec<ClosedForAll>> {
    let select = format!("SELECT {} FROM {TABLE} WHERE user_id = '' ORDER BY from_at", ClosedPeriodRow::columns());
    let closure = |ClosedPeriodRow { from_at, to_at, resume_at, finished, .. }| ClosedForAll {
        period: Window { start: from_at, end: to_at },
        resume_at: (finished == 0).then_some(resume_at),
    };
    Ok(query::all(on, &select, []).await?.into_iter().map(closure).collect())
}

pub async fn save_own(on: &impl ConnectionTrait, user: &UserId, period: Window) -> Result<()> {
    save(on, user.to_string(), ClosedForAll { period, resume_at: None }).await
}

pub async fn save_for_all(on: &impl ConnectionTrait, closure: ClosedForAll) -> Result<()> {
    save(on, String::new(), closure).await
}

async fn save(
    on: &impl ConnectionTrait,
    user_id: String,
    ClosedForAll { period, resume_at }: ClosedForAll,
) -> Result<()> {
    let finished = resume_at.is_none().into();
    let row = ClosedPeriodRow {
        user_id,
        from_at: period.start,
        to_at: period.end,
        resume_at: resume_at.unwrap_or_default(),
        finished,
    };
    let conflict =
        "ON CONFLICT (user_id, from_at) DO UPDATE SET resume_at = excluded.resume_at, finished = excluded.finished";
    bulk::insert(on, TABLE, vec![row], conflict).await
}

/// The first of the users who have another period in the way of this one.
pub async fn in_the_way(on: &impl ConnectionTrait, period: Window, limit: i64) -> Result<Vec<String>> {
    let select = format!(
        "SELECT DISTINCT user_id FROM {TABLE} WHERE user_id <> '' AND from_at < $2 AND to_at > $1 \
         AND (from_at <> $1 OR to_at <> $2) ORDER BY 1 LIMIT $3"
    );
    let found = query::all(on, &select, [period.start.into(), period.end.into(), limit.into()]).await?;
    Ok(found.into_iter().map(|Closer { user_id }| user_id).collect())
}
