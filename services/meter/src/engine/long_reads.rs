//! Takes turns among the reads whose work grows with the data, so that they leave the ledger most of the pool.

use std::time::Duration;

use snug_runtime::sql::Sql;
use snug_runtime::{Error, Result};
use tokio::sync::{Semaphore, SemaphorePermit};

const MAX_AT_ONCE: u32 = 4;
const PATIENCE: Duration = Duration::from_millis(1500);

pub struct LongReads(Semaphore);

impl LongReads {
    pub fn new(sql: &Sql) -> Self {
        Self(Semaphore::new(MAX_AT_ONCE.min(sql.pool_size / 4) as usize))
    }

    pub async fn turn(&self) -> Result<SemaphorePermit<'_>> {
        let turn = tokio::time::timeout(PATIENCE, self.0.acquire()).await.ok().and_then(Result::ok);
        turn.ok_or_else(|| Error::unavailable("too many reports are running; try again shortly"))
    }
}
