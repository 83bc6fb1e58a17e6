//! Webhook messages that are still to be delivered. Each is written in its alarm's own transaction.

use sea_orm::DatabaseTransaction;
use snug_runtime::Result;
use snug_runtime::sql::Sql;
use snug_runtime::time::Micros;

use super::alarms::Raised;
use crate::store::bulk;
use crate::store::query::{self, Row, row};
use crate::values::alarm::Alarm;
use crate::values::metric::Metric;

const TABLE: &str = "meter_outbox";

/// Writes the body of an alarm's message.
pub type Announce = fn(&Metric, &Alarm) -> Result<String>;

row! {
    pub struct Message { id: String, body: String, created_at: i64, attempts: i64, due_at: i64 }
}

pub async fn save(transaction: &DatabaseTransaction, raised: &[Raised<'_>], announce: Announce) -> Result<()> {
    let message = |Raised { metric, alarm }: &Raised<'_>| {
        let now = alarm.triggered_at;
        Ok(Message { id: alarm.id.clone(), body: announce(metric, alarm)?, created_at: now, attempts: 0, due_at: now })
    };
    bulk::insert(transaction, TABLE, raised.iter().map(message).collect::<Result<_>>()?, "").await
}

/// Takes some messages that are due. No other replica gets them before `until`.
pub async fn claim(sql: &Sql, now: Micros, until: Micros) -> Result<Vec<Message>> {
    let due = format!("FROM {TABLE} WHERE due_at <= $1 ORDER BY due_at LIMIT 32");
    // Reading first keeps an idle poll off SQLite's one writer.
    if query::count(sql.reader(), &format!("WHERE EXISTS (SELECT 1 {due})"), [now.into()]).await? == 0 {
        return Ok(Vec::new());
    }
    let claim = format!(
        "UPDATE {TABLE} SET due_at = $2, attempts = attempts + 1 WHERE due_at <= $1 AND id IN (SELECT id {due}) RETURNING {}",
        Message::columns()
    );
    query::all(sql.writer(), &claim, [now.into(), until.into()]).await
}

/// Sets a message's next attempt, or with `None` removes it.
pub async fn reschedule(sql: &Sql, id: &str, due_at: Option<Micros>) -> Result<()> {
    let changed = match due_at {
        Some(due_at) => {
            let update = format!("UPDATE {TABLE} SET due_at = $2 WHERE id = $1");
            query::execute(sql.writer(), &update, [id.into(), due_at.into()]).await
        }
        None => query::execute(sql.writer(), &format!("DELETE FROM {TABLE} WHERE id = $1"), [id.into()]).await,
    };
    changed.map(drop)
}
