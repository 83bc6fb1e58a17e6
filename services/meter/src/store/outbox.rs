//! Webhook messages that are still to be delivered.

use sea_orm::ConnectionTrait;
use snug_runtime::Result;
use snug_runtime::time::Micros;

use super::rows::row;
use super::{Queries, columns};

pub struct Message {
    pub id: String,
    pub body: String,
    pub created_at: Micros,
    pub attempts: i64,
}

impl Queries {
    /// Takes some messages that are due. No other replica gets them before `until`.
    pub async fn claim(&self, now: Micros, until: Micros) -> Result<Vec<Message>> {
        let due = "SELECT id FROM meter_outbox WHERE due_at <= $1 ORDER BY due_at LIMIT 32";
        // Reading first keeps an idle poll off SQLite's one writer.
        if self.0.reader().query_one_raw(self.0.statement(due, row![now])).await?.is_none() {
            return Ok(Vec::new());
        }
        let claim = format!(
            "UPDATE meter_outbox SET due_at = $2, attempts = attempts + 1 WHERE due_at <= $1 AND id IN ({due}) RETURNING id, body, created_at, attempts"
        );
        let rows = self.0.writer().query_all_raw(self.0.statement(claim, row![now, until])).await?;
        rows.iter()
            .map(|row| columns(row).map(|(id, body, created_at, attempts)| Message { id, body, created_at, attempts }))
            .collect()
    }

    /// Sets a message's next attempt, or with `None` removes it.
    pub async fn reschedule(&self, id: &str, due_at: Option<Micros>) -> Result<()> {
        let statement = match due_at {
            Some(due_at) => self.0.statement("UPDATE meter_outbox SET due_at = $2 WHERE id = $1", row![id, due_at]),
            None => self.0.statement("DELETE FROM meter_outbox WHERE id = $1", row![id]),
        };
        Ok(self.0.writer().execute_raw(statement).await.map(drop)?)
    }
}
