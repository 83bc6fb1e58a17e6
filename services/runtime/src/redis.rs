//! The connection to Redis or Redis Cluster. No call waits long, and a lost connection is replaced in the background.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, PoisonError, RwLock};
use std::time::Duration;

use anyhow::{Context, anyhow, bail, ensure};
use redis::aio::MultiplexedConnection;
use redis::cluster::ClusterClient;
use redis::cluster_async::ClusterConnection;
use redis::cluster_routing::{RoutingInfo, SingleNodeRoutingInfo};
use redis::io::tcp::TcpSettings;
use redis::{
    AsyncConnectionConfig, Cmd, ConnectionAddr, ConnectionInfo, ErrorKind, FromRedisValue, IntoConnectionInfo,
    RedisError, RedisResult, ServerErrorKind, TlsCertificates, Value,
};

use crate::telemetry::{self, Store};
use crate::{Error, Result, Settings, Tasks, tls};

/// Two calls in a row must fit in a request's deadline.
const CALL_TIMEOUT: Duration = Duration::from_millis(750);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(1);
const HEARTBEAT: Duration = Duration::from_millis(250);

/// Cheap to clone.
#[derive(Clone)]
pub struct Redis(Arc<Shared>);

struct Shared {
    client: Client,
    connection: RwLock<Option<Connection>>,
    /// The server has become a replica, so its name may now lead elsewhere.
    demoted: AtomicBool,
    place: String,
}

enum Client {
    Single(Box<redis::Client>),
    Cluster(Box<ClusterClient>),
}

#[derive(Clone)]
enum Connection {
    Single(MultiplexedConnection),
    Cluster(ClusterConnection),
}

/// A Lua script.
pub struct Script {
    source: &'static str,
    hash: String,
}

impl Script {
    pub fn new(source: &'static str) -> Self {
        Self { source, hash: redis::Script::new(source).get_hash().to_owned() }
    }
}

/// One primary, for commands that have no key to be routed by.
pub struct Node(Option<RoutingInfo>);

impl Redis {
    /// A server that refuses the settings stops start-up. One that is down does not, or nothing could fail open.
    pub async fn open(settings: &Settings, tasks: &Tasks) -> anyhow::Result<Option<Self>> {
        let cluster = settings.flag("SNUG_REDIS_CLUSTER", false)?;
        let Some(urls) = settings.secret("SNUG_REDIS_URL")? else {
            ensure!(!cluster, "SNUG_REDIS_CLUSTER is true, but SNUG_REDIS_URL is not set");
            return Ok(None);
        };
        let nodes: Vec<_> = urls
            .split(',')
            .map(|url| url.trim().into_connection_info())
            .collect::<RedisResult<_>>()
            .map_err(|_| anyhow!("SNUG_REDIS_URL must be redis:// or rediss:// URLs, separated by commas"))?;
        ensure!(cluster || nodes.len() == 1, "SNUG_REDIS_URL has several URLs, which needs SNUG_REDIS_CLUSTER=true");

        let place = format!("{} at {}", if cluster { "Redis Cluster" } else { "Redis" }, nodes[0].addr());
        let certificates =
            tls::private_ca(settings)?.filter(|_| matches!(nodes[0].addr(), ConnectionAddr::TcpTls { .. }));
        let certificates = certificates.map(|pem| TlsCertificates { client_tls: None, root_cert: Some(pem) });
        let client =
            if cluster { Client::cluster(nodes, certificates) } else { Client::single(&nodes[0], certificates) }
                .context("SNUG_REDIS_URL")?;
        let redis = Self(Arc::new(Shared { client, connection: RwLock::default(), demoted: false.into(), place }));
        redis.connect_first().await?;
        let watched = redis.clone();
        tasks.repeat(HEARTBEAT, move || watched.clone().keep_connected());
        Ok(Some(redis))
    }

    async fn connect_first(&self) -> anyhow::Result<()> {
        let place = self.place();
        let mode = async {
            self.reconnect().await?;
            self.send(redis::cmd("INFO").arg("cluster"), Some(RoutingInfo::SingleNode(SingleNodeRoutingInfo::Random)))
                .await
        };
        match mode.await.and_then(|info| Ok(String::from_redis_value(info)?)) {
            Ok(info) if info.contains("cluster_enabled:1") && !self.is_cluster() => {
                bail!("{place} is part of a cluster: set SNUG_REDIS_CLUSTER=true")
            }
            Err(error) if error.to_string().contains("cluster support disabled") => {
                bail!("SNUG_REDIS_CLUSTER is true, but the server is not part of a cluster")
            }
            Err(error) if error.kind() == ErrorKind::AuthenticationFailed || error.code() == Some("NOAUTH") => {
                bail!("SNUG_REDIS_URL: {place} refuses the user or password")
            }
            Err(error) => {
                tracing::warn!(%error, "SNUG_REDIS_URL: cannot reach {place} yet; trying again in the background")
            }
            Ok(_) => {}
        }
        Ok(())
    }

    /// Where the data is, for a person. It holds no password.
    pub fn place(&self) -> &str {
        &self.0.place
    }

    pub fn is_cluster(&self) -> bool {
        matches!(self.0.client, Client::Cluster(_))
    }

    pub async fn query<T: FromRedisValue>(&self, command: &Cmd) -> Result<T> {
        self.query_on(&Node(None), command).await
    }

    pub async fn query_on<T: FromRedisValue>(&self, node: &Node, command: &Cmd) -> Result<T> {
        self.convert(self.send(command, node.0.clone()).await)
    }

    /// Runs a script. `arguments` adds the number of keys, the keys and the rest.
    pub async fn eval<T: FromRedisValue>(&self, script: &Script, arguments: impl Fn(&mut Cmd)) -> Result<T> {
        let command = |name, script: &str| {
            let mut command = redis::cmd(name);
            arguments(command.arg(script));
            command
        };
        self.convert(match self.send(&command("EVALSHA", &script.hash), None).await {
            // `EVAL` teaches just the node that needs it. Loading it on all would fail while any is down.
            Err(error) if error.kind() == ErrorKind::Server(ServerErrorKind::NoScript) => {
                self.send(&command("EVAL", script.source), None).await
            }
            outcome => outcome,
        })
    }

    pub async fn primaries(&self) -> Result<Vec<Node>> {
        if !self.is_cluster() {
            return Ok(vec![Node(None)]);
        }
        // Each range is its first slot, its last, its primary, and then the replicas.
        let ranges: Vec<Vec<Value>> = self.query(redis::cmd("CLUSTER").arg("SLOTS")).await?;
        let mut addresses = std::collections::BTreeSet::new();
        for range in ranges {
            if let Some(Value::Array(primary)) = range.into_iter().nth(2) {
                let address = Value::Array(primary.into_iter().take(2).collect());
                addresses.insert(self.convert::<(String, u16)>(Ok(address))?);
            }
        }
        let route = |(host, port)| RoutingInfo::SingleNode(SingleNodeRoutingInfo::ByAddress { host, port });
        Ok(addresses.into_iter().map(|address| Node(Some(route(address)))).collect())
    }

    fn convert<T: FromRedisValue>(&self, reply: RedisResult<Value>) -> Result<T> {
        reply.and_then(|value| Ok(T::from_redis_value(value)?)).map_err(|error| {
            if error.kind() == ErrorKind::Server(ServerErrorKind::ReadOnly) {
                self.0.demoted.store(true, Ordering::Relaxed);
            }
            telemetry::store_failed(Store::Redis, &error);
            Error::unavailable("Redis is unavailable; try again shortly")
        })
    }

    async fn send(&self, command: &Cmd, route: Option<RoutingInfo>) -> RedisResult<Value> {
        let connection = self.0.connection.read().unwrap_or_else(PoisonError::into_inner).clone();
        let reply = async {
            match (connection.ok_or((ErrorKind::Io, "not connected"))?, route) {
                (Connection::Single(mut single), _) => command.query_async(&mut single).await,
                (Connection::Cluster(mut cluster), None) => command.query_async(&mut cluster).await,
                (Connection::Cluster(mut cluster), Some(route)) => cluster.route_command(command.clone(), route).await,
            }
        };
        within(CALL_TIMEOUT, reply).await?.extract_error()
    }

    /// The cluster client neither reconnects nor looks for a new primary after a timeout, so it is replaced whole.
    /// The old one serves the nodes that still answer until then.
    async fn keep_connected(self) -> Result<()> {
        if self.0.demoted.swap(false, Ordering::Relaxed) || self.send(&redis::cmd("PING"), None).await.is_err() {
            self.convert::<()>(self.reconnect().await.map(|()| Value::Nil))?;
        }
        Ok(())
    }

    async fn reconnect(&self) -> RedisResult<()> {
        let connection = within(4 * CONNECT_TIMEOUT, self.0.client.connect()).await?;
        *self.0.connection.write().unwrap_or_else(PoisonError::into_inner) = Some(connection);
        Ok(())
    }
}

async fn within<T>(limit: Duration, call: impl Future<Output = RedisResult<T>>) -> RedisResult<T> {
    tokio::time::timeout(limit, call).await.map_err(|_| RedisError::from((ErrorKind::Io, "timed out")))?
}

impl Client {
    fn single(node: &ConnectionInfo, certificates: Option<TlsCertificates>) -> RedisResult<Self> {
        let node = node.clone().set_tcp_settings(TcpSettings::default().set_nodelay(true));
        Ok(Self::Single(Box::new(match certificates {
            Some(certificates) => redis::Client::build_with_tls(node, certificates)?,
            None => redis::Client::open(node)?,
        })))
    }

    fn cluster(seeds: Vec<ConnectionInfo>, certificates: Option<TlsCertificates>) -> RedisResult<Self> {
        let builder = ClusterClient::builder(seeds)
            .tcp_settings(TcpSettings::default().set_nodelay(true))
            .connection_timeout(CONNECT_TIMEOUT)
            .response_timeout(CALL_TIMEOUT)
            .min_retry_wait(10)
            .max_retry_wait(50);
        Ok(Self::Cluster(Box::new(certificates.into_iter().fold(builder, |builder, own| builder.certs(own)).build()?)))
    }

    async fn connect(&self) -> RedisResult<Connection> {
        match self {
            Self::Single(client) => {
                let config = AsyncConnectionConfig::new().set_connection_timeout(Some(CONNECT_TIMEOUT));
                let config = config.set_response_timeout(None);
                client.get_multiplexed_async_connection_with_config(&config).await.map(Connection::Single)
            }
            Self::Cluster(client) => client.get_async_connection().await.map(Connection::Cluster),
        }
    }
}
