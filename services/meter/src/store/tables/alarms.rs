//! The alarms that have been raised.

use std::collections::HashMap;

use sea_orm::ConnectionTrait;
use serde::{Deserialize, Serialize};
use snug_api::Result;
use snug_base::time::Micros;
use snug_sql::Sql;

use crate::ledger::{NewAlarm, WorkingSet};
use crate::store::bulk;
use crate::store::pages::{self, PageStart, Seek};
use crate::store::query::{Parameters, row};
use crate::values::alarm::{Alarm, Breach};
use crate::values::calendar::Window;
use crate::values::metric::Metric;
use crate::values::names::{MetricId, UserId, Whose};

pub const TABLE: &str = "meter_alarms";

row! {
    pub struct AlarmRow {
        customer: i64,
        metric_id: i64,
        user_id: String,
        id: String,
        threshold: String,
        used: String,
        level: String,
        triggered_at: i64,
        ordinal: i64,
        window_start: i64,
        window_end: i64,
    }
}

impl AlarmRow {
    fn new(Raised { metric, alarm, .. }: &Raised<'_>) -> Self {
        Self {
            customer: alarm.user.customer().into(),
            metric_id: metric.id.0,
            user_id: alarm.user.to_string(),
            id: alarm.id.clone(),
            threshold: alarm.breach.threshold.to_string(),
            used: alarm.breach.used.to_string(),
            level: alarm.breach.level.to_string(),
            triggered_at: alarm.triggered_at,
            ordinal: alarm.ordinal,
            window_start: alarm.breach.window.start,
            window_end: alarm.breach.window.end,
        }
    }

    fn alarm(self) -> Result<Alarm> {
        Ok(Alarm {
            id: self.id,
            user: UserId::trusted(self.user_id),
            breach: Breach {
                threshold: self.threshold.parse()?,
                level: self.level.parse()?,
                used: self.used.parse()?,
                window: Window { start: self.window_start, end: self.window_end },
            },
            triggered_at: self.triggered_at,
            ordinal: self.ordinal,
        })
    }
}

pub struct Raised<'a> {
    pub metric: &'a Metric,
    pub alarm: Alarm,
    pub quiet: bool,
}

/// Makes an alarm of each breach, and returns them.
pub async fn save<'a>(on: &impl ConnectionTrait, set: &'a WorkingSet) -> Result<Vec<Raised<'a>>> {
    let mut ordinals = HashMap::<_, i64>::new();
    let mut raised = Vec::new();
    for NewAlarm { account, breach, quiet } in &set.new_alarms {
        let ordinal = *ordinals.entry(account).and_modify(|ordinal| *ordinal += 1).or_default();
        let id = format!("alarm_{}", uuid::Uuid::new_v4());
        let alarm = Alarm { id, user: account.user.clone(), breach: *breach, triggered_at: set.now, ordinal };
        raised.extend(set.catalog.get(account.metric).map(|metric| Raised { metric, alarm, quiet: *quiet }));
    }
    bulk::insert(on, TABLE, raised.iter().map(AlarmRow::new).collect(), "").await?;
    Ok(raised)
}

fn rows(metric: MetricId, whose: &Whose) -> (String, Parameters) {
    let mut parameters = Parameters::from([metric.0.into()]);
    let index = if let Whose::Everyone = whose { "metric_id > 0" } else { "customer >= 0" };
    (format!("FROM {TABLE} WHERE metric_id = $1 {} AND {index}", parameters.only(whose)), parameters)
}

pub async fn count(sql: &Sql, metric: MetricId, whose: &Whose) -> Result<i64> {
    let (rows, parameters) = rows(metric, whose);
    pages::count(sql, &rows, parameters).await
}

/// An alarm's place in the list. It never changes, so no page repeats or misses one.
#[derive(Serialize, Deserialize)]
pub struct Position {
    triggered_at: Micros,
    ordinal: i64,
    user: UserId,
    id: String,
}

impl From<&Alarm> for Position {
    fn from(alarm: &Alarm) -> Self {
        Self {
            triggered_at: alarm.triggered_at,
            ordinal: alarm.ordinal,
            user: alarm.user.clone(),
            id: alarm.id.clone(),
        }
    }
}

/// Newest first.
pub async fn list(
    sql: &Sql,
    metric: MetricId,
    whose: &Whose,
    start: PageStart<Position>,
    limit: i64,
) -> Result<Vec<Alarm>> {
    let (rows, mut parameters) = rows(metric, whose);
    let ranges = match &start {
        PageStart::Offset(_) => vec![rows],
        PageStart::After(Position { triggered_at, ordinal, user, id }) => {
            let [at, ordinal] = [*triggered_at, *ordinal].map(|number| parameters.add(number));
            let [user, id] = [user.as_ref(), id].map(|text| parameters.add(text));
            let later = match whose {
                Whose::User(_) => format!("id > {id}"),
                _ => format!("(user_id, id) > ({user}, {id})"),
            };
            vec![
                format!("{rows} AND triggered_at = {at} AND ordinal = {ordinal} AND {later}"),
                format!("{rows} AND triggered_at = {at} AND ordinal < {ordinal}"),
                format!("{rows} AND triggered_at < {at}"),
            ]
        }
    };
    let seek = Seek {
        ranges,
        order: "triggered_at DESC, ordinal DESC, user_id, id",
        limit,
        offset: start.offset(),
        parameters,
    };
    seek.read(sql).await?.into_iter().map(AlarmRow::alarm).collect()
}
