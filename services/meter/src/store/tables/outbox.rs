//! Webhook messages that are still to be delivered. Each is written in its alarm's or statement's own transaction.

use sea_orm::DatabaseTransaction;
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

const TABLE: &str = "meter_outbox";

/// They write the bodies of messages.
#[derive(Clone, Copy)]
pub struct Announcers {
    pub alarm: fn(&Metric, &Alarm) -> Result<String>,
    pub statement: fn(&Statement) -> Result<String>,
}

row! {
    pub struct Message { id: String, body: String, created_at: i64, attempts: i64, due_at: i64 }
}

impl Message {
    fn new(id: &str, body: String, now: Micros) -> Self {
        Self { id: id.to_owned(), body, created_at: now, attempts: 0, due_at: now }
    }
}

pub async fn save_alarms(
    transaction: &DatabaseTransaction,
    raised: &[Raised<'_>],
    announcers: Announcers,
) -> Result<()> {
    let message = |Raised { metric, alarm, .. }: &Raised<'_>| {
        Ok(Message::new(&alarm.id, (announcers.alarm)(metric, alarm)?, alarm.triggered_at))
    };
    let messages = raised.iter().filter(|raised| !raised.quiet).map(message).collect::<Result<_>>()?;
    bulk::insert(transaction, TABLE, messages, "").await
}

pub async fn save_statements(
    transaction: &DatabaseTransaction,
    made: &[Statement],
    announcers: Announcers,
) -> Result<()> {
    let message = |made: &Statement| Ok(Message::new(&made.id, (announcers.statement)(made)?, made.closed_at));
    bulk::insert(transaction, TABLE, made.iter().map(message).collect::<Result<_>>()?, "").await
}

/// Takes some messages that are due. No other replica gets them before `until`.
pub async fn claim(sql: &Sql, now: Micros, until: Micros, limit: usize) -> Result<Vec<Message>> {
    let due = format!("FROM {TABLE} WHERE due_at <= $1 ORDER BY due_at LIMIT $2");
    // Reading first keeps an idle poll off SQLite's one writer.
    if query::count(sql.reader(), &format!("WHERE EXISTS (SELECT 1 {due})"), [now.into(), 1_i64.into()]).await? == 0 {
        return Ok(Vec::new());
    }
    let claim = format!(
        "UPDATE {TABLE} SET due_at = $3, attempts = attempts + 1 WHERE due_at <= $1 AND id IN (SELECT id {due}) RETURNING {}",
        Message::columns()
    );
    query::all(sql.writer(), &claim, [now.into(), (limit as i64).into(), until.into()]).await
}

/// What became of an attempt to deliver a message.
pub struct Attempt {
    pub id: String,
    /// `None` if the message is finished with.
    pub next: Option<Micros>,
}

row! {
    struct Finished { id: String }
}

row! {
    struct Postponed { id: String, due_at: i64 }
}

pub async fn note(sql: &Sql, attempts: &[Attempt]) -> Result<()> {
    let mut finished = Vec::new();
    let mut postponed = Vec::new();
    for Attempt { id, next } in attempts {
        match *next {
            Some(due_at) => postponed.push(Postponed { id: id.clone(), due_at }),
            None => finished.push(Finished { id: id.clone() }),
        }
    }
    let delete = |given: &str| format!("DELETE FROM {TABLE} WHERE id IN (SELECT id FROM {given})");
    bulk::run(sql.writer(), finished, delete).await?;
    let update =
        |given: &str| format!("UPDATE {TABLE} AS t SET due_at = given.due_at FROM {given} WHERE t.id = given.id");
    bulk::run(sql.writer(), postponed, update).await.map(drop)
}

pub async fn count(sql: &Sql) -> Result<i64> {
    query::count(sql.reader(), &format!("FROM {TABLE}"), []).await
}

/// Removes a user's alarms. They are found by their text, since a message can outlive its alarm.
pub async fn erase(sql: &Sql, user: &UserId) -> Result<()> {
    remove_holding(sql, format!(r#""scope":{}"#, to_json(&Alarm::scope(user))?)).await
}

/// The same, for those below it under a metric that is nested.
pub async fn erase_below(sql: &Sql, metric: &Metric, user: &UserId) -> Result<()> {
    let scope = to_json(&format!("{}/", Alarm::scope(user)))?;
    remove_holding(sql, format!(r#""metric":"{}","scope":{}"#, metric.name, scope.trim_end_matches('"'))).await
}

async fn remove_holding(sql: &Sql, text: String) -> Result<()> {
    let find = if sql.is_postgres() { "strpos" } else { "instr" };
    let delete = format!("DELETE FROM {TABLE} WHERE {find}(body, $1) > 0");
    query::execute(sql.writer(), &delete, [text.into()]).await.map(drop)
}
