//! Webhook messages that are still to be delivered. Each is written in its alarm's own transaction.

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

const TABLE: &str = "meter_outbox";

/// Writes the body of an alarm's message.
pub type Announce = fn(&Metric, &Alarm) -> Result<String>;

row! {
    pub struct Message { id: String, body: String, created_at: i64, attempts: i64, due_at: i64 }
}

pub async fn save(transaction: &DatabaseTransaction, raised: &[Raised<'_>], announce: Announce) -> Result<()> {
    let message = |Raised { metric, alarm, .. }: &Raised<'_>| {
        let now = alarm.triggered_at;
        Ok(Message { id: alarm.id.clone(), body: announce(metric, alarm)?, created_at: now, attempts: 0, due_at: now })
    };
    let messages = raised.iter().filter(|raised| !raised.quiet).map(message).collect::<Result<_>>()?;
    bulk::insert(transaction, TABLE, messages, "").await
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

/// Removes the messages about a user. They are found by their text, since a message can outlive its alarm.
pub async fn erase(sql: &Sql, user: &UserId) -> Result<()> {
    let scope = format!(r#""scope":{}"#, to_json(&Alarm::scope(user))?);
    let find = if sql.is_postgres() { "strpos" } else { "instr" };
    let delete = format!("DELETE FROM {TABLE} WHERE {find}(body, $1) > 0");
    query::execute(sql.writer(), &delete, [scope.into()]).await.map(drop)
}
