//! Tells the database's outages from Snug's own faults.

use sea_orm::sqlx::error::DatabaseError;
use sea_orm::sqlx::sqlite::SqliteError;
use sea_orm::{DbErr, RuntimeErr, sqlx};
use snug_telemetry::{Store, store_failed};

use crate::Error;

impl From<DbErr> for Error {
    fn from(error: DbErr) -> Self {
        if !is_outage(&error) {
            return Self::internal(error);
        }
        store_failed(Store::Sql, &error);
        Self::unavailable("the database is unavailable; try again shortly")
    }
}

/// For a call that went past sea-orm.
pub fn failed(error: sqlx::Error) -> DbErr {
    DbErr::Query(RuntimeErr::SqlxError(error.into()))
}

fn cause(error: &DbErr) -> Option<&sqlx::Error> {
    match error {
        DbErr::Exec(RuntimeErr::SqlxError(cause)) | DbErr::Query(RuntimeErr::SqlxError(cause)) => Some(cause),
        _ => None,
    }
}

/// The SQLSTATEs are `lock_not_available` and `deadlock_detected`. SQLite's codes are `BUSY` and `BUSY_RECOVERY`.
pub fn is_lock_busy(error: &DbErr) -> bool {
    let code = cause(error).and_then(|cause| cause.as_database_error()?.code());
    code.is_some_and(|code| ["55P03", "40P01", "5", "261"].contains(&&*code))
}

/// Whether the same statement could work later.
fn is_outage(error: &DbErr) -> bool {
    match cause(error) {
        Some(sqlx::Error::Database(refusal)) => !blames_the_statement(&**refusal),
        Some(sqlx::Error::ColumnDecode { .. } | sqlx::Error::Decode(_) | sqlx::Error::Encode(_)) => false,
        Some(_) => true,
        None => matches!(error, DbErr::ConnectionAcquire(_) | DbErr::Conn(_)),
    }
}

fn blames_the_statement(refusal: &dyn DatabaseError) -> bool {
    let code = refusal.code().unwrap_or_default();
    if refusal.try_downcast_ref::<SqliteError>().is_some() {
        // The low byte is the primary code: ERROR, TOOBIG, CONSTRAINT, MISMATCH or RANGE.
        return code.parse::<u32>().is_ok_and(|code| [1, 18, 19, 20, 25].contains(&(code & 0xff)));
    }
    // The classes of bad data, broken constraints and bad SQL.
    ["22", "23", "42"].iter().any(|class| code.starts_with(class))
}

#[cfg(test)]
#[tokio::test]
async fn on_sqlite_a_broken_constraint_is_no_outage_but_a_full_disk_is() {
    use sea_orm::ConnectionTrait;
    let database = sea_orm::Database::connect("sqlite::memory:").await.unwrap();
    database.execute_unprepared("CREATE TABLE t (a TEXT PRIMARY KEY); PRAGMA max_page_count = 4").await.unwrap();
    let is_outage = async |statement| is_outage(&database.execute_unprepared(statement).await.unwrap_err());
    assert!(!is_outage("INSERT INTO t VALUES ('a'), ('a')").await);
    assert!(!is_outage("SELECT missing FROM t").await);
    assert!(is_outage("INSERT INTO t VALUES (zeroblob(1000000))").await);
}
