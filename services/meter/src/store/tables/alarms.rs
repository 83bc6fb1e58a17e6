//! The alarms that have been raised.

use sea_orm::{ConnectionTrait, DatabaseTransaction};
use snug_runtime::Result;
use snug_runtime::list::Page;
use snug_runtime::time::Micros;

use crate::ledger::Account;
use crate::store::bulk;
use crate::store::query::{self, Parameters, Row, row};
use crate::values::alarm::{Alarm, Breach};
use crate::values::metric::Metric;
use crate::values::names::{MetricId, UserId, Whose};

pub const TABLE: &str = "meter_alarms";

row! {
    struct AlarmRow {
        metric_id: i64,
        user_id: String,
        id: String,
        threshold: String,
        used: String,
        level: String,
        triggered_at: i64,
        ordinal: i64,
    }
}

impl AlarmRow {
    fn new(Raised { metric, alarm }: &Raised<'_>) -> Self {
        Self {
            metric_id: metric.id.0,
            user_id: alarm.user.to_string(),
            id: alarm.id.clone(),
            threshold: alarm.breach.threshold.to_string(),
            used: alarm.breach.used.to_string(),
            level: alarm.breach.level.to_string(),
            triggered_at: alarm.triggered_at,
            ordinal: alarm.ordinal,
        }
    }

    fn alarm(self) -> Result<Alarm> {
        Ok(Alarm {
            id: self.id,
            user: UserId::trusted(self.user_id),
            breach: Breach { threshold: self.threshold.parse()?, level: self.level.parse()?, used: self.used.parse()? },
            triggered_at: self.triggered_at,
            ordinal: self.ordinal,
        })
    }
}

pub struct Raised<'a> {
    pub metric: &'a Metric,
    pub alarm: Alarm,
}

/// Makes an alarm of each breach, and returns them.
pub async fn save<'a>(
    transaction: &DatabaseTransaction,
    accounts: &'a [Account],
    now: Micros,
) -> Result<Vec<Raised<'a>>> {
    let mut raised = Vec::new();
    for account in accounts {
        for (ordinal, &breach) in (0..).zip(&account.breaches) {
            let id = format!("alarm_{}", uuid::Uuid::new_v4());
            let alarm = Alarm { id, user: account.id.user.clone(), breach, triggered_at: now, ordinal };
            raised.push(Raised { metric: &account.metric, alarm });
        }
    }
    bulk::insert(transaction, TABLE, raised.iter().map(AlarmRow::new).collect(), "").await?;
    Ok(raised)
}

pub async fn count(on: &impl ConnectionTrait, metric: MetricId, whose: &Whose) -> Result<i64> {
    let mut parameters = Parameters::from([metric.0.into()]);
    let from = format!("FROM {TABLE} WHERE metric_id = $1 {}", parameters.only(whose));
    query::count(on, &from, parameters).await
}

/// Newest first.
pub async fn page(on: &impl ConnectionTrait, metric: MetricId, whose: &Whose, page: Page) -> Result<Vec<Alarm>> {
    let mut parameters = Parameters::from([metric.0.into(), page.size.into(), page.offset().into()]);
    let select = format!(
        "SELECT {} FROM {TABLE} WHERE metric_id = $1 {} ORDER BY triggered_at DESC, ordinal DESC, user_id LIMIT $2 OFFSET $3",
        AlarmRow::columns(),
        parameters.only(whose)
    );
    query::all(on, &select, parameters).await?.into_iter().map(AlarmRow::alarm).collect()
}
