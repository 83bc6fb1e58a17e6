//! Background work: taking back what was left reserved, removing what was deleted, and finishing erasures.

use std::sync::Arc;
use std::time::Duration;

use snug_api::Result;
use snug_base::Tasks;
use snug_sql::in_time;

use super::erasure;
use super::running::Engine;
use crate::ledger::actions::Expire;
use crate::store::removal;
use crate::store::tables::reservations;

const EXPIRED_AT_ONCE: usize = 1000;
const TIDYING_INTERVAL: Duration = Duration::from_secs(5);

pub fn start(engine: &Arc<Engine>, tasks: &Tasks) {
    let expirer = engine.clone();
    tasks.repeat(engine.config.sweep_interval, move || expire_overdue(expirer.clone()));
    let remover = engine.clone();
    tasks.repeat(TIDYING_INTERVAL, move || remove_what_is_left(remover.clone()));
}

/// The ledger looks at each again under its lock, so replicas can all do this at once.
pub async fn expire_overdue(engine: Arc<Engine>) -> Result<()> {
    loop {
        let overdue = in_time(reservations::overdue(&engine.sql, engine.clock.now(), EXPIRED_AT_ONCE)).await?;
        if engine.ledger.run_all(overdue.into_iter().map(Expire).collect()).await?.into_iter().flatten().count()
            < EXPIRED_AT_ONCE
        {
            return Ok(());
        }
    }
}

pub async fn remove_what_is_left(engine: Arc<Engine>) -> Result<()> {
    erasure::finish_all(&engine).await?;
    while in_time(removal::purge_some(&engine.sql)).await? {}
    Ok(())
}
