//! The alarms that have been raised.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use snug_api::Result;
use snug_base::time::Micros;
use snug_sql::Sql;

use crate::ledger::{NewAlarm, WorkingSet};
use crate::store::bulk;
use crate::store::entity::*;
use crate::store::pages::{self, PageStart, Seek};
use crate::values::alarm::{Alarm, Breach};
use crate::values::calendar::Window;
use crate::values::metric::Metric;
use crate::values::names::{MetricId, UserId, Whose};

entity! {
    "meter_alarms" key { customer: i64, metric_id: i64, user_id: String, id: String }
    threshold: String,
    used: String,
    level: String,
    triggered_at: i64,
    ordinal: i64,
    window_start: i64,
    window_end: i64,
}

impl Model {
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
pub async fn save<'a>(on: &impl Connection, set: &'a WorkingSet) -> Result<Vec<Raised<'a>>> {
    let mut ordinals = HashMap::<_, i64>::new();
    let mut raised = Vec::new();
    for NewAlarm { account, breach, quiet } in &set.new_alarms {
        let ordinal = *ordinals.entry(account).and_modify(|ordinal| *ordinal += 1).or_default();
        let id = format!("alarm_{}", uuid::Uuid::new_v4());
        let alarm = Alarm { id, user: account.user.clone(), breach: *breach, triggered_at: set.now, ordinal };
        raised.extend(set.catalog.get(account.metric).map(|metric| Raised { metric, alarm, quiet: *quiet }));
    }
    bulk::insert(on, TABLE, raised.iter().map(Model::new).collect(), "").await?;
    Ok(raised)
}

fn rows(metric: MetricId, whose: &Whose) -> Select<Entity> {
    let index = if let Whose::Everyone = whose { "metric_id > 0" } else { "customer >= 0" };
    Entity::find().filter(only(whose)).filter(Column::MetricId.eq(metric.0)).filter(in_index(index))
}

pub async fn count(sql: &Sql, metric: MetricId, whose: &Whose) -> Result<i64> {
    pages::count(sql, rows(metric, whose)).await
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
    use Column::{Id, Ordinal, TriggeredAt};
    let rows = rows(metric, whose);
    let ranges = match &start {
        PageStart::Offset(_) => vec![rows],
        PageStart::After(Position { triggered_at, ordinal, user, id }) => {
            let later = match whose {
                Whose::User(_) => Id.gt(id),
                _ => follows([(Column::UserId, user.as_ref()), (Id, id.as_str())]),
            };
            let tied = rows.clone().filter(TriggeredAt.eq(*triggered_at));
            vec![
                tied.clone().filter(Ordinal.eq(*ordinal)).filter(later),
                tied.filter(Ordinal.lt(*ordinal)),
                rows.filter(TriggeredAt.lt(*triggered_at)),
            ]
        }
    };
    let order =
        vec![(TriggeredAt, Order::Desc), (Ordinal, Order::Desc), (Column::UserId, Order::Asc), (Id, Order::Asc)];
    let seek = Seek { ranges, order, limit, offset: start.offset() };
    pages::read(sql, seek.select()).await?.into_iter().map(Model::alarm).collect()
}
