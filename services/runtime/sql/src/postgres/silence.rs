//! Decides when a connection that does not answer gives up its place in the pool.
//!
//! A backend that waits does not notice its client leave, so one that is replaced too soon is one more than the pool's
//! size. The server ends any statement in time, except a commit, which can wait for a synchronous standby for ever.
//! Nor may that be cancelled, since it would then be committed on the primary alone.

use std::time::Duration;

use sea_orm::sqlx::postgres::PgConnectOptions;
use sea_orm::sqlx::{self, ConnectOptions, Connection, PgConnection, PgPool, Row};
use snug_telemetry::LogLimiter;
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use crate::limits::{ACQUIRE_TIMEOUT, CONNECT_TIMEOUT, STATEMENT_TIMEOUT};

const INQUIRY_INTERVAL: Duration = Duration::from_secs(1);
/// A pooler hides which backend is whose, so any of this role's counts.
const HAS_STALLED_COMMIT: &str = "SELECT EXISTS (SELECT FROM pg_stat_activity WHERE usename = session_user \
    AND state = 'active' AND query = 'COMMIT' AND query_start < now() - interval '2 seconds')";

/// Each connection that has been silent for too long listens here, and gives up when it is told to.
#[derive(Clone, Default)]
pub struct Silent(watch::Sender<()>);

impl Silent {
    /// Waits for a connection to finish whatever its last user left. Returns whether it can be used again.
    pub async fn answers(self, connection: &mut PgConnection) -> bool {
        let given_up = async {
            sleep(STATEMENT_TIMEOUT + ACQUIRE_TIMEOUT).await;
            self.0.subscribe().changed().await
        };
        tokio::select! {
            biased;
            ping = connection.ping() => ping.is_ok(),
            _ = given_up => false,
        }
    }

    /// While the server cannot be asked, a new connection would be of no use either.
    pub async fn inquire(self, pool: PgPool) {
        let log = LogLimiter::default();
        loop {
            sleep(INQUIRY_INTERVAL).await;
            if self.0.receiver_count() == 0 {
                continue;
            }
            match timeout(CONNECT_TIMEOUT, has_stalled_commit(&pool.connect_options())).await {
                Ok(Ok(false)) => self.0.send_replace(()),
                Ok(Ok(true)) if log.is_due() => {
                    tracing::warn!("PostgreSQL is not finishing commits; it may be waiting for a synchronous standby");
                }
                _ => {}
            }
        }
    }
}

/// On a connection of its own, since all of the pool's may be silent.
async fn has_stalled_commit(server: &PgConnectOptions) -> sqlx::Result<bool> {
    let mut connection = server.connect().await?;
    let row = sqlx::raw_sql(HAS_STALLED_COMMIT).fetch_one(&mut connection).await?;
    connection.close().await?;
    row.try_get(0)
}
