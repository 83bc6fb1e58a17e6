//! Alarms, as a list and as the webhook's messages.

use snug_proto::meter::{self as proto, ListAlarmsRequest, ListAlarmsResponse};
use snug_runtime::auth::Principal;
use snug_runtime::list::Page;
use snug_runtime::{Error, Result};

use super::access::whose;
use crate::engine::Engine;
use crate::store::tables::alarms;
use crate::values::alarm::Alarm;
use crate::values::metric::Metric;

pub async fn list(engine: &Engine, caller: &Principal, request: ListAlarmsRequest) -> Result<ListAlarmsResponse> {
    let whose = whose(caller, request.user_id, request.all_users)?;
    let page = Page::new(request.page, request.page_size);
    let metric = engine.catalog.get(&request.metric).await?;
    let total = alarms::count(engine.sql.reader(), metric.id, &whose).await?;
    let alarms = alarms::page(engine.sql.reader(), metric.id, &whose, page).await?;
    Ok(ListAlarmsResponse {
        alarms: alarms.iter().map(|alarm| message(&metric, alarm)).collect(),
        count: alarms.len() as i64,
        total,
        page: page.number,
        page_size: page.size,
    })
}

/// The body that the webhook is sent.
pub fn announce(metric: &Metric, alarm: &Alarm) -> Result<String> {
    let time = jiff::Timestamp::from_microsecond(alarm.triggered_at).map_err(Error::internal)?;
    let data = serde_json::to_string(&message(metric, alarm)).map_err(Error::internal)?;
    Ok(format!(r#"{{"type":"meter.alarm","timestamp":"{time}","data":{data}}}"#))
}

fn message(metric: &Metric, alarm: &Alarm) -> proto::Alarm {
    proto::Alarm {
        alarm_id: alarm.id.clone(),
        metric: metric.name.clone(),
        scope: format!("user:{}", alarm.user),
        threshold: alarm.breach.threshold.to_string(),
        usage: alarm.breach.used.into(),
        limit: alarm.breach.level.into(),
        status: "triggered".into(),
        triggered_at: snug_proto::timestamp(alarm.triggered_at),
    }
}
