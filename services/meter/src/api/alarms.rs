//! Alarms, as a list and as the webhook's messages.

use snug_api::Result;
use snug_api::cursor::{self, Counted};
use snug_api::list::Page;
use snug_api::principal::Principal;
use snug_proto::meter::{self as proto, ListAlarmsRequest, ListAlarmsResponse};

use super::access::read;
use super::announcement::webhook_body;
use crate::engine::Engine;
use crate::store::pages::PageStart;
use crate::store::tables::alarms::{self, Position};
use crate::values::alarm::Alarm;
use crate::values::metric::Metric;

pub async fn list(engine: &Engine, caller: &Principal, request: ListAlarmsRequest) -> Result<ListAlarmsResponse> {
    let (metric, whose) = read(engine, caller, &request.metric, request.user_id, request.all_users).await?;
    let page = Page::new(request.page, request.page_size);
    let (total, after) = cursor::read_counted(&request.cursor)?;
    let total = match total {
        Some(total) => total,
        None => alarms::count(&engine.sql, metric.id, &whose).await?,
    };
    let start = after.map_or(PageStart::Offset(page.offset()), PageStart::After);
    let mut alarms = alarms::list(&engine.sql, metric.id, &whose, start, page.size + 1).await?;
    let next_cursor =
        cursor::next(&mut alarms, page.size, |alarm| Counted { total: Some(total), last: Position::from(alarm) })?;
    Ok(ListAlarmsResponse {
        alarms: alarms.iter().map(|alarm| message(&metric, alarm)).collect(),
        count: alarms.len() as i64,
        total,
        page: page.number,
        page_size: page.size,
        next_cursor,
    })
}

/// The body that the webhook is sent.
pub fn announce(metric: &Metric, alarm: &Alarm) -> Result<String> {
    webhook_body("meter.alarm", alarm.triggered_at, &message(metric, alarm))
}

fn message(metric: &Metric, alarm: &Alarm) -> proto::Alarm {
    let bounds = alarm.breach.window.bounds();
    proto::Alarm {
        alarm_id: alarm.id.clone(),
        metric: metric.name.clone(),
        scope: Alarm::scope(&alarm.user),
        threshold: alarm.breach.threshold.to_string(),
        usage: alarm.breach.used.into(),
        limit: alarm.breach.level.into(),
        status: "triggered".into(),
        triggered_at: snug_proto::timestamp(alarm.triggered_at),
        window_start: bounds.and_then(|window| snug_proto::timestamp(window.start)),
        window_end: bounds.and_then(|window| snug_proto::timestamp(window.end)),
    }
}
