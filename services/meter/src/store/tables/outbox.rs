//! Webhook messages that are still to be delivered. Each is written in its alarm's or statement's own transaction.

use sea_orm::{ConnectionTrait, DatabaseTransaction, DbBackend};
use snug_runtime::Result;
use snug_runtime::sql::Sql;
use snug_runtime::time::Micros;

use super::alarms::Raised;
use crate::store::bulk;
use crate::store::query::{self, Row, row, to_json};
use crate::values::alarm::Alarm;
use crate::values::metric::Metric;
use crate::values::names::UserId;
use crate::values::statement::Statement;

pub const TABLE: &str = "meter_messages";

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

/// Takes some messages that are due. No other replica gets them before `until`.
pub async fn claim(sql: &Sql, now: Micros, until: Micros, limit: usize) -> Result<Vec<Message>> {
    let due = format!("FROM {TABLE} WHERE due_at <= $1 ORDER BY due_at LIMIT $2");
    // Reading first keeps an idle poll off SQLite's one writer.
    if !query::exists(sql.reader(), &format!("FROM {TABLE} WHERE due_at <= $1"), [now.into()]).await? {
        return Ok(Vec::new());
    }
    let claim = format!(
        "UPDATE {TABLE} SET due_at = $3, attempts = attempts + 1 WHERE due_at <= $1 AND (customer, id) IN (SELECT customer, id {due}) RETURNING {}",
        Message::columns()
    );
    query::all(sql.writer(), &claim, [now.into(), (limit as i64).into(), until.into()]).await
}

/// What became of an attempt to deliver a message.
pub struct Attempt {
    pub customer: i64,
    pub id: String,
    /// `None` if the message is finished with.
    pub next: Option<Micros>,
}

row! {
    struct Finished { customer: i64, id: String }
}

row! {
    struct Postponed { customer: i64, id: String, due_at: i64 }
}

pub async fn note(sql: &Sql, attempts: &[Attempt]) -> Result<()> {
    let mut finished = Vec::new();
    let mut postponed = Vec::new();
    for &Attempt { customer, ref id, next } in attempts {
        match next {
            Some(due_at) => postponed.push(Postponed { customer, id: id.clone(), due_at }),
            None => finished.push(Finished { customer, id: id.clone() }),
        }
    }
    let is_given = bulk::equal::<Finished>();
    bulk::delete(sql.writer(), TABLE, finished, &is_given).await?;
    let update =
        |given: &str| format!("UPDATE {TABLE} AS stored SET due_at = given.due_at FROM {given} WHERE {is_given}");
    bulk::run(sql.writer(), postponed, update).await.map(drop)
}

pub async fn count(sql: &Sql) -> Result<i64> {
    query::count(sql.reader(), &format!("FROM {TABLE}"), []).await
}

/// Removes a user's alarms, and under `nested` metrics those of everyone below it. They are found by their text, since a
/// message can outlive its alarm.
pub async fn erase(transaction: &DatabaseTransaction, user: &UserId, nested: &[&Metric]) -> Result<()> {
    let below = to_json(&format!("{}/", Alarm::scope(user)))?;
    let below =
        nested.iter().map(|metric| format!(r#""metric":"{}","scope":{}"#, metric.name, below.trim_end_matches('"')));
    let texts = below.chain([format!(r#""scope":{}"#, to_json(&Alarm::scope(user))?)]);
    let keys = texts.map(|text| Holding { customer: user.customer().into(), part: text }).collect();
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
    struct Holding { customer: i64, part: String }
}
