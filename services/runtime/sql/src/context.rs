//! What a service is started with.

use std::sync::Arc;

use snug_base::time::Clock;
use snug_base::{DataDir, Settings, Tasks};

use crate::{Sql, audit};

/// The database, with its clock. The services in one process share it.
pub struct Context {
    pub settings: Arc<Settings>,
    pub data_dir: DataDir,
    pub sql: Sql,
    pub clock: Clock,
    pub tasks: Tasks,
}

impl Context {
    pub async fn open(settings: Arc<Settings>, clock: Clock, tasks: Tasks) -> anyhow::Result<Self> {
        let data_dir = DataDir::new(&settings)?;
        let sql = Sql::open(&settings, &data_dir, &tasks).await?;
        sql.migrate::<audit::Tables>().await?;
        let clock = sql.shared_clock(clock, &tasks).await?;
        Ok(Self { settings, data_dir, sql, clock, tasks })
    }
}
