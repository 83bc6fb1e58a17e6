//! How long anyone waits for the database.

use std::time::{Duration, Instant};

use snug_api::{Error, Result};
use snug_telemetry::Store;

pub const ACQUIRE_TIMEOUT: Duration = Duration::from_secs(1);
/// For a connection that is not the pool's, with its one question.
pub const CONNECT_TIMEOUT: Duration = Duration::from_secs(2);
const START_PATIENCE: Duration = Duration::from_secs(5);
const START_PAUSE: Duration = Duration::from_millis(200);
/// As in [`TRANSACTION`].
pub const STATEMENT_TIMEOUT: Duration = Duration::from_secs(5);

/// What each transaction on PostgreSQL begins with. None of it outlives the transaction, so a pooler can come between.
/// - Whatever the server's default, a statement after a lock must see what the lock's last holder wrote.
/// - The server must stop work whose caller has long gone, and free the locks of a replica that has frozen.
pub const TRANSACTION: &str = "SET TRANSACTION ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '2s'; \
    SET LOCAL statement_timeout = '5s'; SET LOCAL idle_in_transaction_session_timeout = '5s'";

/// Bounds a query that has no request's deadline over it. On a connection whose server has vanished it would never end.
pub async fn in_time<T, E: Into<Error>>(query: impl Future<Output = Result<T, E>>) -> Result<T> {
    let late = |elapsed| {
        snug_telemetry::store_failed(Store::Sql, &elapsed);
        Error::unavailable("the database did not answer in time; try again shortly")
    };
    tokio::time::timeout(STATEMENT_TIMEOUT, query).await.map_err(late)?.map_err(Into::into)
}

/// Tries again for a while, since the database may be starting too, or another process setting it up.
pub async fn at_start_up<T, E, F: Future<Output = Result<T, E>>>(connect: impl Fn() -> F) -> Result<T, E> {
    let started = Instant::now();
    loop {
        match connect().await {
            Err(_) if started.elapsed() < START_PATIENCE => tokio::time::sleep(START_PAUSE).await,
            outcome => return outcome,
        }
    }
}
