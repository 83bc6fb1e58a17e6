//! Work on a plan's keys, queued with the change that calls for it.

use sea_orm::{ActiveModelTrait, ColumnTrait, ConnectionTrait, EntityTrait, ExprTrait, IntoActiveModel, QueryFilter};
use snug_api::Result;
use snug_base::time::{Micros, SECOND};
use snug_bucket::{Space, Sweeps};
use snug_sql::{Change, Sql, in_time};

use super::rows::{subject_sweeps, sweeps};

/// By then every replica has heard of a deletion, and writes no more keys.
const DELETE_DELAY: Micros = 3 * SECOND;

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

pub async fn queue(change: &Change, Space(space): Space, sweep: Sweep<'_>) -> Result<()> {
    let queued_at = change.at;
    let (keep_seconds, due_at) = match sweep {
        Sweep::Keep { seconds } => (Some(seconds.into()), queued_at),
        Sweep::Delete => (None, queued_at + DELETE_DELAY),
        Sweep::KeepSubject { subject, seconds } => {
            let row = subject_sweeps::Model { queued_at, space, subject: subject.into(), keep_seconds: seconds.into() };
            return Ok(row.into_active_model().insert(&change.transaction).await.map(drop)?);
        }
    };
    sweeps::Model { queued_at, space, keep_seconds, due_at }.into_active_model().insert(&change.transaction).await?;
    Ok(())
}

/// The oldest work that was due at some time.
pub struct Due {
    pub sweeps: Sweeps,
    at: Micros,
    /// Changes commit in the order of their times, so no row before this one was missed.
    last_queued_at: Micros,
}

/// One statement reads both tables, so that it sees them at one moment.
pub async fn due(sql: &Sql, at: Micros, limit: usize) -> Result<Option<Due>> {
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

pub async fn forget(sql: &Sql, Due { at, last_queued_at, .. }: Due) -> Result<()> {
    let done = subject_sweeps::Column::QueuedAt.lte(last_queued_at);
    in_time(subject_sweeps::Entity::delete_many().filter(done).exec(sql.writer())).await?;
    let done = sweeps::Column::QueuedAt.lte(last_queued_at).and(sweeps::Column::DueAt.lte(at));
    in_time(sweeps::Entity::delete_many().filter(done).exec(sql.writer())).await.map(drop)
}
