//! Webhook messages that are not yet delivered. Each is written in its alarm's or statement's own transaction.

use sea_orm::{ConnectionTrait, DatabaseTransaction, DbBackend};
use snug_api::Result;
use snug_base::time::Micros;
use snug_sql::Sql;

use super::alarms::Raised;
use crate::store::bulk;
use crate::store::pages;
use crate::store::query::{self, Number, Row, row, to_json};
use crate::values::alarm::Alarm;
use crate::values::metric::Metric;
use crate::values::names::UserId;
use crate::values::statement::Statement;

pub const TABLE: &str = "meter_messages";
/// When a message that is given up is due.
pub const NEVER: Micros = Micros::MAX;
const ROWS_AT_ONCE: i64 = 5000;

/// They write the bodies of messages.
#[derive(Clone, Copy)]
pub struct Announcers {
    pub alarm: fn(&Metric, &Alarm) -> Result<String>,
    pub statement: fn(&Statement) -> Result<String>,
}

row! {
    pub struct Message { customer: i64, id: String, body: String, created_at: i64, attempts: i64, due_at: i64 }
}

impl Message {
    fn new(user: &UserId, id: &str, body: String, now: Micros) -> Self {
        Self { customer: user.customer().into(), id: id.to_owned(), body, created_at: now, attempts: 0, due_at: now }
    }
}

pub async fn save_alarms(
    transaction: &DatabaseTransaction,
    raised: &[Raised<'_>],
    announcers: Announcers,
) -> Result<()> {
    let message = |Raised { metric, alarm, .. }: &Raised<'_>| {
        Ok(Message::new(&alarm.user, &alarm.id, (announcers.alarm)(metric, alarm)?, alarm.triggered_at))
    };
    let messages = raised.iter().filter(|raised| !raised.quiet).map(message).collect::<Result<_>>()?;
    bulk::insert(transaction, TABLE, messages, "").await
}

pub async fn save_statements(
    transaction: &DatabaseTransaction,
    made: &[Statement],
    announcers: Announcers,
) -> Result<()> {
    let message =
        |made: &Statement| Ok(Message::new(&made.user, &made.id, (announcers.statement)(made)?, made.closed_at));
    bulk::insert(transaction, TABLE, made.iter().map(message).collect::<Result<_>>()?, "").await
}

/// A condition for the rows that `choice` selects. As an array, PostgreSQL goes straight to them.
fn among(sql: &Sql, choice: &str) -> String {
    match sql.is_postgres() {
        true => format!("ctid = ANY (ARRAY(SELECT ctid FROM {TABLE} WHERE {choice} FOR UPDATE SKIP LOCKED))"),
        false => format!("rowid IN (SELECT rowid FROM {TABLE} WHERE {choice})"),
    }
}

/// Takes some messages that are due, unless posts are paused. No other replica gets them before `until`.
pub async fn claim(sql: &Sql, now: Micros, until: Micros, limit: usize) -> Result<Vec<Message>> {
    let due = "due_at <= $1 AND (SELECT paused_until FROM meter_webhook) <= $1";
    // Reading first keeps an idle poll off SQLite's one writer.
    let any = format!("SELECT due_at FROM {TABLE} WHERE {due} ORDER BY due_at LIMIT 1");
    if pages::by_index::<Number>(sql, &any, [now.into()].into()).await?.is_empty() {
        return Ok(Vec::new());
    }
    let chosen = among(sql, &format!("{due} ORDER BY due_at LIMIT $2"));
    let claim = format!("UPDATE {TABLE} SET due_at = $3 WHERE {chosen} RETURNING {}", Message::columns());
    let transaction = pages::begin(sql).await?;
    let claimed = query::all(&transaction, &claim, [now.into(), (limit as i64).into(), until.into()]).await?;
    transaction.commit().await?;
    Ok(claimed)
}

/// What became of a message that was claimed.
pub struct Note {
    pub customer: i64,
    pub id: String,
    /// `None` if it was delivered.
    pub retry: Option<Retry>,
    /// No replica posts anything before this.
    pub paused_until: Option<Micros>,
}

#[derive(Clone, Copy)]
pub struct Retry {
    pub due_at: Micros,
    /// Those that have failed.
    pub attempts: i64,
}

row! {
    struct Delivered { customer: i64, id: String }
}

row! {
    struct Postponed { customer: i64, id: String, due_at: i64, attempts: i64 }
}

pub async fn note(sql: &Sql, notes: &[Note]) -> Result<()> {
    let transaction = pages::begin(sql).await?;
    if let Some(until) = notes.iter().filter_map(|note| note.paused_until).max() {
        let pause = "UPDATE meter_webhook SET paused_until = $1 WHERE paused_until < $1";
        query::execute(&transaction, pause, [until.into()]).await?;
    }
    let mut delivered = Vec::new();
    let mut postponed = Vec::new();
    for &Note { customer, ref id, retry, .. } in notes {
        match retry {
            Some(Retry { due_at, attempts }) => {
                postponed.push(Postponed { customer, id: id.clone(), due_at, attempts })
            }
            None => delivered.push(Delivered { customer, id: id.clone() }),
        }
    }
    let is_given = bulk::equal::<Delivered>();
    bulk::delete(&transaction, TABLE, delivered, &is_given).await?;
    let update = |given: &str| {
        format!(
            "UPDATE {TABLE} AS stored SET due_at = given.due_at, attempts = given.attempts FROM {given} WHERE {is_given}"
        )
    };
    bulk::run(&transaction, postponed, update).await?;
    Ok(transaction.commit().await?)
}

pub async fn count_waiting(sql: &Sql) -> Result<i64> {
    pages::count(sql, &format!("FROM {TABLE} WHERE due_at < $1"), [NEVER.into()].into()).await
}

pub async fn count_given_up(sql: &Sql) -> Result<i64> {
    pages::count(sql, &format!("FROM {TABLE} WHERE due_at = $1"), [NEVER.into()].into()).await
}

/// Deletes some of those that are given up, but none of the newest `kept`. Returns how many.
pub async fn trim(sql: &Sql, kept: i64) -> Result<i64> {
    // Only what is deleted is locked, so replicas that trim together agree on where the newest end.
    let given_up = format!("FROM {TABLE} WHERE due_at = $1");
    let oldest_kept = format!("SELECT created_at, id {given_up} ORDER BY created_at DESC, id DESC LIMIT 1 OFFSET $2");
    let chosen = among(sql, &format!("due_at = $1 AND (created_at, id) < ({oldest_kept}) LIMIT {ROWS_AT_ONCE}"));
    let delete = format!("DELETE FROM {TABLE} WHERE {chosen}");
    Ok(query::execute(sql.writer(), &delete, [NEVER.into(), (kept - 1).into()]).await? as i64)
}

/// Makes new messages of those that are given up, under the same ids. Returns how many.
pub async fn resend(sql: &Sql, now: Micros) -> Result<i64> {
    let chosen = among(sql, &format!("due_at = $1 LIMIT {ROWS_AT_ONCE}"));
    let update = format!("UPDATE {TABLE} SET created_at = $2, due_at = $2, attempts = 0 WHERE {chosen}");
    let mut resent = 0;
    loop {
        match query::execute(sql.writer(), &update, [NEVER.into(), now.into()]).await? {
            0 => return Ok(resent),
            some => resent += some as i64,
        }
    }
}

/// Removes a user's alarms, and under `nested` metrics those of everyone below it. They are found by their text, since a
/// message can outlive its alarm.
pub async fn erase(transaction: &DatabaseTransaction, user: &UserId, nested: &[&Metric]) -> Result<()> {
    let below = to_json(&format!("{}/", Alarm::scope(user)))?;
    let below =
        nested.iter().map(|metric| format!(r#""metric":"{}","scope":{}"#, metric.name, below.trim_end_matches('"')));
    let texts = below.chain([format!(r#""scope":{}"#, to_json(&Alarm::scope(user))?)]);
    let keys = texts.map(|text| BodyPart { customer: user.customer().into(), part: text }).collect();
    let find = if transaction.get_database_backend() == DbBackend::Postgres { "strpos" } else { "instr" };
    bulk::delete(
        transaction,
        TABLE,
        keys,
        &format!("stored.customer = given.customer AND {find}(stored.body, given.part) > 0"),
    )
    .await
}

row! {
    struct BodyPart { customer: i64, part: String }
}
