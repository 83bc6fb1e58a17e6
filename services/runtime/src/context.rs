//! What the services in one process share.

use std::sync::Arc;

use anyhow::Result;

use crate::auth::{Jwts, SecretSource, Verifier};
use crate::keys::Keyring;
use crate::redis::Redis;
use crate::sql::Sql;
use crate::time::Clock;
use crate::{DataDir, Settings, Tasks};

/// The stores, the token verifier and the clock. The gateway needs none of these.
pub struct Context {
    pub settings: Arc<Settings>,
    pub data_dir: DataDir,
    pub verifier: Arc<Verifier>,
    pub keys: Arc<Keyring>,
    pub sql: Sql,
    pub redis: Option<Redis>,
    pub clock: Clock,
    pub tasks: Tasks,
}

impl Context {
    pub async fn open(settings: Arc<Settings>, secret: SecretSource, clock: Clock, tasks: Tasks) -> Result<Self> {
        let data_dir = DataDir::new(&settings)?;
        let jwts = Jwts::new(&settings, secret, &tasks)?;
        let redis = Redis::open(&settings, &tasks).await?;
        let sql = Sql::open(&settings, &data_dir, &tasks).await?;
        let clock = sql.shared_clock(clock, &tasks).await?;
        let keys = Keyring::open(&sql, &clock, &tasks).await?;
        jwts.wait_for_keys().await;
        let verifier = Arc::new(Verifier::new(jwts, keys.clone()));
        Ok(Self { settings, data_dir, verifier, keys, sql, redis, clock, tasks })
    }
}
