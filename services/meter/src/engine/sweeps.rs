//! Background work: taking back what was left reserved, removing what was deleted, and summing old usage by the day.

use std::sync::Arc;
use std::time::Duration;

use snug_runtime::sql::in_time;
use snug_runtime::{Code, Result, Tasks};

use super::queue::Order;
use super::running::Engine;
use crate::ledger::actions::Expire;
use crate::store::purge;
use crate::store::tables::days;
use crate::store::tables::reservations::{self, Overdue};
use crate::values::names::{ReservationId, UserId};

const EXPIRED_AT_ONCE: usize = 1000;
const TIDYING_INTERVAL: Duration = Duration::from_secs(5);
/// Between steps that hold up the ledger.
const FILL_PAUSE: Duration = Duration::from_millis(50);

pub fn start(engine: &Arc<Engine>, tasks: &Tasks) {
    let expirer = engine.clone();
    tasks.repeat(engine.config.sweep_interval, move || expire_overdue(expirer.clone()));
    let purger = engine.clone();
    tasks.repeat(TIDYING_INTERVAL, move || purge_deleted(purger.clone()));
    let filler = engine.clone();
    tasks.repeat(TIDYING_INTERVAL, move || fill_days(filler.clone()));
}

/// The ledger looks at each again under its lock, so replicas can all do this at once.
pub async fn expire_overdue(engine: Arc<Engine>) -> Result<()> {
    loop {
        let overdue = in_time(reservations::overdue(engine.sql.reader(), engine.clock.now(), EXPIRED_AT_ONCE)).await?;
        let mut orders = Vec::new();
        for Overdue { metric_name, user_id, id } in overdue {
            let action = Expire { id: ReservationId::trusted(id), at_once: false };
            match in_time(engine.catalog.get(&metric_name)).await {
                Ok(metric) => orders.push(Order { metric, user: UserId::trusted(user_id), action }),
                Err(error) if error.code == Code::MetricNotFound => {}
                Err(error) => return Err(error),
            }
        }
        if engine.ledger.run_all(orders).await?.into_iter().flatten().count() < EXPIRED_AT_ONCE {
            return Ok(());
        }
    }
}

pub async fn purge_deleted(engine: Arc<Engine>) -> Result<()> {
    while in_time(purge::deleted_metric(&engine.sql, engine.clock.now())).await? {}
    Ok(())
}

pub async fn fill_days(engine: Arc<Engine>) -> Result<()> {
    while in_time(days::fill_some(&engine.sql)).await? {
        tokio::time::sleep(FILL_PAUSE).await;
    }
    Ok(())
}
