//! Reads whose work grows with the data. Each needs a permit, and one whose caller has left is cancelled in the database.

mod session;

use sea_orm::{QueryResult, Value};
use snug_api::Result;
use snug_queue::{CallerId, FairPermit, FairSemaphore};

use self::session::Session;
use super::Sql;

pub struct Scans {
    sql: Sql,
    permits: FairSemaphore,
}

impl Scans {
    pub fn new(sql: &Sql) -> Self {
        // Most of the pool stays for short statements.
        let count = (sql.pool_size as usize / 4).clamp(2, 4);
        Self { sql: sql.clone(), permits: FairSemaphore::new("reports", count - 1).out_of(count) }
    }

    /// Waits a moment for a permit. No one caller can have them all.
    pub async fn begin(&self) -> Result<Scan> {
        let permit = self.permits.acquire(CallerId::current()).await?;
        let session = Session::open(&self.sql).await?;
        Ok(Scan { sql: self.sql.clone(), held: Some(Held { session, permit }) })
    }
}

/// A connection for long reads. On PostgreSQL they all see one moment.
pub struct Scan {
    sql: Sql,
    /// Only `drop` takes it.
    held: Option<Held>,
}

struct Held {
    session: Session,
    permit: FairPermit,
}

impl Scan {
    pub fn is_postgres(&self) -> bool {
        self.sql.is_postgres()
    }

    pub fn is_distributed(&self) -> bool {
        self.sql.is_distributed()
    }

    /// Visits a result row by row, so that its size does not matter. Each parameter is an `i64` or a text.
    pub async fn each(
        &mut self,
        select: String,
        parameters: Vec<Value>,
        visit: impl FnMut(QueryResult) -> Result<()>,
    ) -> Result<()> {
        self.held.as_mut().expect("not yet dropped").session.each(select, parameters, visit).await
    }
}

impl Drop for Scan {
    fn drop(&mut self) {
        let Some(Held { session, permit }) = self.held.take() else { return };
        let sql = self.sql.clone();
        // The permit lasts until the database has stopped working.
        tokio::spawn(async move {
            let _ = session.close(&sql).await;
            drop(permit);
        });
    }
}
