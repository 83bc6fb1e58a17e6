//! `snug migrate`: brings the database up to date, and serves nothing.

use std::sync::Arc;

use anyhow::Result;
use snug_base::time::Clock;
use snug_base::{Settings, Tasks};
use snug_sql::Context;

/// Bring the database up to date, and on Citus distribute the meter's tables with their rows
#[derive(clap::Args)]
#[command(after_help = "\
It takes the settings of `snug serve`, which migrates by itself but moves no rows to Citus's workers.

Example:
  SNUG_DATABASE_URL=postgres://localhost/snug snug migrate")]
pub struct Migrate {}

impl Migrate {
    pub fn run(self) -> Result<()> {
        let settings = Arc::new(Settings::from_env());
        tokio::runtime::Runtime::new()?.block_on(async {
            let telemetry = snug_telemetry::init(&settings, "snug-migrate")?;
            let context = Context::open(settings, Clock::default(), Tasks::default()).await?;
            snug_keys::migrate(&context.sql).await?;
            snug_standings::migrate(&context.sql).await?;
            snug_throttle::migrate(&context.sql).await?;
            snug_platform_limiter::migrate(&context.sql).await?;
            snug_meter::migrate(&context).await?;
            tracing::info!("{} is up to date", context.sql.place);
            telemetry.flush().await;
            Ok(())
        })
    }
}
