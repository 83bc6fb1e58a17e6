//! Work on a plan's keys, queued with the change that calls for it.

use sea_orm::ConnectionTrait;
use snug_api::Result;
use snug_base::time::{Micros, SECOND};
use snug_bucket::{Space, Sweeps};
use snug_sql::{Change, Sql, in_time};

/// By then every replica has heard of a deletion, and writes no more keys.
const DELETE_DELAY: Micros = 3 * SECOND;
/// More than can be queued between two sweeps, unless those are minutes apart.
const MAX_ROWS: usize = 50_000;

pub enum Sweep<'a> {
    /// A bucket of the plan, or of one of its tiers, fills more slowly than it did.
    Keep {
        seconds: u32,
    },
    /// So does one of an override's subject or prefix.
    KeepSubject {
        subject: &'a str,
        seconds: u32,
    },
    Delete,
}

pub async fn queue(sql: &Sql, change: &Change, space: Space, sweep: Sweep<'_>) -> Result<()> {
    let for_plan = |keep_seconds: Option<i64>, due_at: Micros| {
        let insert = "INSERT INTO throttle_sweeps (queued_at, space, keep_seconds, due_at) VALUES ($1, $2, $3, $4)";
        sql.statement(insert, [change.at.into(), space.0.into(), keep_seconds.into(), due_at.into()])
    };
    let insert = match sweep {
        Sweep::Keep { seconds } => for_plan(Some(seconds.into()), change.at),
        Sweep::Delete => for_plan(None, change.at + DELETE_DELAY),
        Sweep::KeepSubject { subject, seconds } => sql.statement(
            "INSERT INTO throttle_subject_sweeps (queued_at, space, subject, keep_seconds) VALUES ($1, $2, $3, $4)",
            [change.at.into(), space.0.into(), subject.into(), i64::from(seconds).into()],
        ),
    };
    change.transaction.execute_raw(insert).await?;
    Ok(())
}

/// The oldest work that was due at some time.
pub struct Due {
    pub sweeps: Sweeps,
    at: Micros,
    /// Changes commit in the order of their times, so no row before this one was missed.
    last_queued_at: Micros,
}

pub async fn any_due(sql: &Sql, at: Micros) -> Result<bool> {
    Ok(read(sql, at, 1).await?.is_some())
}

pub async fn due(sql: &Sql, at: Micros) -> Result<Option<Due>> {
    read(sql, at, MAX_ROWS).await
}

async fn read(sql: &Sql, at: Micros, limit: usize) -> Result<Option<Due>> {
    let select = format!(
        "SELECT queued_at, space, subject, keep_seconds FROM throttle_subject_sweeps UNION ALL \
         SELECT queued_at, space, '*', keep_seconds FROM throttle_sweeps WHERE due_at <= $1 ORDER BY 1 LIMIT {limit}"
    );
    let mut sweeps = Sweeps::default();
    let mut last = None;
    for row in in_time(sql.reader().query_all_raw(sql.statement(select, [at.into()]))).await? {
        let (queued_at, space, subject, keep_seconds): (Micros, i64, String, Option<i64>) =
            row.try_get_many_by_index()?;
        match keep_seconds {
            Some(seconds) => sweeps.keep(Space(space), &subject, seconds as u32),
            None => sweeps.delete(Space(space)),
        }
        last = Some(queued_at);
    }
    Ok(last.map(|last_queued_at| Due { sweeps, at, last_queued_at }))
}

pub async fn forget(sql: &Sql, done: Due) -> Result<()> {
    let last = done.last_queued_at;
    for delete in [
        sql.statement("DELETE FROM throttle_subject_sweeps WHERE queued_at <= $1", [last.into()]),
        sql.statement(
            "DELETE FROM throttle_sweeps WHERE queued_at <= $1 AND due_at <= $2",
            [last.into(), done.at.into()],
        ),
    ] {
        in_time(sql.writer().execute_raw(delete)).await?;
    }
    Ok(())
}
