//! A pool of connections to PostgreSQL that never exceeds its size, and that finds the primary again after a failover.

mod address;
mod parameters;
mod silence;
mod tls;

use std::time::Duration;

use anyhow::{Context, anyhow};
use futures_util::FutureExt;
use sea_orm::sqlx::postgres::{PgConnectOptions, PgPoolOptions, PgSslMode};
use sea_orm::sqlx::{self, ConnectOptions, Connection, PgConnection, PgPool, Row};
use snug_base::{Settings, Tasks};
use tokio::time::timeout;

use self::silence::Silent;
use super::limits::{ACQUIRE_TIMEOUT, CONNECT_TIMEOUT, at_start_up};

/// A backend's caches only grow.
const LIFE: Duration = Duration::from_secs(30 * 60);
/// While no server takes writes, a connection still serves reads for this long before it is replaced.
const READ_ONLY_LIFE: Duration = Duration::from_secs(1);
const SEARCH_INTERVAL: Duration = Duration::from_secs(1);

pub struct Opened {
    pub pool: PgPool,
    /// For a person. It holds no password.
    pub place: String,
}

pub async fn open(url: &str, connections: u32, settings: &Settings, tasks: &Tasks) -> anyhow::Result<Opened> {
    let servers = address::servers(url, settings)?;
    let hosts: Vec<_> = servers.iter().map(|server| format!("{}:{}", server.get_host(), server.get_port())).collect();
    let place = format!("PostgreSQL at {}", hosts.join(", "));
    let is_checked = servers.iter().any(|it| matches!(it.get_ssl_mode(), PgSslMode::VerifyCa | PgSslMode::VerifyFull));
    let how = if is_checked { " with TLS and a checked certificate (see sslmode in docs/postgresql.md)" } else { "" };
    let primary = at_start_up(|| find_primary(&servers)).await;
    let primary = primary.with_context(|| format!("cannot connect to {place}{how}"))?;
    let silent = Silent::default();
    let pool = pool_options(connections, silent.clone()).connect_lazy_with(primary.clone());
    tasks.spawn_until_stopped(silent.inquire(pool.clone()));
    if servers.len() > 1 {
        tasks.spawn_until_stopped(follow_primary(pool.clone(), servers));
    }
    Ok(Opened { pool, place })
}

fn pool_options(connections: u32, silent: Silent) -> PgPoolOptions {
    // sqlx would end an old connection's life as it is released, while its backend may still be busy.
    let options = PgPoolOptions::new().max_connections(connections).acquire_timeout(ACQUIRE_TIMEOUT).max_lifetime(None);
    // A server that has been demoted still answers a ping.
    let options = options.test_before_acquire(false).before_acquire(|connection, about| {
        Box::pin(async move { Ok(about.age < if takes_writes(connection).await? { LIFE } else { READ_ONLY_LIFE }) })
    });
    options.after_release(move |connection, _| Box::pin(silent.clone().answers(connection).map(Ok)))
}

async fn takes_writes(connection: &mut PgConnection) -> sqlx::Result<bool> {
    let row = sqlx::raw_sql("SHOW transaction_read_only").fetch_one(connection).await?;
    Ok(row.try_get::<&str, _>(0)? == "off")
}

/// The first that takes writes, or else why the last does not.
async fn find_primary(servers: &[PgConnectOptions]) -> anyhow::Result<&PgConnectOptions> {
    let mut failure = anyhow!("the URL names no host");
    for server in servers {
        let probe = async {
            let mut connection = server.connect().await?;
            let writable = takes_writes(&mut connection).await?;
            connection.close().await.map(|()| writable)
        };
        failure = match timeout(CONNECT_TIMEOUT, probe).await {
            Ok(Ok(true)) => return Ok(server),
            Ok(Ok(false)) => anyhow!("it is read-only"),
            Ok(Err(error)) => error.into(),
            Err(_) => anyhow!("it does not answer"),
        };
    }
    Err(failure)
}

async fn follow_primary(pool: PgPool, servers: Vec<PgConnectOptions>) {
    loop {
        tokio::time::sleep(SEARCH_INTERVAL).await;
        let probe = async { takes_writes(&mut *pool.acquire().await?).await };
        if !matches!(timeout(CONNECT_TIMEOUT, probe).await, Ok(Ok(true)))
            && let Ok(primary) = find_primary(&servers).await
        {
            pool.set_connect_options(primary.clone());
        }
    }
}
